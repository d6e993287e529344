package linalg

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// qrPanel reflections are applied as one, I - VᵀTV (Schreiber and Van Loan, 1989).
const qrPanel = 48

// A QR is the Householder factorisation of a matrix that gains a column at a time.
// Q is square: its first Rank columns span the matrix's, and the others span what they miss.
type QR struct {
	// v has a row for each reflection, and t the triangle of each panel, one below another.
	v, t simd.Mat
	// lower is Rᵀ. It lies in what v leaves unused, clear of the zeros that a panel of v starts with.
	lower simd.Mat
	rank  int
}

// NewQR returns room for a square matrix of the given size.
func NewQR(size int) *QR {
	both := simd.NewMat(size, qrPanel+size)
	return &QR{v: both.ColRange(qrPanel, size), t: simd.NewMat(size, qrPanel), lower: both.ColRange(0, size)}
}

// Rank returns the number of columns.
func (f *QR) Rank() int { return f.rank }

// Reduce replaces each row of vectors with its coordinates in Q. The rows are
// taken to be coordinates already in the Q of an earlier rank, which is I at rank 0.
// Many rows at once cost far less than each alone.
func (f *QR) Reduce(vectors simd.Mat, earlier int, scratch *simd.Mat) {
	for first := earlier; first < f.rank; first += qrPanel - first%qrPanel {
		f.reflect(vectors, scratch, first, false)
	}
}

// Restore replaces each row of coordinates in Q with its vector.
func (f *QR) Restore(coordinates simd.Mat, scratch *simd.Mat) {
	for first := (f.rank+qrPanel-1)/qrPanel*qrPanel - qrPanel; first >= 0; first -= qrPanel {
		f.reflect(coordinates, scratch, first, true)
	}
}

// reflect applies the reflections from first to the end of its panel, or undoes them.
func (f *QR) reflect(vectors simd.Mat, scratch *simd.Mat, first int, undo bool) {
	count, length := min(f.rank-first, qrPanel-first%qrPanel), vectors.Cols-first
	x, v, t := vectors.ColRange(first, length), f.v.View(first, first, count, length), f.t.View(first, first%qrPanel, count, count)
	*scratch = scratch.Reuse(2*x.Rows, count)
	overlap, change := scratch.RowRange(0, x.Rows), scratch.RowRange(x.Rows, x.Rows)
	clear(scratch.Data)
	simd.MulAddT(overlap, x, v)
	if undo {
		simd.MulAddT(change, overlap, t)
	} else {
		simd.Mul(change, overlap, t)
	}
	simd.MulSub(x, change, v)
}

// Append adds a column, given by its coordinates in Q, if more than the given
// share of its length lies outside the span of the others.
func (f *QR) Append(coordinates []float64, share float64) bool {
	j, rest := f.rank, coordinates[f.rank:]
	length := math.Sqrt(simd.Dot(rest, rest))
	if !(length > share*math.Sqrt(simd.Dot(coordinates, coordinates))) {
		return false
	}
	diagonal, vector := -math.Copysign(length, rest[0]), f.v.Row(j)[j:]
	tau := (diagonal - rest[0]) / diagonal
	simd.Scale(vector, 1/(rest[0]-diagonal), rest)
	vector[0] = 1
	copy(f.lower.Row(j), coordinates[:j])
	f.lower.Set(j, j, diagonal)

	before := j % qrPanel
	overlap := simd.NewMat(1, before)
	simd.MulAddT(overlap, simd.Dense(1, len(vector), vector), f.v.View(j-before, j, before, len(vector)))
	for i := j - before; i < j; i++ {
		f.t.Set(i, before, -tau*simd.Dot(overlap.Row(0), f.t.Row(i)))
	}
	f.t.Set(j, before, tau)
	f.rank++
	return true
}

// Solve replaces each row of x, its first Rank coordinates in Q, with the weights of the columns that come nearest to the vector.
func (f *QR) Solve(x simd.Mat) {
	const step = 12
	for end := x.Cols; end > 0; end -= step {
		first := max(0, end-step)
		for i := range x.Rows {
			row := x.Row(i)
			for j := end - 1; j >= first; j-- {
				column := f.lower.Row(j)
				row[j] /= column[j]
				for k := first; k < j; k++ {
					row[k] -= row[j] * column[k]
				}
			}
		}
		simd.MulSub(x.ColRange(0, first), x.ColRange(first, end-first), f.lower.View(first, 0, end-first, first))
	}
}
