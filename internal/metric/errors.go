// Package metric measures predictions against the truth.
package metric

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/simd"
	"github.com/newel-ml/newel/internal/split"
)

// maxKept bounds the errors that are kept for the median.
const maxKept = 1 << 18

// Errors gathers one target's errors in bounded memory. Its zero value is ready to use.
type Errors struct {
	rows              int
	squares, sum, max float64
	// The truth is measured from its first value, so that its variance does not cancel.
	origin, truthSum [2]float64
	truthSquares     float64
	// kept holds the errors of about one row in 2^halvings.
	kept     []float64
	halvings int
}

// Add takes in some rows, as one plane or two.
func (e *Errors) Add(predicted, actual simd.Mat) {
	// Doubling copies less than append's smaller steps.
	if need := min(len(e.kept)+actual.Cols, maxKept); need > cap(e.kept) {
		e.kept = slices.Grow(e.kept, min(2*need, maxKept)-len(e.kept))
	}
	for row := range actual.Cols {
		square := 0.0
		for p := range actual.Rows {
			if e.rows == 0 {
				e.origin[p] = actual.At(p, row)
			}
			d, offset := predicted.At(p, row)-actual.At(p, row), actual.At(p, row)-e.origin[p]
			square += d * d
			e.truthSum[p] += offset
			e.truthSquares += offset * offset
		}
		size := math.Sqrt(square)
		e.rows++
		e.squares, e.sum, e.max = e.squares+square, e.sum+size, max(e.max, size)
		e.keep(size)
	}
}

func (e *Errors) keep(size float64) {
	if len(e.kept) == maxKept {
		for i := range maxKept / 2 {
			e.kept[i] = e.kept[2*i+int(split.Mix(uint64(i))&1)]
		}
		e.kept, e.halvings = e.kept[:maxKept/2], e.halvings+1
	}
	if e.halvings == 0 || split.Mix(uint64(e.rows))&(1<<e.halvings-1) == 0 {
		e.kept = append(e.kept, size)
	}
}

// MSE returns the mean of |error|².
func (e *Errors) MSE() float64 { return e.squares / float64(e.rows) }

// MAE returns the mean of |error|.
func (e *Errors) MAE() float64 { return e.sum / float64(e.rows) }

// Max returns the largest |error|.
func (e *Errors) Max() float64 { return e.max }

// Median returns the median of |error|.
func (e *Errors) Median() float64 {
	return (ranked(e.kept, (len(e.kept)-1)/2) + ranked(e.kept, len(e.kept)/2)) / 2
}

// ranked returns the value that sorting would put at an index. None may be negative,
// so that their bits are in the same order, and can narrow the search a few at a time.
func ranked(values []float64, index int) float64 {
	const bits = 12
	for shift := 63 - bits; shift >= 0 && len(values) > 256; shift -= bits {
		var counts [1 << bits]int32
		for _, x := range values {
			counts[math.Float64bits(x)>>(shift&63)%(1<<bits)]++
		}
		var bucket uint64
		for ; index >= int(counts[bucket]); bucket++ {
			index -= int(counts[bucket])
		}
		inside, count := make([]float64, counts[bucket]+1), 0
		for _, x := range values {
			if inside[count] = x; math.Float64bits(x)>>(shift&63)%(1<<bits) == bucket {
				count++
			}
		}
		values = inside[:count]
	}
	return slices.Sorted(slices.Values(values))[index]
}

// R2 returns the share of the truth's variance that is explained, or 0 if it has none.
func (e *Errors) R2() float64 {
	spread := e.truthSquares - (e.truthSum[0]*e.truthSum[0]+e.truthSum[1]*e.truthSum[1])/float64(e.rows)
	if spread <= 0 {
		return 0
	}
	return 1 - e.squares/spread
}
