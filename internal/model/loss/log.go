package loss

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Softmax replaces each row's logits with its classes' probabilities. A single plane is the log odds of the second of two classes.
func Softmax(logits simd.Mat) {
	var tops, sums [chunk]float64
	for from := 0; from < logits.Cols; from += chunk {
		count := min(chunk, logits.Cols-from)
		softmax(logits.ColRange(from, count), tops[:count], sums[:count])
	}
}

// chunk is how many rows are worked on together.
const chunk = 64

// softmax sets tops to each row's largest logit, and sums to the sum of exp(logit - top) over its classes.
func softmax(logits simd.Mat, tops, sums []float64) {
	copy(tops, logits.Row(0))
	if logits.Rows == 1 {
		clear(tops)
	}
	for k := range logits.Rows {
		for row, logit := range logits.Row(k) {
			if logit > tops[row] {
				tops[row] = logit
			}
		}
	}
	for k := range logits.Rows {
		plane := logits.Row(k)
		for row, top := range tops {
			plane[row] -= top
		}
	}
	clear(sums)
	if logits.Rows == 1 { // one of the two logits is the top
		plane := logits.Row(0)
		for row, top := range tops {
			plane[row] -= top
		}
		simd.Exp(plane)
		for row, lesser := range plane {
			sums[row] = 1 + lesser
			if tops[row] > 0 {
				plane[row] = 1
			}
			plane[row] /= sums[row]
		}
		return
	}
	for k := range logits.Rows {
		simd.Exp(logits.Row(k))
		for row, share := range logits.Row(k) {
			sums[row] += share
		}
	}
	for k := range logits.Rows {
		plane := logits.Row(k)
		for row, sum := range sums {
			plane[row] /= sum
		}
	}
}

// Deviance replaces logits with probabilities, and returns twice the log loss, summed over the rows.
// Labels has each class's true probability. Weights and scores may be nil. Scores is set to each row's part, before its weight.
func Deviance(logits, labels simd.Mat, weights, scores []float64) (total float64) {
	var tops, sums, own [chunk]float64
	for from := 0; from < logits.Cols; from += chunk {
		count := min(chunk, logits.Cols-from)
		some := logits.ColRange(from, count)
		clear(own[:])
		for k := range some.Rows {
			truth := labels.Row(k)[from:]
			for row, logit := range some.Row(k) {
				own[row] += truth[row] * logit
			}
		}
		softmax(some, tops[:count], sums[:count])
		if weights == nil && scores == nil { // one logarithm then serves the chunk
			product := 1.0
			for row, sum := range sums[:count] {
				total += 2 * (tops[row] - own[row])
				product *= sum
			}
			total += 2 * math.Log(product)
			continue
		}
		for row, sum := range sums[:count] {
			score := 2 * (tops[row] - own[row] + math.Log(sum))
			if scores != nil {
				scores[from+row] = score
			}
			if weights != nil {
				score *= weights[from+row]
			}
			total += score
		}
	}
	return total
}

// EveryClass gives a single plane of probabilities the first class's too.
func EveryClass(planes simd.Mat) simd.Mat {
	if planes.Rows > 1 {
		return planes
	}
	both := simd.NewMat(2, planes.Cols)
	simd.Affine(both.Row(0), planes.Row(0), 0, -1, 1)
	copy(both.Row(1), planes.Row(0))
	return both
}
