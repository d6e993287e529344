package varpro

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A stepper is a Solver's working memory for steps.
type stepper struct {
	out, reach, gaussNewton, factor, scratch simd.Mat
	column, errors, sorted, weightStore      []float64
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
	if s.hidden.Units > 0 {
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

// A secant is one step, and the change in the gradient along it.
type secant struct {
	step, change []float64
	curvature    float64
}

// stepFrom returns the quasi-Newton step's end, by Nocedal's two-loop recursion around factor.
func (s *Solver) stepFrom(hidden, gradient []float64, secants []secant) []float64 {
	direction, shares := slices.Clone(gradient), make([]float64, len(secants))
	for i, pair := range slices.Backward(secants) {
		shares[i] = simd.Dot(pair.step, direction) / pair.curvature
		simd.Axpy(direction, -shares[i], pair.change)
	}
	linalg.SolveCholesky(s.factor, direction)
	for i, pair := range secants {
		simd.Axpy(direction, shares[i]-simd.Dot(pair.change, direction)/pair.curvature, pair.step)
	}
	return difference(hidden, direction)
}

func difference(a, b []float64) []float64 {
	d := slices.Clone(a)
	simd.Axpy(d, -1, b)
	return d
}

// followUp goes on from a step that began at hidden, with the same factor.
func (s *Solver) followUp(hidden, gradient []float64) {
	count := int(min(maxFollowUps, s.data.StepCost(s.net, s.hidden.Units)/s.data.passCost(s.hidden.Units)-2))
	var secants []secant
	for ; count > 0; count-- {
		here, slope := s.net, s.gradient()
		pair := secant{step: difference(here.Weights, hidden), change: difference(slope, gradient)}
		if pair.curvature = simd.Dot(pair.step, pair.change); pair.curvature > 0 {
			secants = append(secants, pair)
		}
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
		simd.Axpy(shorter, 0.3, difference(end, hidden))
		if !s.moveTo(shorter) || s.net.Loss >= here.Loss {
			s.moveTo(hidden)
			return
		}
	}
}
