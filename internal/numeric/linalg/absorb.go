package linalg

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Reflections are applied widePanel at a time, and within such a panel narrowPanel at a time.
const widePanel, narrowPanel = 24, 4

// Absorb turns the triangular factor r of some rows of data into that of those
// rows and more, so that RᵀR gains planes·planesᵀ. It overwrites planes, which
// has a row for each column of r. If r is wider than it is tall, the planes past its height are
// only reflected: they end as what the others cannot explain of them.
func Absorb(r, planes simd.Mat, scratch *simd.Mat) { absorb(r, planes, widePanel, false, scratch) }

// Join turns the triangular factor r into that of its rows and other's together.
func Join(r, other simd.Mat) {
	const strip, piece = 512, 48
	var planes, scratch simd.Mat
	// Each strip of a triangle is zero up to the diagonal, and so leaves that part of r alone.
	for first := 0; first < r.Rows; first += strip {
		rows, width := min(strip, r.Rows-first), r.Cols-first
		planes = planes.Reuse(width, rows)
		for from := 0; from < width; from += piece {
			count := min(piece, width-from)
			simd.Transpose(planes.RowRange(from, count), other.View(first, first+from, rows, count))
		}
		absorb(r.View(first, first, width, width), planes, widePanel, true, &scratch)
	}
}

// absorb leaves the vector of a Householder reflection in each plane. If triangular, plane i is zero after its element i.
func absorb(r, planes simd.Mat, step int, triangular bool, scratch *simd.Mat) {
	for first := 0; first < r.Rows; first += step {
		count, active := min(step, r.Rows-first), planes
		if triangular {
			active = planes.ColRange(0, min(planes.Cols, first+count))
		}
		corner, v := r.View(first, first, count, count), active.RowRange(first, count)
		if step == narrowPanel {
			reflectEach(corner, v)
		} else {
			absorb(corner, v, narrowPanel, false, scratch)
		}
		if next := first + count; next < r.Cols {
			reflectLater(r.View(first, next, count, r.Cols-next), active.RowRange(next, r.Cols-next), v, scratch)
		}
	}
}

// reflectEach absorbs v into r one plane at a time.
func reflectEach(r, v simd.Mat) {
	for j := range v.Rows {
		vector := v.Row(j)
		squares, diagonal := simd.Dot(vector, vector), r.At(j, j)
		length, tau := -diagonal, 2.0
		// What rounding leaves of dependent columns shrinks at each step, towards slow subnormal numbers.
		if squares < 1e-250 {
			clear(vector)
		} else {
			length = -math.Copysign(math.Sqrt(diagonal*diagonal+squares), diagonal)
			tau = (length - diagonal) / length
			simd.Scale(vector, 1/(diagonal-length), vector)
		}
		r.Set(j, j, length)
		for k := j + 1; k < v.Rows; k++ {
			change := -tau * (r.At(j, k) + simd.Dot(vector, v.Row(k)))
			r.Add(j, k, change)
			simd.Axpy(v.Row(k), change, vector)
		}
	}
}

// reflectLater applies the reflections in v to later columns, which are top in the factor and others in the planes.
// Together the reflections are I - VᵀU⁻¹V, where U is the upper triangle of VVᵀ with its diagonal halved.
// Each vector in V has a 1 in the factor's row, which v leaves out.
func reflectLater(top, others, v simd.Mat, scratch *simd.Mat) {
	// This many planes stay in the cache from one product to the next.
	const piece = 48
	count := v.Rows
	*scratch = scratch.Reuse(4*count, piece)
	u, inverse := scratch.View(0, 0, count, count), scratch.View(count, 0, count, count)
	scratch.View(0, 0, 2*count, count).Clear()
	simd.GramAdd(u, v)
	for j := range count {
		u.Set(j, j, (1+u.At(j, j))/2)
		inverse.Set(j, j, 1)
	}
	SolveTransposed(u, inverse)
	for from := 0; from < top.Cols; from += piece {
		cols := min(piece, top.Cols-from)
		top, others := top.ColRange(from, cols), others.RowRange(from, cols)
		overlap, change := scratch.View(2*count, 0, count, cols), scratch.View(3*count, 0, count, cols)
		overlap.Copy(top)
		simd.MulAddT(overlap, v, others)
		simd.Mul(change, inverse, overlap)
		top.AddScaled(-1, change)
		simd.TMulSub(others, change, v)
	}
}
