package optimize

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Secants are the last steps of a descent, each with the change in the gradient along it. They correct a guess at the Hessian.
type Secants []secant

type secant struct {
	step, change []float64
	curvature    float64
}

// With returns the secants and one more, between two points and their gradients, unless the function bends down there.
func (s Secants) With(from, to, fromGradient, toGradient []float64) Secants {
	pair := secant{step: Difference(to, from), change: Difference(toGradient, fromGradient)}
	pair.curvature = simd.Dot(pair.step, pair.change)
	if pair.curvature > 0 {
		return append(s, pair)
	}
	return s
}

// Solve returns the inverse of the corrected Hessian times a gradient, by Nocedal's two-loop recursion.
// Precondition multiplies a vector by the inverse of the guess, in place.
func (s Secants) Solve(gradient []float64, precondition func([]float64)) []float64 {
	direction, shares := slices.Clone(gradient), make([]float64, len(s))
	for i, pair := range slices.Backward(s) {
		shares[i] = simd.Dot(pair.step, direction) / pair.curvature
		simd.Axpy(direction, -shares[i], pair.change)
	}
	precondition(direction)
	for i, pair := range s {
		simd.Axpy(direction, shares[i]-simd.Dot(pair.change, direction)/pair.curvature, pair.step)
	}
	return direction
}

// Difference returns a - b.
func Difference(a, b []float64) []float64 {
	d := slices.Clone(a)
	simd.Axpy(d, -1, b)
	return d
}

// A Convex is a convex function with a guess at its Hessian.
type Convex struct {
	// At returns the value at x, and sets the gradient.
	At func(x, gradient []float64) float64
	// Precondition multiplies a vector by the inverse of the guess, in place.
	Precondition func([]float64)
}

// Minimise moves x downhill by limited-memory BFGS, for at most so many steps, or until one promises to gain less than a share of the value.
// It returns the value, and whether it stopped for that reason. Its last call of At is at the x that it leaves.
func (c Convex) Minimise(ctx context.Context, x []float64, steps int, share float64) (value float64, converged bool) {
	const remembered, mostTries, enough = 12, 30, 1e-4
	gradient, next, nextGradient := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	value = c.At(x, gradient)
	var secants Secants
	for ; steps > 0 && ctx.Err() == nil; steps-- {
		direction := secants.Solve(gradient, c.Precondition)
		slope := simd.Dot(direction, gradient)
		if !(slope > 2*share*value) {
			return value, true
		}
		length, reached := 1.0, 0.0
		for tries := 0; ; tries++ {
			if tries == mostTries {
				return c.At(x, gradient), true
			}
			along(next, x, -length, direction)
			reached = c.At(next, nextGradient)
			if reached <= value-enough*length*slope {
				break
			}
			// The least of the parabola through the two ends.
			if shorter := slope * length / (2 * (reached - value + slope*length)); shorter > 0.1 {
				length *= shorter
			} else {
				length *= 0.1
			}
		}
		secants = secants[max(0, len(secants)+1-remembered):].With(x, next, gradient, nextGradient)
		copy(x, next)
		value, gradient, nextGradient = reached, nextGradient, gradient
	}
	return value, false
}
