package linalg

import (
	"math"

	"github.com/newel-ml/newel/internal/simd"
)

// Absorb turns the triangular factor r of some rows of data into that of those
// rows and more, so that RᵀR gains planes·planesᵀ. It overwrites planes, which
// has a row for each column of r. It uses Householder reflections, applied a
// panel at a time as I - VᵀTV (Schreiber and Van Loan, 1989).
func Absorb(r, planes simd.Mat, scratch *simd.Mat) {
	step := 12
	if r.Rows > 600 {
		step = 24
	}
	*scratch = scratch.Reuse(3*step, max(step, r.Cols))
	for first := 0; first < r.Rows; first += step {
		count := min(step, r.Rows-first)
		rest := r.Cols - first - count
		v, t := planes.RowRange(first, count), scratch.View(0, 0, count, count)
		reflectPanel(r.View(first, first, count, count), v, t)

		top, others := r.View(first, first+count, count, rest), planes.RowRange(first+count, rest)
		overlap, change := scratch.View(step, 0, count, rest), scratch.View(2*step, 0, count, rest)
		overlap.Copy(top)
		simd.MulAddT(overlap, v, others)
		simd.TMul(change, t, overlap)
		top.AddScaled(-1, change)
		simd.TMulSub(others, change, v)
	}
}

// reflectPanel absorbs v into r, leaves the reflections' vectors in v, and sets t to the triangle that joins them.
func reflectPanel(r, v, t simd.Mat) {
	t.Clear()
	for j := range v.Rows {
		vector := v.Row(j)
		squares, diagonal := simd.Dot(vector, vector), r.At(j, j)
		// What rounding leaves of dependent columns shrinks at each step, towards slow subnormal numbers.
		if squares < 1e-250 {
			clear(vector)
			continue
		}
		length := -math.Copysign(math.Sqrt(diagonal*diagonal+squares), diagonal)
		tau := (length - diagonal) / length
		simd.Scale(vector, 1/(diagonal-length), vector)
		r.Set(j, j, length)
		for k := j + 1; k < v.Rows; k++ {
			change := -tau * (r.At(j, k) + simd.Dot(vector, v.Row(k)))
			r.Add(j, k, change)
			simd.Axpy(v.Row(k), change, vector)
		}
		t.Set(j, j, tau)
		for k := range j {
			overlap := -tau * simd.Dot(vector, v.Row(k))
			for i := range k + 1 {
				t.Add(i, j, t.At(i, k)*overlap)
			}
		}
	}
}

// Join turns the triangular factor r into that of its rows and other's together.
func Join(r, other simd.Mat) {
	const strip = 192
	var planes, scratch simd.Mat
	// Each strip of a triangle is zero up to the diagonal, and so leaves that part of r alone.
	for first := 0; first < r.Rows; first += strip {
		rows, width := min(strip, r.Rows-first), r.Cols-first
		planes = planes.Reuse(width, rows)
		simd.Transpose(planes, other.View(first, first, rows, width))
		Absorb(r.View(first, first, width, width), planes, &scratch)
	}
}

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
