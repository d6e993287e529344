// Package loss says what a row's error costs. Every loss here is least squares once its rows are weighted,
// so one solver serves them all.
package loss

import (
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Loss is what a fit minimises. Its zero value is squared error.
type Loss struct {
	// Shares is nil unless the outputs stand for one target's classes.
	// Plane k of Y plus Shares[k] is then 1 in the rows of that class, and 0 in the others.
	Shares []float64
	// Logits says that a fit's sums are the classes' logits, and that the loss is the deviance: twice the log loss.
	// Two classes then have one output, the second's. Otherwise the sums are fitted to Y by least squares.
	Logits bool
}

// Labels returns each class's true probability.
func (l Loss) Labels(y simd.Mat) simd.Mat {
	labels := simd.NewMat(y.Rows, y.Cols)
	for k, share := range l.Shares {
		simd.Affine(labels.Row(k), y.Row(k), share, 1, 0)
	}
	return labels
}

// Sums returns a fit's sums f, given its residuals f - y.
func Sums(residuals, y simd.Mat) simd.Mat {
	sums := residuals.Clone()
	sums.AddScaled(1, y)
	return sums
}

// Errors returns the predictions less the truth, given residuals f - y. Those differ only under the log loss.
func (l Loss) Errors(residuals, y simd.Mat) simd.Mat {
	if !l.Logits {
		return residuals
	}
	errors := Sums(residuals, y)
	Softmax(errors)
	errors.AddScaled(-1, l.Labels(y))
	return errors
}

// Scores returns the loss on each row, before its weight, given residuals f - y.
func (l Loss) Scores(residuals, y simd.Mat) []float64 {
	if !l.Logits {
		return SquaredErrors(nil, residuals)
	}
	scores := make([]float64, y.Cols)
	Deviance(Sums(residuals, y), l.Labels(y), nil, scores)
	return scores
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
