package linalg

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// DropColumn changes the triangular factor r so that least squares gives column
// j no weight, and gives the others what they would have without it.
func DropColumn(r simd.Mat, j int) {
	spare := r.Row(j)
	for i := j + 1; i < r.Rows; i++ {
		if length := math.Hypot(r.At(i, i), spare[i]); length > 1e-150 {
			simd.Rotate(r.Row(i)[i:], spare[i:], r.At(i, i)/length, spare[i]/length)
		}
	}
	clear(spare)
	r.ColRange(j, 1).Clear()
	spare[j] = 1
}

// SolveRows replaces each row of x with R⁻¹ times it, for the upper triangle R of r.
func SolveRows(r, x simd.Mat) {
	const step = 24
	known := simd.NewMat(x.Rows, step)
	for end := x.Cols; end > 0; end -= step {
		first := max(0, end-step)
		count, after := end-first, x.Cols-end
		part, sums := x.ColRange(first, count), known.ColRange(0, count)
		sums.Clear()
		simd.MulAddT(sums, x.ColRange(end, after), r.View(first, end, count, after))
		part.AddScaled(-1, sums)
		for i := range x.Rows {
			Solve(r.View(first, first, count, count), part.Row(i))
		}
	}
}
