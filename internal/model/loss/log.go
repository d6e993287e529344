package loss

import (
	"math"
	"slices"
	"sync"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Softmax replaces each row's logits with its classes' probabilities. A single plane is the log odds of the second of two classes.
func Softmax(logits simd.Mat) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for from := 0; from < logits.Cols; from += chunk {
		w.softmax(logits.ColRange(from, min(chunk, logits.Cols-from)))
	}
}

// chunk is how many rows are worked on together.
const chunk = 256

// A workspace has a few numbers for each row of a chunk. They cannot be on the stack, since the kernels are called through pointers.
type workspace struct{ tops, sums, own, spare [chunk]float64 }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// softmax sets tops to each row's largest logit, and sums to the sum of exp(logit - top) over its classes.
func (w *workspace) softmax(logits simd.Mat) {
	tops, sums, spare := w.tops[:logits.Cols], w.sums[:logits.Cols], w.spare[:logits.Cols]
	if logits.Rows == 1 {
		logistic(logits.Row(0), tops, sums)
		return
	}
	copy(tops, logits.Row(0))
	for k := 1; k < logits.Rows; k++ {
		for row, logit := range logits.Row(k)[:len(tops)] {
			tops[row] = max(tops[row], logit)
		}
	}
	clear(sums)
	for k := range logits.Rows {
		plane := logits.Row(k)
		simd.Axpy(plane, -1, tops)
		simd.Exp(plane)
		simd.Axpy(sums, 1, plane)
	}
	for row, sum := range sums {
		spare[row] = 1 / sum
	}
	network.Weigh(logits, spare)
}

// logistic is softmax for the log odds of two classes, whose logits are 0 and those.
func logistic(odds, tops, sums []float64) {
	simd.Gaps(sums, odds, 0)
	simd.Scale(tops, 0.5, odds)
	simd.Axpy(tops, 0.5, sums)
	simd.Scale(sums, -1, sums)
	simd.Exp(sums)
	simd.Affine(sums, sums, 1, 1, 0)
	simd.Sigmoid(odds)
}

// Deviance replaces logits with probabilities, and returns twice the log loss, summed over the rows.
// Labels has each class's true probability. Weights and scores may be nil. Scores is set to each row's part, before its weight.
func Deviance(logits, labels simd.Mat, weights, scores []float64) (total float64) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for from := 0; from < logits.Cols; from += chunk {
		some := logits.ColRange(from, min(chunk, logits.Cols-from))
		own, spare, sums := w.own[:some.Cols], w.spare[:some.Cols], w.sums[:some.Cols]
		clear(own)
		for k := range some.Rows {
			simd.Times(spare, some.Row(k), labels.Row(k)[from:])
			simd.Axpy(own, -1, spare)
		}
		w.softmax(some)
		simd.Axpy(own, 1, w.tops[:])
		if weights == nil && scores == nil {
			total += 2 * (metric.Sum(own) + sumOfLogs(sums))
			continue
		}
		for row, sum := range sums {
			score := 2 * (own[row] + math.Log(sum))
			if scores != nil {
				scores[from+row] = score
			}
			total += score * metric.WeightOf(weights, from+row)
		}
	}
	return total
}

// sumOfLogs takes one logarithm for a run of values, none of which is more than the number of classes.
func sumOfLogs(values []float64) (sum float64) {
	const run = 64
	for some := range slices.Chunk(values, run) {
		product := 1.0
		for _, value := range some {
			product *= value
		}
		sum += math.Log(product)
	}
	return sum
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
