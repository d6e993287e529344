package varpro

import (
	"math/cmplx"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// slopes returns the units' weighted derivatives on a block.
func (s *Solver) slopes(b *block, scratch *share) simd.Mat {
	scratch.slopes = s.hidden.Differentiate(scratch.slopes, &b.activity)
	s.weigh(scratch.slopes, b)
	return scratch.slopes
}

// blame returns, for each unit on a block, the sum over outputs of conj(v)·(f - y).
func (s *Solver) blame(b *block, scratch *share) simd.Mat {
	scratch.blame = scratch.blame.Reuse(s.data.field.Len(s.hidden.Units), b.rows)
	simd.TMul(scratch.blame, s.unitsOut(), b.of(s.residuals))
	return scratch.blame
}

// gradient returns half the loss's derivatives by the hidden weights. The output
// weights are at their optimum, so their change adds nothing.
func (s *Solver) gradient() []float64 {
	f, x := s.data.field, s.data.x
	dots := s.sum(f.Len(len(s.hidden.Slopes)), x.Rows, func(sum simd.Mat, b *block, scratch *share) {
		slopes, blame := s.slopes(b, scratch), s.blame(b, scratch)
		s.hidden.Chain(slopes, blame)
		simd.MulAddT(sum, slopes, b.of(x))
	})
	gradient := make([]float64, len(s.net.Weights))
	for i, w := range s.net.Weights {
		gradient[i] = s.net.Decay.Inputs[s.net.input(i)] * w
	}
	for c, slope := range s.hidden.Slopes {
		if slope.Conjugate {
			dots.RowRange(2*c+1, 1).Scale(-1)
		}
		for i := range s.data.reads {
			at := slope.Weight + i
			f.Set(gradient, at, f.At(gradient, at)+cmplx.Conj(f.Inner(dots, c, i)))
		}
	}
	return gradient
}

// linearise sets gaussNewton to half the loss's Gauss-Newton matrix in the
// hidden weights, without their decay.
//
// Let D have a column slope·x for each hidden weight, and one more, slope·conj(x),
// for each that a unit also reads conjugated. Let Φ have the blocks' values.
// Output k's Jacobian is D times the output weights v, so whatever the number of
// outputs the matrix is (Σₖ conj(v) vᵀ) ∘ (DᴴD - DᴴΦ (ΦᴴΦ + decay)⁻¹ ΦᴴD).
func (s *Solver) linearise() {
	cross, gram := s.jacobianProducts()
	linear, columns := cross.Rows, cross.Cols
	linalg.SolveTransposed(s.linear, cross)
	const strip = 48
	s.share(float64(columns*columns*linear), (columns+strip-1)/strip, func(i int) {
		first := i * strip
		rows := min(strip, columns-first)
		for c := first; c < first+rows; c++ {
			gram.Add(c, c, roundingRidge*gram.At(c, c))
		}
		simd.TMulSub(gram.View(first, first, rows, columns-first), cross.ColRange(first, rows), cross.ColRange(first, columns-first))
	})
	s.scatter(gram)
}

// scatter weighs the upper triangle of D's projected Gram matrix by the output weights, and sums it into gaussNewton.
func (s *Solver) scatter(gram simd.Mat) {
	f, width, n := s.data.field, len(s.data.reads), len(s.net.Weights)
	s.reach = s.reach.Reuse(f.Len(s.hidden.Units), f.Len(s.hidden.Units))
	simd.TMul(s.reach, s.unitsOut(), s.unitsOut())
	s.gaussNewton = s.gaussNewton.Reuse(n, n)
	clear(s.gaussNewton.Data)
	if len(s.hidden.Slopes) > s.hidden.Units { // D's columns are then in another order than the weights
		gram.Mirror()
	}
	for a, slopeA := range s.hidden.Slopes {
		for b, slopeB := range s.hidden.Slopes {
			if slopeA.Weight > slopeB.Weight {
				continue
			}
			to := s.gaussNewton.View(f.Len(slopeA.Weight), f.Len(slopeB.Weight), f.Len(width), f.Len(width))
			from := gram.View(f.Len(a*width), f.Len(b*width), to.Rows, to.Cols)
			if reach := f.Entry(s.reach, slopeA.Unit, slopeB.Unit); f == network.Real {
				to.AddScaled(real(reach), from)
			} else {
				addComplex(to, reach, from, sign(slopeA), sign(slopeB))
			}
		}
	}
}

// sign is how a slope sees the imaginary part of a change in a weight.
func sign(slope network.Slope) float64 {
	if slope.Conjugate {
		return -1
	}
	return 1
}

// addComplex adds scale times a matrix in real form, with signs on its imaginary rows and columns.
func addComplex(to simd.Mat, scale complex128, from simd.Mat, rowSign, columnSign float64) {
	for i := 0; i < to.Rows; i += 2 {
		source, top, bottom := from.Row(i), to.Row(i), to.Row(i+1)
		for j := 0; j < len(source); j += 2 {
			z := scale * complex(source[j], -source[j+1])
			top[j] += real(z)
			top[j+1] -= columnSign * imag(z)
			bottom[j] += rowSign * imag(z)
			bottom[j+1] += rowSign * columnSign * real(z)
		}
	}
}
