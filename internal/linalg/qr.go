package linalg

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/simd"
)

// A QR is the factorisation of a matrix that gains a column at a time.
type QR struct {
	// q has a row for each column so far.
	q, r simd.Mat
	rank int
}

// NewQR returns room for up to most columns of the given length.
func NewQR(length, most int) *QR {
	return &QR{q: simd.NewMat(most, length), r: simd.NewMat(most, most)}
}

// Rank returns the number of columns.
func (f *QR) Rank() int { return f.rank }

// Direction returns column j of Q, not a copy.
func (f *QR) Direction(j int) []float64 { return f.q.Row(j) }

// Project takes from a vector its part in the span of the columns, and returns that part's coordinates in Q.
func (f *QR) Project(vector []float64) []float64 {
	q, v := f.q.RowRange(0, f.rank), simd.Dense(1, len(vector), vector)
	total, part := make([]float64, f.rank), simd.NewMat(1, f.rank)
	// Gram-Schmidt once loses orthogonality; twice is enough.
	for range 2 {
		part.Clear()
		simd.MulAddT(part, v, q)
		simd.MulSub(v, part, q)
		simd.Axpy(total, 1, part.Row(0))
	}
	return total
}

// Append adds a column if more than the given share of its length lies outside the span of the others.
func (f *QR) Append(column []float64, share float64) bool {
	if f.rank == f.q.Rows {
		return false
	}
	rest := slices.Clone(column)
	coordinates := f.Project(rest)
	length := math.Sqrt(simd.Dot(rest, rest))
	if !(length > share*math.Sqrt(simd.Dot(column, column))) {
		return false
	}
	simd.Scale(f.q.Row(f.rank), 1/length, rest)
	for i, x := range append(coordinates, length) {
		f.r.Set(i, f.rank, x)
	}
	f.rank++
	return true
}

// Solve replaces each row of x, coordinates in Q, with the weights of the columns that make the same vector.
func (f *QR) Solve(x simd.Mat) { SolveRows(f.r, x) }

// Subtract takes from each row of vectors the vector whose coordinates in Q lead that row of coordinates.
func (f *QR) Subtract(vectors, coordinates simd.Mat) {
	simd.MulSub(vectors, coordinates.ColRange(0, f.rank), f.q.RowRange(0, f.rank))
}
