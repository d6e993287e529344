package newel

import (
	"errors"
	"math"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// Derivative sets dy to the derivative of the predictions by the inputs, at each
// row of x. For each row that is [Model.OutputWidth] gradients of [Model.InputWidth]
// values, so the parts of a complex number count as two real ones. The derivative
// by a category is 0. It does not allocate.
func (m *Model) Derivative(dy, x []float64) error {
	if m.spec.Signal != nil {
		return errors.New("a signal model has no derivative by a row, as each prediction depends on many samples")
	}
	const cells = 1 << 16
	size := m.OutputWidth() * m.InputWidth()
	chunk := max(1, min(chunkRows, cells/(m.OutputWidth()*(1+len(m.spec.Features)))))
	return m.mapRows(dy, x, size, chunk, (*Model).differentiateChunk)
}

func (m *Model) differentiateChunk(w *workspace, derivatives, raw simd.Mat) {
	w.predictions = w.predictions.Reuse(m.OutputWidth(), raw.Cols)
	m.predictChunk(w, w.predictions, raw)
	w.gradients = w.gradients.Reuse(w.sums.Rows*w.features.Rows, raw.Cols)
	m.sum().Differentiate(w.gradients, w.features, &w.scratch)

	derivatives.Clear()
	plane := 0
	for k, output := range m.spec.Outputs {
		parts := 1
		if m.spec.Schema.Targets[output.Column].Kind == dataset.Complex {
			parts = 2
		}
		for part := range parts {
			sum := m.coder.Field.Len(k) + part
			byInputs := derivatives.RowRange(plane*raw.Rows, raw.Rows)
			m.addThroughFeatures(byInputs, w.gradients.RowRange(sum*w.features.Rows, w.features.Rows), w.features)
			byInputs.Scale(output.Scale)
			if output.Tanh {
				link := w.sums.Row(sum) // which decoding has replaced by its tanh
				simd.Quadratic(link, link, 1, 0, -1)
				network.Weigh(byInputs, link)
			}
			plane++
		}
	}
}

// addThroughFeatures turns a gradient by the features, which it may overwrite, into one by the inputs.
func (m *Model) addThroughFeatures(byInputs, byFeatures, features simd.Mat) {
	for i, feature := range m.spec.Features {
		if feature.Part == spec.Level {
			continue
		}
		from, to := m.coder.Field.Planes(byFeatures, 1+i, 1), m.coder.Inputs.Planes(byInputs, feature.Column)
		if warp := feature.Warp; warp != nil {
			for row, warped := range features.Row(1 + i) {
				from.Data[row] /= warp.Scale * math.Cosh(warped*warp.Scale+warp.Center)
			}
		}
		switch feature.Part {
		case spec.Re:
			to = to.RowRange(0, 1)
		case spec.Im:
			to = to.RowRange(1, 1)
		}
		to.AddScaled(1/feature.Scale, from)
	}
}
