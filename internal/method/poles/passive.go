package poles

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/response"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/optimize"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// With the poles fixed, the passive models are a convex set, so one of them is nearest to a fit on the rows.
// Each singular value above 1 gives a plane that parts the fit from that set. The nearest point behind all such planes
// is a quadratic programme, and it tends to the nearest passive model as planes are added.

// A cut is such a plane. It requires that the sum over its two parts of weightsᵀ·coefficients·terms be at most 1.
type cut struct {
	// weights has a row for each part, and so has terms, in the coordinates where a change costs its length.
	weights, terms simd.Mat
	// length is that of the plane's normal, and excess how far the fit is beyond the plane.
	length, excess float64
	multiplier     float64
}

// An enforcer makes one fit passive.
type enforcer struct {
	*sample
	poles poleSet
	// triangle is the factor of the terms on the rows.
	triangle simd.Mat
	// fitted is the coefficients at the start. With shared, those of the mirrors' differences stay 0.
	fitted simd.Mat
	shared bool
	gauge  *response.Gauge
	cuts   []cut
	// watched lists frequencies at which the gain is looked at first, since a proof takes far longer.
	watched []float64
}

// makePassive changes a fit's coefficients as little as gives a gain of at most 1 at every frequency.
func (s *solver) makePassive(ctx context.Context, f *fit, coefficients simd.Mat, shared bool) {
	s.project(s.trial, f.Poles, poleSet{}, f.Squares)
	e := &enforcer{
		sample: s.sample, poles: f.Poles, triangle: s.trial.triangle(), fitted: coefficients.Clone(), shared: shared,
		gauge: response.NewGauge(s.Layout), watched: f.Poles.landmarks(),
	}
	// The last of the excess is taken off by scaling, which adds a small share of the fit's own error.
	rmse := s.Scale * math.Sqrt(s.meanSquare(f)/float64(s.y.Rows))
	tolerance := max(tuning.leastExcess, tuning.excessShare*min(rmse, 1))
	if r := e.scattering(coefficients); slices.Max(e.gains(r)) < 1-tolerance {
		if violations, err := r.Violations(s.Layout, 1); err == nil && violations == nil {
			return
		}
	}
	for round := 1; ctx.Err() == nil && tolerance < 1; round++ {
		r, level := e.scattering(coefficients), 1+tolerance
		if !e.cutPeaks(r, level) {
			violations, err := r.Violations(s.Layout, level)
			if err != nil { // more slack makes the proof shorter
				tolerance *= 16
				continue
			}
			if violations == nil {
				coefficients.Scale(1 / level)
				return
			}
			e.watch(violations)
			e.cutPeaks(r, level)
		}
		e.solve(coefficients)
		if round%tuning.patientRounds == 0 {
			tolerance *= 2
		}
	}
	coefficients.Clear() // passive, and too poor to become a stair
}

// landmarks returns frequencies that outline each pole's peak, with 0 and infinity.
func (set poleSet) landmarks() []float64 {
	marks := []float64{0, math.Inf(1)}
	for _, p := range set {
		for _, widths := range []float64{-1, -0.4, 0, 0.4, 1, 2.5} {
			marks = append(marks, max(0, imag(p)-widths*real(p)))
		}
	}
	return metric.Distinct(marks)
}

func (e *enforcer) watch(violations []response.Violation) {
	for _, violation := range violations {
		for _, peak := range violation.Peaks {
			e.watched = append(e.watched, peak.Omega)
		}
	}
	e.watched = metric.Distinct(e.watched)
}

// scattering returns the S-parameters themselves, of which the outputs are a multiple.
func (e *enforcer) scattering(coefficients simd.Mat) *response.Rational {
	coefficients = coefficients.Clone()
	coefficients.Scale(e.Scale)
	return e.rational(e.poles, coefficients)
}

// gains returns those at the watched frequencies.
func (e *enforcer) gains(r *response.Rational) []float64 {
	outputs, gains := make([]complex128, len(r.Constant)), make([]float64, len(e.watched))
	for i, omega := range e.watched {
		r.At(outputs, omega)
		gains[i] = e.gauge.Gain(outputs)
	}
	return gains
}

// cutPeaks adds the cuts of each peak among the watched frequencies that passes a level, and reports whether there are any.
func (e *enforcer) cutPeaks(r *response.Rational, level float64) (found bool) {
	outputs, gains := make([]complex128, len(r.Constant)), e.gains(r)
	for i, omega := range e.watched {
		if gains[i] <= level || gains[i] < slices.Max(gains[max(0, i-1):min(len(gains), i+2)]) {
			continue
		}
		r.At(outputs, omega)
		for _, tangent := range e.gauge.Tangents(outputs, 1) {
			e.cuts, found = append(e.cuts, e.newCut(omega, tangent)), true
		}
	}
	return found
}

func (e *enforcer) newCut(omega float64, tangent []complex128) cut {
	terms, weights := simd.NewMat(e.triangle.Rows, 2), simd.NewMat(len(tangent), 2)
	terms.Set(0, 0, 1)
	if !math.IsInf(omega, 1) {
		point := sample{omega: []float64{omega}, factors: []float64{1}}
		point.setAllTerms(terms.RowRange(1, terms.Rows-1), simd.Mat{}, e.poles)
	}
	for k, weight := range tangent {
		weights.Set(k, 0, e.Scale*real(weight))
		weights.Set(k, 1, -e.Scale*imag(weight))
	}
	e.mirror(weights)
	if e.shared {
		e.dropDifferences(weights)
	}
	values := simd.NewMat(weights.Rows, 2)
	simd.Mul(values, e.fitted, terms)
	linalg.SolveTransposed(e.triangle, terms)
	c := cut{weights: weights.Transposed(), terms: terms.Transposed()}
	c.length = math.Sqrt(c.overlap(&c))
	c.excess = (simd.Dot(c.weights.Data, values.Transposed().Data) - 1) / c.length
	return c
}

// overlap returns the dot product of two cuts' normals.
func (c *cut) overlap(other *cut) (sum float64) {
	for p := range 2 {
		for q := range 2 {
			sum += simd.Dot(c.weights.Row(p), other.weights.Row(q)) * simd.Dot(c.terms.Row(p), other.terms.Row(q))
		}
	}
	return sum
}

// solve sets the coefficients that are nearest to the fitted ones behind every cut, and forgets the oldest cuts that do not bind.
func (e *enforcer) solve(coefficients simd.Mat) {
	const give = 1e-12 // neighbouring cuts are nearly the same plane
	count := len(e.cuts)
	overlaps, excesses, multipliers := simd.NewMat(count, count), make([]float64, count), make([]float64, count)
	for i := range e.cuts {
		c := &e.cuts[i]
		excesses[i], multipliers[i] = c.excess, c.multiplier
		overlaps.Set(i, i, 1+give)
		for j := i + 1; j < count; j++ {
			overlaps.Set(i, j, c.overlap(&e.cuts[j])/(c.length*e.cuts[j].length))
		}
	}
	overlaps.Mirror()
	optimize.NonNegative(overlaps, excesses, multipliers)

	change, idle := simd.NewMat(coefficients.Rows, coefficients.Cols), 0
	for i := range e.cuts {
		c := &e.cuts[i]
		c.multiplier = multipliers[i]
		if c.multiplier == 0 {
			idle++
			continue
		}
		pushes := c.weights.Clone()
		pushes.Scale(c.multiplier / c.length)
		simd.TMulSub(change, pushes, c.terms)
	}
	linalg.SolveRows(e.triangle, change)
	coefficients.Copy(e.fitted)
	coefficients.AddScaled(1, change)

	surplus := idle - (count - idle)
	e.cuts = slices.DeleteFunc(e.cuts, func(c cut) bool {
		if c.multiplier == 0 {
			surplus--
		}
		return c.multiplier == 0 && surplus >= 0
	})
}
