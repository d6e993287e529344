package kernel

import (
	"math"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A pivoting is a Cholesky factorisation that is told its pivots one by one. It reads only their rows of the matrix.
type pivoting struct {
	// left has the diagonal, less what the pivots account for.
	left   []float64
	factor simd.Mat
	pivots int
}

func newPivoting(size, mostPivots int) *pivoting {
	return &pivoting{left: make([]float64, size), factor: simd.NewMat(mostPivots, size)}
}

// next returns the place for the next pivot's row of the matrix.
func (p *pivoting) next() []float64 { return p.factor.Row(p.pivots) }

// eliminate turns that into a row of the factor, which it returns.
func (p *pivoting) eliminate(pivot int) []float64 {
	row, f := p.next(), p.factor
	simd.Eliminate(row, f.Data[pivot:], f.Stride, f.Data, f.Stride, p.pivots)
	row[pivot] = p.left[pivot]
	simd.Scale(row, 1/math.Sqrt(p.left[pivot]), row)
	for i, x := range row {
		p.left[i] -= x * x
	}
	p.pivots++
	return row
}

// choose picks, one by one, the candidate that removes most penalised error for each of its parameters.
func (r *round) choose(count int, spare *int) (chosen []int) {
	n := len(r.candidates)
	columns, cross := weighed(r.columns, r.factors), r.cross.Transposed()
	products := simd.NewMat(r.y.Rows, n)
	simd.MulAddT(products, weighed(r.residuals, r.factors), columns)
	fit, prior := newPivoting(n, count), newPivoting(n, count)
	floors := make([]float64, n) // below which what is left of a column is rounding
	for i := range n {
		prior.left[i] = r.prior(i, i)
		whole := simd.Dot(columns.Row(i), columns.Row(i)) + r.noise*prior.left[i]
		fit.left[i], floors[i] = whole-simd.Dot(cross.Row(i), cross.Row(i)), 1e-14*whole
	}
	gramRow := r.gramRows(columns, cross, count)
	for len(chosen) < count {
		best, most := -1, 0.0
		for i, square := range loss.SquaredErrors(nil, products) {
			c := r.candidates[i]
			params := len(c.Features) + r.y.Rows
			if c.spent[c.row] || params > *spare || !(fit.left[i] > floors[i]) || !(prior.left[i] > c.jitter()) {
				continue
			}
			if gain := square / fit.left[i] / float64(params); gain > most {
				best, most = i, gain
			}
		}
		if best < 0 {
			break
		}
		c := r.candidates[best]
		chosen, c.spent[c.row] = append(chosen, best), true
		*spare -= len(c.Features) + r.y.Rows
		for i := range n {
			prior.next()[i] = r.prior(best, i)
		}
		gramRow(fit.next(), best)
		simd.Axpy(fit.next(), r.noise, prior.next())
		prior.eliminate(best)
		row := fit.eliminate(best)
		for k := range products.Rows {
			simd.Axpy(products.Row(k), -products.At(k, best)/row[best], row)
		}
	}
	return chosen
}

// gramRows returns a function that sets a row of the Gram matrix of the candidates' columns, less what the earlier columns span.
func (r *round) gramRows(columns, cross simd.Mat, wanted int) func(row []float64, of int) {
	const rowsPerProduct = 8 // a row alone costs as much as so many in a whole product
	n := columns.Rows
	if wanted*rowsPerProduct < n {
		return func(row []float64, of int) {
			to := simd.Dense(1, n, row)
			simd.MulAddT(to, cross.RowRange(of, 1), cross)
			to.Scale(-1)
			simd.MulAddT(to, columns.RowRange(of, 1), columns)
		}
	}
	gram := simd.NewMat(n, n)
	simd.GramAdd(gram, cross)
	gram.Scale(-1)
	addGram(r.pool, gram, columns)
	gram.Mirror()
	return func(row []float64, of int) { copy(row, gram.Row(of)) }
}
