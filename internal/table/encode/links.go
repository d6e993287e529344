package encode

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// Links takes errors through the links of a model's outputs. A nil one has none.
type Links struct {
	Field   network.Field
	Outputs []spec.Output
	// Relative marks the outputs that are judged by the error in their logarithm.
	Relative []bool
	// Deviations has each target's.
	Deviations []float64
}

// Shifts returns what to add to each plane of a fit, given its residuals on some rows, so that it predicts the mean.
// The exponential of a mean logarithm falls short of that by half the logarithm's variance, if that is normal, and by the
// mean ratio of target to fit (Duan, 1983). One tiny target inflates the first, and one huge target the second, so it takes the less.
func (l *Links) Shifts(rows network.Rows, residuals simd.Mat) []float64 {
	if l == nil {
		return nil
	}
	shifts := make([]float64, residuals.Rows)
	for k, output := range l.Outputs {
		if plane := l.Field.Len(k); output.Link == spec.Exp {
			logs := residuals.RowRange(plane, 1).Clone()
			logs.Scale(-output.Scale)
			normal := rows.MeanSquares(logs)[0] / 2
			simd.Exp(logs.Row(0))
			shifts[plane] = min(normal, math.Log(rows.Mean(logs)[0])) / output.Scale
		}
	}
	return shifts
}

// Shifted returns the net with shifts, unless nil, added to its first block, the constant.
func (n Net) Shifted(shifts []float64) Net {
	if shifts != nil {
		n.Blocks = slices.Clone(n.Blocks)
		n.Blocks[0].Out = slices.Clone(n.Blocks[0].Out)
		simd.Axpy(n.Blocks[0].Out, 1, shifts)
	}
	return n
}

// Calibrated returns the net whose sums are a calibration of this one's.
func (n Net) Calibrated(c *spec.Calibration) Net {
	n.Blocks = network.Mix([][]network.Block{n.Blocks}, []float64{c.Gain})
	return n.Shifted(c.Offsets)
}

// Errors turns residuals f - y into those that judge a fit, and into the errors of its predictions after any shifts.
// Those are over each output's scale, as they are without a link.
func (l *Links) Errors(residuals, y simd.Mat, shifts []float64) (reported, judged simd.Mat) {
	if l == nil {
		return residuals, residuals
	}
	reported, judged = residuals.Clone(), residuals.Clone()
	actual := make([]float64, y.Cols)
	for k, output := range l.Outputs {
		if output.Link == "" {
			continue
		}
		plane := l.Field.Len(k)
		errors := reported.Row(plane)
		simd.Affine(actual, y.Row(plane), 0, output.Scale, output.Center[0])
		if shifts != nil {
			simd.Affine(errors, errors, shifts[plane], 1, 0)
		}
		simd.Scale(errors, output.Scale, errors)
		simd.Axpy(errors, 1, actual)
		Link(errors, output.Link)
		Link(actual, output.Link)
		simd.Axpy(errors, -1, actual)
		if !l.Relative[k] {
			simd.Scale(judged.Row(plane), 1/l.Deviations[k], errors)
		}
		simd.Scale(errors, 1/output.Scale, errors)
	}
	return reported, judged
}

// RelativeErrors returns the RMS error in the logarithm of each output that is judged by that, and 0 for the others,
// given the mean squares of the errors that judge it. It is nil if none is.
func (l *Links) RelativeErrors(squares []float64) []float64 {
	if l == nil || !slices.Contains(l.Relative, true) {
		return nil
	}
	errors := make([]float64, len(l.Outputs))
	for k, output := range l.Outputs {
		if l.Relative[k] {
			errors[k] = math.Sqrt(squares[l.Field.Len(k)]) * output.Scale
		}
	}
	return errors
}
