package optimize

import "github.com/newel-ml/newel/internal/numeric/simd"

// NewBFGS returns the Broyden-Fletcher-Goldfarb-Shanno method in n variables.
// It holds an n by n matrix.
func NewBFGS(n int, limits Limits) *Descent {
	return newDescent(n, limits, &bfgs{
		inverse: simd.NewMat(n, n),
		update:  simd.NewMat(3, n),
		y:       make([]float64, n),
		hg:      make([]float64, n),
	})
}

type bfgs struct {
	inverse simd.Mat  // H, the estimate of the inverse Hessian
	update  simd.Mat  // the rows s, u, s
	y       []float64 // the change in the gradient
	hg      []float64 // H times the new gradient
	fresh   bool      // whether H is still the identity
}

// forget makes H the identity. The first step has length 1, since the
// gradient's own length says nothing about how far to go.
func (b *bfgs) forget(direction, grad []float64) {
	b.inverse.Clear()
	for i := range grad {
		b.inverse.Set(i, i, 1)
	}
	b.fresh = true
	steepest{}.forget(direction, grad)
}

// turn makes H map y, the change in the gradient, to s, the step:
//
//	H -= s u' + u s',  u = Hy / s'y - (1 + y'Hy / s'y) s / (2 s'y)
//
// The old direction is -H times the old gradient, so one product with the new
// gradient gives both Hy and the new direction.
func (b *bfgs) turn(direction []float64, step float64, from, to *point) {
	s, u, hg := b.update.Row(0), b.update.Row(1), b.hg
	simd.Scale(s, step, direction)
	along(b.y, to.grad, -1, from.grad)
	sy := simd.Dot(s, b.y)
	// hy holds -H times the old gradient, until the new product is added.
	hy := direction
	if b.fresh {
		simd.Scale(hy, -1, from.grad)
	}
	b.fresh = false
	simd.Mul(simd.Dense(1, len(hg), hg), simd.Dense(1, len(hg), to.grad), b.inverse)
	if !(sy > 0) { // The update would leave H indefinite.
		simd.Scale(direction, -1, hg)
		return
	}
	simd.Axpy(hy, 1, hg)
	simd.Scale(u, 1/sy, hy)
	simd.Axpy(u, -(1+simd.Dot(b.y, hy)/sy)/(2*sy), s)
	copy(b.update.Row(2), s)
	simd.TMulSub(b.inverse, b.update.RowRange(0, 2), b.update.RowRange(1, 2))

	simd.Scale(direction, -1, hg)
	simd.Axpy(direction, simd.Dot(u, to.grad), s)
	simd.Axpy(direction, simd.Dot(s, to.grad), u)
}
