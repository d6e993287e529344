package network

import (
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Rows is encoded data. Column 0 of X is the constant 1, so that a bias is a
// weight like any other; the features are its columns 1 and up.
type Rows struct {
	Field Field
	X, Y  simd.Mat
	// Weights, unless nil, has the factor on each row's error: the root of its weight in the loss.
	Weights []float64
}

// NewRows returns count rows of zeros, with the constant filled in.
func NewRows(f Field, features, outputs, count int) Rows {
	return Rows{Field: f}.Reuse(features, outputs, count)
}

// Reuse is NewRows in r's storage, where that is large enough. Features and outputs keep stale values.
func (r Rows) Reuse(features, outputs, count int) Rows {
	f := r.Field
	r.X, r.Y = r.X.Reuse(f.Len(1+features), count), r.Y.Reuse(f.Len(outputs), count)
	SetConstant(f, r.X)
	return r
}

// SetConstant makes the first column of data in m the constant 1.
func SetConstant(f Field, m simd.Mat) {
	f.Planes(m, 0, 1).Clear()
	simd.Affine(m.Row(0), m.Row(0), 0, 0, 1)
}

// Len returns the number of rows.
func (r Rows) Len() int { return r.X.Cols }

// Features returns the number of columns of X besides the constant.
func (r Rows) Features() int { return r.Field.Count(r.X.Rows) - 1 }

// Outputs returns the number of columns of Y.
func (r Rows) Outputs() int { return r.Field.Count(r.Y.Rows) }

// Slice returns a view of at most count rows, from the given one on.
func (r Rows) Slice(from, count int) Rows {
	count = min(count, r.Len()-from)
	r.X, r.Y = r.X.ColRange(from, count), r.Y.ColRange(from, count)
	if r.Weights != nil {
		r.Weights = r.Weights[from:][:count]
	}
	return r
}

// Select returns a copy of the given rows.
func (r Rows) Select(indices []int) Rows {
	r.X, r.Y = Gather(r.X, indices), Gather(r.Y, indices)
	r.Weights = Pick(r.Weights, indices)
	return r
}

// Pick returns a copy of some values, or nil of nil.
func Pick(values []float64, indices []int) []float64 {
	if values == nil {
		return nil
	}
	return Gather(simd.Dense(1, len(values), values), indices).Row(0)
}

// RowWeights returns each row's weight in the loss, or nil if they have none.
func (r Rows) RowWeights() []float64 {
	weights := slices.Clone(r.Weights)
	simd.Times(weights, weights, weights)
	return weights
}

// Mean is the function of that name, weighted by the rows.
func (r Rows) Mean(planes simd.Mat) []float64 {
	if r.Weights == nil {
		return Mean(planes)
	}
	means, weights := make([]float64, planes.Rows), r.RowWeights()
	for p := range means {
		means[p] = simd.Dot(planes.Row(p), weights) / r.Weight()
	}
	return means
}

// MeanSquares is the function of that name, weighted by the rows.
func (r Rows) MeanSquares(planes simd.Mat) []float64 {
	if r.Weights == nil {
		return MeanSquares(planes)
	}
	planes = planes.Clone()
	Weigh(planes, r.Weights)
	squares := MeanSquares(planes)
	simd.Scale(squares, float64(r.Len())/r.Weight(), squares)
	return squares
}

// Weight returns the sum of the rows' weights.
func (r Rows) Weight() float64 {
	if r.Weights == nil {
		return float64(r.Len())
	}
	return simd.Dot(r.Weights, r.Weights)
}

// Gather returns a copy of the given rows of data in planes.
func Gather(planes simd.Mat, indices []int) simd.Mat {
	gathered := simd.NewMat(planes.Rows, len(indices))
	for p := range planes.Rows {
		to, from := gathered.Row(p), planes.Row(p)
		for i, index := range indices {
			to[i] = from[index]
		}
	}
	return gathered
}

// Mean returns the mean of each plane.
func Mean(planes simd.Mat) []float64 {
	means := make([]float64, planes.Rows)
	for p := range means {
		for _, x := range planes.Row(p) {
			means[p] += x
		}
		means[p] /= float64(planes.Cols)
	}
	return means
}

// MeanSquares returns the mean square of each plane.
func MeanSquares(planes simd.Mat) []float64 {
	means := make([]float64, planes.Rows)
	for p := range means {
		means[p] = planes.RowRange(p, 1).SumSquares() / float64(planes.Cols)
	}
	return means
}

// Residuals returns the sum of the blocks less Y.
func (r Rows) Residuals(blocks []Block) simd.Mat {
	sum := Compile(r.Field, r.Outputs(), blocks)
	residuals := simd.NewMat(r.Y.Rows, r.Len())
	sum.Evaluate(residuals, r.X, new(Scratch))
	residuals.AddScaled(-1, r.Y)
	return residuals
}
