// Package loss says what a row's error costs. Every loss here is least squares once its rows are weighted,
// so one solver serves them all.
package loss

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Loss is Cauchy's heavy-tailed loss, Knee·log(1 + |e|²/Knee). Well below the knee it is squared error.
type Loss struct {
	// Knee is the squared error past which the loss grows only as a logarithm.
	Knee float64
}

// HeavyTailed returns the loss whose knee is at some multiple of the median of the errors' sizes.
func HeavyTailed(squaredErrors []float64, multiple float64) Loss {
	const sample = 101 // close enough for a scale
	var store [sample]float64
	some := store[:min(sample, len(squaredErrors))]
	for i := range some {
		some[i] = squaredErrors[i*len(squaredErrors)/len(some)]
	}
	slices.Sort(some)
	return Loss{Knee: multiple*multiple*some[len(some)/2] + 1e-300}
}

// Reweigh sets the factor on each row's error with which least squares has a heavy-tailed loss's gradient.
func (l Loss) Reweigh(factors, squaredErrors []float64) {
	simd.Scale(factors, 1/l.Knee, squaredErrors)
	simd.Gate(factors)
}

// Typical returns the geometric mean of Knee + |e|². It is the likelihood on the scale of a squared error, so it compares fits whose knees differ.
func (l Loss) Typical(squaredErrors []float64) float64 {
	sum := 0.0
	for _, e := range squaredErrors {
		sum += math.Log(l.Knee + e)
	}
	return math.Exp(sum / float64(len(squaredErrors)))
}

// SquaredErrors returns each row's |error|², summed over the planes of residuals, in the storage of reuse.
func SquaredErrors(reuse []float64, residuals simd.Mat) []float64 {
	errors := slices.Grow(reuse[:0], residuals.Cols)[:residuals.Cols]
	clear(errors)
	for p := range residuals.Rows {
		for row, r := range residuals.Row(p) {
			errors[row] += r * r
		}
	}
	return errors
}
