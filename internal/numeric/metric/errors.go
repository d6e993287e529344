// Package metric measures predictions against the truth.
package metric

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Errors gathers one target's errors in bounded memory. Its zero value is ready to use.
type Errors struct {
	weight, squares, sum, max float64
	// The truth is measured from its first value, so that its variance does not cancel.
	origin, truthSum [2]float64
	truthSquares     float64
	// Rows without weights go to sizes, which is faster.
	sizes    sample
	weighted reservoir
}

// Add takes in some rows, as one plane or two. Weights is nil in every call or in none.
func (e *Errors) Add(predicted, actual simd.Mat, weights []float64) {
	if actual.Cols == 0 {
		return
	}
	sizes := make([]float64, actual.Cols)
	for p := range actual.Rows {
		if e.weight == 0 {
			e.origin[p] = actual.At(p, 0)
		}
		e.addPlane(p, sizes, predicted.Row(p), actual.Row(p), weights)
	}
	simd.Sqrt(sizes)
	total, sum, most := e.weight, e.sum, e.max
	for row, size := range sizes {
		weight := WeightOf(weights, row)
		total, sum = total+weight, sum+weight*size
		if size > most {
			most = size
		}
	}
	e.weight, e.sum, e.max = total, sum, most
	for row, weight := range weights {
		e.weighted.add(sizes[row], weight, maxKept)
	}
	if weights == nil {
		e.sizes.add(sizes)
	}
}

// addPlane also adds each row's squared error to squares.
func (e *Errors) addPlane(p int, squares, predicted, actual, weights []float64) {
	predicted, actual = predicted[:len(squares)], actual[:len(squares)]
	origin, total, truthSum, truthSquares := e.origin[p], e.squares, e.truthSum[p], e.truthSquares
	for row := range squares {
		d, offset, weight := predicted[row]-actual[row], actual[row]-origin, WeightOf(weights, row)
		if p == 0 { // reading new memory before writing it would cost a second page fault
			squares[row] = d * d
		} else {
			squares[row] += d * d
		}
		total, truthSum, truthSquares = total+weight*d*d, truthSum+weight*offset, truthSquares+weight*offset*offset
	}
	e.squares, e.truthSum[p], e.truthSquares = total, truthSum, truthSquares
}

// MSE returns the mean of |error|².
func (e *Errors) MSE() float64 { return e.squares / e.weight }

// MAE returns the mean of |error|.
func (e *Errors) MAE() float64 { return e.sum / e.weight }

// Max returns the largest |error|.
func (e *Errors) Max() float64 { return e.max }

// Median returns the median of |error|.
func (e *Errors) Median() float64 {
	if e.weighted.items != nil {
		return e.weighted.median()
	}
	return e.sizes.median()
}

// R2 returns the share of the truth's variance that is explained, or 0 if it has none.
func (e *Errors) R2() float64 {
	spread := e.truthSquares - (e.truthSum[0]*e.truthSum[0]+e.truthSum[1]*e.truthSum[1])/e.weight
	if spread <= 0 {
		return 0
	}
	return 1 - e.squares/spread
}

// Relative returns the root mean square of the targets' relative errors, or 0 unless every target has one.
func Relative(errors []float64) float64 {
	if len(errors) == 0 || slices.Contains(errors, 0) {
		return 0
	}
	return math.Sqrt(simd.Dot(errors, errors) / float64(len(errors)))
}
