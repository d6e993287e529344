package linalg

import (
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// inverseStrip is how many columns of R⁻ᵀ are found together.
const inverseStrip = 48

// solveStrip sets some columns of R⁻ᵀ, from the given one on. It is lower triangular, so they start at the diagonal.
func solveStrip(columns, r simd.Mat, first int) {
	columns.Clear()
	for i := range columns.Cols {
		columns.Set(i, i, 1)
	}
	SolveTransposed(r.View(first, first, columns.Rows, columns.Rows), columns)
}

// Inverse sets inverse to (RᵀR)⁻¹, for the upper triangle R of r. It uses scratch, of the same shape, as working memory.
func Inverse(pool *parallel.Pool, inverse, r, scratch simd.Mat) {
	strip := func(first, cols int) simd.Mat { return scratch.View(first, first, r.Rows-first, cols) }
	pool.Pieces(r.Rows, inverseStrip, func(first, cols int) { solveStrip(strip(first, cols), r, first) })
	pool.Pieces(r.Rows, inverseStrip, func(first, cols int) {
		simd.TMul(inverse.View(0, first, first+cols, cols), scratch.View(first, 0, r.Rows-first, first+cols), strip(first, cols))
	})
	inverse.Mirror()
}

// InverseDiagonal returns the diagonal of (RᵀR)⁻¹, using scratch as working memory.
func InverseDiagonal(r simd.Mat, scratch *simd.Mat) []float64 {
	diagonal := make([]float64, r.Rows)
	for first := 0; first < r.Rows; first += inverseStrip {
		rows, cols := r.Rows-first, min(inverseStrip, r.Rows-first)
		*scratch = scratch.Reuse(rows, cols)
		solveStrip(*scratch, r, first)
		for i := range rows {
			row := scratch.Row(i)
			simd.Times(row, row, row)
			simd.Axpy(diagonal[first:first+cols], 1, row)
		}
	}
	return diagonal
}
