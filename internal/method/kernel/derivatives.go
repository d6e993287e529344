package kernel

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// derivatives returns the gradient at the setting of the last cost, and the average information (Gilmour, Thompson and Cullis, 1995),
// which stands for the Hessian. With a = K⁻¹y scaled to a multiple of 1, and Kᵢ the derivative of K,
//
//	gradientᵢ = ½ Σ W∘Kᵢ,  W = outputs·K⁻¹ - Σₖ aₖaₖᵀ        informationᵢⱼ = ½ (Kᵢa)ᵀ K⁻¹ (Kⱼa)
//
// The information takes one sum of the outputs with random signs, and leaves out what a change of the multiple would do as well.
func (e *evidence) derivatives(s setting) (gradient []float64, information simd.Mat) {
	count := len(s)
	sums := parallel.Map(e.pool, len(e.patches), func(i int) simd.Mat { return e.patches[i].derivatives(e, s) })
	for _, sum := range sums[1:] {
		sums[0].AddScaled(1, sum)
	}
	total := sums[0]
	byMultiple := total.Row(count)
	information = total.View(0, 0, count, count)
	for i := 0; i < count && !e.hasSites(); i++ {
		simd.Axpy(information.Row(i), -byMultiple[i]/byMultiple[count], byMultiple)
	}
	information.Scale(0.5)
	return total.Row(count + 1)[:count], information
}

// derivatives returns the patch's part of twice the information, with a last row and column for the multiple, and below that of the gradient.
func (p *patch) derivatives(e *evidence, s setting) simd.Mat {
	n, d, count := p.y.Cols, s.inputs(), len(s)
	result, moves := simd.NewMat(count+2, count+1), simd.NewMat(count+1, n)
	gradient := setting(result.Row(count + 1)[:count])
	mixed := p.weigh(e, moves.Row(count))
	w := p.scratch

	p.linearDerivative(s, &gradient.sizes()[linearSize], moves.Row(2*d+linearSize), mixed)
	simd.Scale(moves.Row(2*d+noiseSize), s.size(noiseSize), mixed)
	simd.Times(moves.Row(2*d+noiseSize), moves.Row(2*d+noiseSize), p.variances)
	for a := range n {
		gradient.sizes()[noiseSize] += s.size(noiseSize) * p.variances[a] * w.At(a, a) / 2
	}
	if p.sites != nil { // v is the inverse of the multiple too
		simd.Axpy(moves.Row(2*d+noiseSize), -1, moves.Row(count))
		squares := p.factor.ColRange(n, p.y.Rows).SumSquares()
		gradient.sizes()[noiseSize] += (s.size(noiseSize)*squares - float64(n)) / 2
	}
	p.roughDerivatives(s, gradient, moves, mixed)
	p.smoothDerivatives(e.shape, gradient.smooth(), moves.RowRange(0, d), mixed)

	solved := simd.NewMat(count+1, n)
	p.multiply(solved, moves, p.inverse)
	simd.MulAddT(result.RowRange(0, count+1), solved, moves)
	return result
}

// multiply is simd.Mul on the pool's threads.
func (p *patch) multiply(c, a, b simd.Mat) {
	p.pool.Pieces(c.Cols, 2*stripRows, func(first, count int) { simd.Mul(c.ColRange(first, count), a, b.ColRange(first, count)) })
}

// weigh sets the inverse, and the scratch to W. It sets y to the mixture of the outputs, and returns that mixture's a.
func (p *patch) weigh(e *evidence, y []float64) (mixed []float64) {
	n, outputs := p.y.Cols, p.y.Rows
	p.inverse, p.scratch = p.inverse.Reuse(n, n), p.scratch.Reuse(n, n)
	linalg.Inverse(p.pool, p.inverse, p.factor.ColRange(0, n), p.scratch)
	solved := p.solved()
	mixed = make([]float64, n)
	for k := range outputs {
		scale, sign := math.Sqrt(float64(e.rows)/e.squares[k]), float64(hashing.Mix(uint64(k))&2)-1
		simd.Scale(solved.Row(k), scale, solved.Row(k))
		simd.Axpy(mixed, sign, solved.Row(k))
		simd.Axpy(y, sign*scale, p.y.Row(k))
	}
	for a := range n {
		simd.Scale(p.scratch.Row(a), float64(outputs), p.inverse.Row(a))
	}
	simd.TMulSub(p.scratch, solved, solved)
	return mixed
}

func (p *patch) linearDerivative(s setting, gradient *float64, move, mixed []float64) {
	l := s.size(linearSize)
	for a := range move {
		*gradient += l * simd.Dot(p.scratch.Row(a), p.linear.Row(a)) / 2
		move[a] = l * simd.Dot(mixed, p.linear.Row(a))
	}
}

// roughDerivatives has Kᵢ = -r·rough∘|uᵢ - uᵢᵀ| for a rate.
func (p *patch) roughDerivatives(s, gradient setting, moves simd.Mat, mixed []float64) {
	n, d, r := p.y.Cols, s.inputs(), s.size(roughSize)
	p.rough.Mirror()
	parts := simd.NewMat(d+1, n) // each row's part of the gradient
	p.pool.Pieces(n, stripRows, func(first, count int) {
		const together = 6 // their gaps stay in the first-level cache
		gaps, weights, sums := simd.NewMat(together, n), simd.NewMat(2, n), simd.NewMat(2, d+1)
		minusOnes := simd.Dense(1, n, slices.Repeat([]float64{-1}, n))
		for a := first; a < first+count; a++ {
			simd.Times(weights.Row(0), p.rough.Row(a), p.scratch.Row(a))
			simd.Times(weights.Row(1), p.rough.Row(a), mixed)
			sums.Clear()
			for input := 0; input < d; input += together {
				some := gaps.RowRange(0, min(together, d-input))
				for i := range some.Rows {
					simd.Gaps(some.Row(i), p.u.Row(input+i), p.u.At(input+i, a))
				}
				simd.MulAddT(sums.ColRange(input, some.Rows), weights, some)
			}
			simd.MulAddT(sums.ColRange(d, 1), weights, minusOnes) // the size's, which follows the rates
			for i := range sums.Cols {
				parts.Set(i, a, sums.At(0, i))
				moves.Set(d+i, a, -r*sums.At(1, i))
			}
		}
	})
	for i := range parts.Rows {
		gradient[d+i] -= r / 2 * metric.Sum(parts.Row(i))
	}
}

// smoothDerivatives has Kᵢ = 2·slope∘(zᵢ - zᵢᵀ)², and expands the square into products. It spoils the distances and W.
func (p *patch) smoothDerivatives(shape *network.Kernel, gradient []float64, moves simd.Mat, mixed []float64) {
	n, d, slopes, w := p.y.Cols, p.z.Rows, p.distances, p.scratch
	p.pool.Pieces(n, stripRows, func(first, count int) {
		for a := first; a < first+count; a++ {
			shape.Slope(slopes.Row(a)[a:])
		}
	})
	slopes.Mirror()
	for a := range n {
		simd.Times(w.Row(a), w.Row(a), slopes.Row(a))
	}
	powers, sums := simd.NewMat(2*d+1, n), simd.NewMat(2*d+1, n)
	network.SetConstant(network.Real, powers)
	powers.RowRange(1, d).Copy(p.z)
	p.multiply(sums.RowRange(0, 1+d), powers.RowRange(0, 1+d), w)
	for i := range d {
		simd.Times(powers.Row(1+d+i), p.z.Row(i), p.z.Row(i))
		gradient[i] = 2 * (simd.Dot(powers.Row(1+d+i), sums.Row(0)) - simd.Dot(p.z.Row(i), sums.Row(1+i)))
	}
	network.Weigh(powers, mixed)
	p.multiply(sums, powers, slopes)
	for i := range d {
		for a, z := range p.z.Row(i) {
			moves.Set(i, a, 2*(z*(z*sums.At(0, a)-2*sums.At(1+i, a))+sums.At(1+d+i, a)))
		}
	}
}
