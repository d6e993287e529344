package predict

import (
	"errors"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// Derivative sets dy to a gradient for each output plane, at each row of x.
func (p *Predictor) Derivative(dy, x []float64) error {
	if p.Spec.Signal != nil {
		return errors.New("a signal model has no derivative by a row, as each prediction depends on many samples")
	}
	const cells = 1 << 16
	size := p.OutputWidth() * p.InputWidth()
	chunk := max(1, min(ChunkRows, cells/(p.OutputWidth()*(1+len(p.Spec.Features)))))
	return p.mapRows(dy, x, size, chunk, (*Predictor).differentiateChunk)
}

func (p *Predictor) differentiateChunk(w *workspace, derivatives, raw simd.Mat) {
	w.predictions = w.predictions.Reuse(p.OutputWidth(), raw.Cols)
	p.predictChunk(w, w.predictions, raw)
	w.gradients = w.gradients.Reuse(w.sums.Rows*w.features.Rows, raw.Cols)
	p.sum().Differentiate(w.gradients, w.features, &w.scratch)

	derivatives.Clear()
	plane := 0
	for k, output := range p.Spec.Outputs {
		for part := range p.Coder.Parts(&output) {
			sum := p.Coder.Field.Len(k) + part
			byInputs := derivatives.RowRange(plane*raw.Rows, raw.Rows)
			p.addThroughFeatures(byInputs, w.gradients.RowRange(sum*w.features.Rows, w.features.Rows), w.features)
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
func (p *Predictor) addThroughFeatures(byInputs, byFeatures, features simd.Mat) {
	for i, feature := range p.Spec.Features {
		if feature.Part == spec.Level {
			continue
		}
		from, to := p.Coder.Field.Planes(byFeatures, 1+i, 1), p.Coder.Inputs.Planes(byInputs, feature.Column)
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
