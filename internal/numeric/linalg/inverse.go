package linalg

import "github.com/newel-ml/newel/internal/numeric/simd"

// Inverse sets inverse to (RᵀR)⁻¹, for the upper triangle R of r. It uses scratch, of the same shape, as working memory.
func Inverse(inverse, r, scratch simd.Mat) {
	const strip = 48
	n := r.Rows
	scratch.Clear()
	// R⁻ᵀ is lower triangular, so each strip of its columns starts at the diagonal.
	for first := 0; first < n; first += strip {
		rows, cols := n-first, min(strip, n-first)
		columns := scratch.View(first, first, rows, cols)
		for i := range cols {
			columns.Set(i, i, 1)
		}
		SolveTransposed(r.View(first, first, rows, rows), columns)
		simd.TMul(inverse.View(0, first, first+cols, cols), scratch.View(first, 0, rows, first+cols), columns)
	}
	inverse.Mirror()
}
