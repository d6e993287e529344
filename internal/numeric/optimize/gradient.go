package optimize

import "github.com/newel-ml/newel/internal/numeric/simd"

// NewGradientDescent returns steepest descent in n variables.
func NewGradientDescent(n int, limits Limits) *Descent {
	return newDescent(n, limits, steepest{})
}

type steepest struct{}

func (steepest) forget(direction, grad []float64) {
	simd.Scale(direction, -1/norm(grad), grad)
}

// turn guesses that the next step lowers the loss, to first order, as much as the last.
func (steepest) turn(direction []float64, step float64, from, to *point) {
	fall := step * simd.Dot(direction, from.grad)
	simd.Scale(direction, fall/simd.Dot(to.grad, to.grad), to.grad)
}
