package response

import (
	"math"
	"math/cmplx"
	"slices"
)

// A Gauge finds the singular values of S-matrices. It needs no allocation and no
// real form, since a check of passivity takes thousands of very small matrices.
type Gauge struct {
	layout *Layout
	// columns has the matrix's, one after another.
	columns []complex128
	// These are the memory of Gain.
	lower, work             []complex128
	diagonal, besideSquares []float64
}

// NewGauge returns a gauge for a whole layout.
func NewGauge(l *Layout) *Gauge {
	return &Gauge{
		layout: l, columns: make([]complex128, len(l.Entries)), lower: make([]complex128, len(l.Entries)),
		work: make([]complex128, l.Ports), diagonal: make([]float64, l.Ports), besideSquares: make([]float64, l.Ports),
	}
}

func (g *Gauge) column(j int) []complex128 { return g.columns[j*g.layout.Ports:][:g.layout.Ports] }

func (g *Gauge) load(outputs []complex128) {
	for k, entry := range g.layout.Entries {
		g.columns[entry.From*g.layout.Ports+entry.To] = outputs[k]
	}
}

// orthogonalise makes the columns orthogonal by Hestenes's rotations. Their lengths are then the singular values.
func (g *Gauge) orthogonalise() {
	const mostSweeps = 30
	for sweep, turned := 0, true; turned && sweep < mostSweeps; sweep++ {
		turned = false
		for i := range g.layout.Ports {
			for j := range i {
				turned = rotate(g.column(i), g.column(j)) || turned
			}
		}
	}
}

// inner returns aᴴb.
func inner(a, b []complex128) (sum complex128) {
	b = b[:len(a)]
	for i := range a {
		sum += cmplx.Conj(a[i]) * b[i]
	}
	return sum
}

// rotate makes two columns orthogonal, and reports whether they were far enough from it to need another look.
func rotate(a, b []complex128) bool {
	product := inner(a, b)
	first, second, overlap := squaredNorm(a), squaredNorm(b), math.Sqrt(squaredModulus(product))
	if !(overlap > 1e-14*(first+second)) {
		return false
	}
	ratio := (second - first) / (2 * overlap)
	tangent := math.Copysign(1, ratio) / (math.Abs(ratio) + math.Sqrt(1+ratio*ratio))
	cos := 1 / math.Sqrt(1+tangent*tangent)
	sin := times(product, cos*tangent/overlap)
	for i := range a {
		a[i], b[i] = times(a[i], cos)-cmplx.Conj(sin)*b[i], sin*a[i]+times(b[i], cos)
	}
	return true
}

func squaredNorm(v []complex128) (sum float64) {
	for _, z := range v {
		sum += squaredModulus(z)
	}
	return sum
}

// Tangents returns some weights for each singular value above a level.
// The real part of the weighted sum of these outputs is that value, and of any others it is at most their gain.
func (g *Gauge) Tangents(outputs []complex128, level float64) (tangents [][]complex128) {
	g.load(outputs)
	g.orthogonalise()
	for j := range g.layout.Ports {
		left := slices.Clone(g.column(j))
		square := squaredNorm(left)
		if !(square > level*level) {
			continue
		}
		right, weights := make([]complex128, len(left)), make([]complex128, len(outputs))
		for k, entry := range g.layout.Entries {
			right[entry.From] += cmplx.Conj(outputs[k]) * left[entry.To]
		}
		for k, entry := range g.layout.Entries {
			weights[k] = times(cmplx.Conj(left[entry.To])*right[entry.From], 1/math.Sqrt(square*squaredNorm(right)))
		}
		tangents = append(tangents, weights)
	}
	return tangents
}
