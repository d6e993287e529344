package varpro

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// SquaredErrors returns each row's |error|², summed over outputs and unweighted. It is valid until the solver's next call.
func (s *Solver) SquaredErrors() []float64 {
	s.errors = resize(s.errors, s.data.Rows())
	clear(s.errors)
	for p := range s.residuals.Rows {
		for i, r := range s.residuals.Row(p) {
			s.errors[i] += r * r
		}
	}
	for i, w := range s.weights {
		s.errors[i] /= w * w
	}
	return s.errors
}

// Reweigh weighs each row so that the next step descends a Cauchy loss, whose
// scale is twice the median error. The few rows beside a pole then cannot wall
// a search in. The decay becomes that of a weak prior.
func (s *Solver) Reweigh() bool {
	const weakPrior = 1e-2
	errors := s.SquaredErrors()
	typical := s.median(errors) + 1e-300
	s.weightStore = resize(s.weightStore, len(errors))
	s.weights = s.weightStore
	simd.Scale(s.weights, 1/(4*typical), errors)
	simd.Gate(s.weights)

	fixed, y, dots := s.reweighed.fixed, s.reweighed.y, s.reweighed.fixedDots
	s.reweighed = *s.plain
	s.reweighed.fixed, s.reweighed.y, s.reweighed.fixedDots = s.weighted(fixed, s.plain.fixed), s.weighted(y, s.plain.y), dots
	s.reweighed.sumFixed()
	s.data = &s.reweighed
	s.net.Decay = s.data.Uniform(weakPrior * typical / float64(s.data.y.Rows))
	return s.solve(nil)
}

func (s *Solver) weighted(reuse, planes simd.Mat) simd.Mat {
	m := reuse.Reuse(planes.Rows, planes.Cols)
	m.Copy(planes)
	network.Weigh(m, s.weights)
	return m
}

// RobustLoss returns the geometric mean of (|error| + its median)², which compares nets that have different row weights.
func (s *Solver) RobustLoss() float64 {
	errors := s.SquaredErrors()
	simd.Sqrt(errors)
	typical, sum := s.median(errors), 0.0
	for _, e := range errors {
		sum += math.Log(e + typical)
	}
	return math.Exp(2 * sum / float64(len(errors)))
}

// median is that of an even sample of the values, which is close enough for a scale.
func (s *Solver) median(values []float64) float64 {
	const sample = 101
	s.sorted = s.sorted[:0]
	for i := range min(sample, len(values)) {
		s.sorted = append(s.sorted, values[i*len(values)/min(sample, len(values))])
	}
	slices.Sort(s.sorted)
	return s.sorted[len(s.sorted)/2]
}
