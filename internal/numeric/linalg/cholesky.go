// Package linalg has the factorisations that the methods spend their time in, on package simd's kernels.
package linalg

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// panel is how many rows are eliminated by one product.
const panel = 8

// Cholesky replaces the upper triangle of a symmetric matrix with R, where RᵀR
// is the matrix, and reports whether it was positive definite. It leaves
// rubbish below the diagonal. If a is wider than it is tall, the columns B to
// the right of the square become R⁻ᵀB.
func Cholesky(a simd.Mat) bool {
	for first := 0; first < a.Rows; first += panel {
		rows, width := min(panel, a.Rows-first), a.Cols-first
		simd.TMulSub(a.View(first, first, rows, width), a.View(0, first, first, rows), a.View(0, first, first, width))
		for i := first; i < first+rows; i++ {
			row := a.Row(i)[i:]
			above := a.Data[first*a.Stride+i:]
			simd.Eliminate(row, above, a.Stride, above, a.Stride, i-first)
			if !(row[0] > 0) || math.IsInf(row[0], 0) {
				return false
			}
			simd.Scale(row, 1/math.Sqrt(row[0]), row)
		}
	}
	return true
}

// SolveTransposed replaces b with R⁻ᵀb, for the upper triangle R of r.
func SolveTransposed(r, b simd.Mat) {
	for first := 0; first < b.Rows; first += panel {
		rows := min(panel, b.Rows-first)
		simd.TMulSub(b.RowRange(first, rows), r.View(0, first, first, rows), b.RowRange(0, first))
		for i := first; i < first+rows; i++ {
			simd.Eliminate(b.Row(i), r.Data[first*r.Stride+i:], r.Stride, b.Data[first*b.Stride:], b.Stride, i-first)
			simd.Scale(b.Row(i), 1/r.At(i, i), b.Row(i))
		}
	}
}

// Solve replaces the vector x with R⁻¹x, for the upper triangle R of r.
func Solve(r simd.Mat, x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		x[i] = (x[i] - simd.Dot(x[i+1:], r.Row(i)[i+1:])) / r.At(i, i)
	}
}

// SolveCholesky replaces the vector x with (RᵀR)⁻¹x.
func SolveCholesky(r simd.Mat, x []float64) {
	for i := range x {
		x[i] /= r.At(i, i)
		simd.Axpy(x[i+1:], -x[i], r.Row(i)[i+1:])
	}
	Solve(r, x)
}
