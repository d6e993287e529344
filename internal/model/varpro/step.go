package varpro

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/optimize"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A stepper is a Solver's working memory for steps.
type stepper struct {
	out, reach, gram, gaussNewton, factor, scratch simd.Mat
	column, errors                                 []float64
	// damped is what was last added to the diagonal.
	damped float64
	timid  bool
	// enough is the share of the loss below which a follow-up's gain ends a step.
	enough float64
}

const (
	firstDamping, leastDamping = 1e-2, 1e-15
	maxRefusals, maxFollowUps  = 10, 12
)

// Step takes one Levenberg-Marquardt step, and returns the share of the loss that it removed.
//
// With reestimate, it first sets the decay by the evidence. Where the
// Gauss-Newton matrix costs much more than a gradient, it goes on with
// limited-memory BFGS steps that start from that matrix, for about as long again.
func (s *Solver) Step(reestimate *Prior) (gain float64) {
	s.timid = false
	if s.plain.truth != nil && !s.relinearise() {
		return 0
	}
	if s.hidden.Units > 0 && !s.sketchGaussNewton() {
		s.linearise()
	}
	if reestimate != nil {
		s.reestimate(reestimate)
	}
	if s.hidden.Units == 0 {
		return 0
	}
	start, gradient := s.net, s.gradient()
	damping := cmp.Or(start.Damping, firstDamping)
	for refusals := range maxRefusals {
		if s.factorise(damping) && s.moveTo(s.stepFrom(start.Weights, gradient, nil)) && s.net.Loss < start.Loss {
			s.timid = refusals == 0 && damping > leastDamping && s.damped > slices.Min(start.Decay.Inputs)
			s.net.Damping = max(damping/5, leastDamping)
			s.followUp(start.Weights, gradient)
			return 1 - s.net.Loss/start.Loss
		}
		damping *= 6
	}
	s.moveTo(start.Weights)
	s.net.Damping = 0
	return 0
}

// Timid reports whether the last step was held back by damping that it has not been shown to need. A small gain then says little.
func (s *Solver) Timid() bool { return s.timid }

// factorise sets factor to the Cholesky factor of the Gauss-Newton matrix, damped
// by a share of its mean diagonal. Damping every weight alike keeps a unit that
// matters little from leaping away.
func (s *Solver) factorise(damping float64) bool {
	n, mean := s.gaussNewton.Rows, math.SmallestNonzeroFloat64
	s.factor = s.factor.Reuse(n, n)
	for i := range n {
		copy(s.factor.Row(i)[i:], s.gaussNewton.Row(i)[i:])
		clear(s.factor.Row(i)[:i])
		s.factor.Add(i, i, s.net.Decay.Inputs[s.net.input(i)])
		mean += s.factor.At(i, i) / float64(n)
	}
	s.damped = damping * mean
	for i := range n {
		s.factor.Add(i, i, s.damped)
	}
	return linalg.Cholesky(s.factor)
}

// stepFrom returns the end of the quasi-Newton step around factor.
func (s *Solver) stepFrom(hidden, gradient []float64, secants optimize.Secants) []float64 {
	return optimize.Difference(hidden, secants.Solve(gradient, func(v []float64) { linalg.SolveCholesky(s.factor, v) }))
}

// followUp goes on from a step that began at hidden, with the same factor.
func (s *Solver) followUp(hidden, gradient []float64) {
	count := int(min(maxFollowUps, s.data.StepCost(s.net, s.hidden.Units)/s.data.passCost(s.hidden.Units)-2))
	var secants optimize.Secants
	for ; count > 0; count-- {
		here, slope := s.net, s.gradient()
		secants = secants.With(hidden, here.Weights, gradient, slope)
		hidden, gradient = here.Weights, slope
		end := s.stepFrom(hidden, gradient, secants)
		if s.moveTo(end) && s.net.Loss < here.Loss {
			if s.net.Loss > here.Loss*(1-s.enough) {
				return
			}
			continue
		}
		count--
		shorter := slices.Clone(hidden)
		simd.Axpy(shorter, 0.3, optimize.Difference(end, hidden))
		if !s.moveTo(shorter) || s.net.Loss >= here.Loss {
			s.moveTo(hidden)
			return
		}
	}
}
