package response

import (
	"math"
	"math/cmplx"
)

// Gain returns the largest singular value of the matrix S that has some outputs as its entries.
// That is the root of the largest eigenvalue of SᴴS, which takes a tenth of the work of rotations on 12 ports.
func (g *Gauge) Gain(outputs []complex128) float64 {
	g.load(outputs)
	ports := g.layout.Ports
	for i := range ports {
		for j := range i + 1 {
			g.lower[i*ports+j] = inner(g.column(i), g.column(j))
		}
	}
	for last := ports - 1; last >= 0; last-- {
		g.reflect(last)
	}
	return math.Sqrt(largestEigenvalue(g.diagonal, g.besideSquares))
}

// reflect takes one row of the Hermitian matrix H into its tridiagonal form, by a Householder
// reflection I - vvᴴ of the rows and columns before it. Only the lower triangle is kept.
func (g *Gauge) reflect(last int) {
	ports := g.layout.Ports
	v, w := g.lower[last*ports:][:last], g.work[:last]
	squares := squaredNorm(v)
	g.diagonal[last], g.besideSquares[last] = real(g.lower[last*ports+last]), squares
	if last < 2 || squares < 1e-200 {
		return
	}
	length, size, phase := math.Sqrt(squares), math.Sqrt(squaredModulus(v[last-1])), complex128(1)
	if size > 1e-150 {
		phase = times(v[last-1], 1/size)
	}
	v[last-1] += times(phase, length)
	scale := 1 / math.Sqrt(length*(length+size))
	for i := range v {
		v[i] = times(cmplx.Conj(v[i]), scale)
	}

	// H loses vwᴴ + wvᴴ, where w = Hv - (vᴴHv/2) v.
	for i, vi := range v {
		sum := times(vi, real(g.lower[i*ports+i]))
		for j, h := range g.lower[i*ports:][:i] {
			sum += h * v[j]
			w[j] += cmplx.Conj(h) * vi
		}
		w[i] = sum
	}
	addScaled(w, complex(-real(inner(v, w))/2, 0), v)
	for i, vi := range v {
		row, wi := g.lower[i*ports:][:i+1], w[i]
		for j := range row {
			row[j] -= vi*cmplx.Conj(w[j]) + wi*cmplx.Conj(v[j])
		}
	}
}

// largestEigenvalue returns that of a tridiagonal matrix, in which besideSquares[i] joins i and i-1.
// From a bound above all the eigenvalues, Laguerre's steps fall to it and never pass it.
func largestEigenvalue(diagonal, besideSquares []float64) (x float64) {
	const mostSteps = 100
	for i, after := len(diagonal)-1, 0.0; i >= 0; i-- {
		before := math.Sqrt(besideSquares[i])
		x, after = max(x, diagonal[i]+before+after), before
	}
	n := float64(len(diagonal))
	for range mostSteps {
		// The characteristic polynomial is the product of the pivots. Slope and bend are a pivot's derivatives over itself.
		var first, second, inverse, slope, bend float64
		for i, a := range diagonal {
			ratio := besideSquares[i] * inverse
			pivot := x - a - ratio
			if !(pivot > 0) {
				return x
			}
			inverse = 1 / pivot
			slope, bend = (1+ratio*slope)*inverse, ratio*(bend-2*slope*slope)*inverse
			first, second = first+slope, second+slope*slope-bend
		}
		step := n / (first + math.Sqrt((n-1)*max(0, n*second-first*first)))
		if !(step > 1e-15*x) {
			break
		}
		x -= step
	}
	return x
}
