package predict

import (
	"errors"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// Derivative sets dy to a gradient for each output plane, at each row of x.
func (p *Predictor) Derivative(dy, x []float64) error {
	if p.Spec.Signal != nil {
		return errors.New("a signal model has no derivative by a row, as each prediction depends on many samples")
	}
	const cells = 1 << 16
	size := p.OutputWidth() * p.InputWidth()
	chunk := max(1, min(ChunkRows, cells/(p.OutputWidth()*(1+p.Coder.Features()))))
	return p.mapRows(dy, x, size, chunk, (*Predictor).differentiateChunk)
}

func (p *Predictor) differentiateChunk(w *workspace, derivatives, raw simd.Mat) {
	w.predictions = w.predictions.Reuse(p.OutputWidth(), raw.Cols)
	p.predictChunk(w, w.predictions, raw)
	w.gradients = w.gradients.Reuse(w.sums.Rows*w.features.Rows, raw.Cols)
	p.sum().Differentiate(w.gradients, w.features, &w.scratch)
	w.slopes = w.slopes.Reuse(w.features.Rows, raw.Cols)
	p.Coder.CurveSlopes(w.slopes, raw)

	derivatives.Clear()
	plane := 0
	for k, output := range p.Spec.Outputs {
		for part := range p.Coder.Parts(&output) {
			sum := p.Coder.Field.Len(k) + part
			byInputs := derivatives.RowRange(plane*raw.Rows, raw.Rows)
			p.Coder.AddThroughFeatures(byInputs, w.gradients.RowRange(sum*w.features.Rows, w.features.Rows), w.slopes)
			throughOutput(byInputs, &output, w.sums.Row(sum), w.predictions.Row(plane))
			plane++
		}
	}
}

// throughOutput turns the gradient of a sum into that of its prediction. Decoding has replaced the sum by its tanh, if it takes one.
func throughOutput(gradient simd.Mat, output *spec.Output, sum, spare []float64) {
	gradient.Scale(output.Scale)
	if output.Tanh {
		simd.Quadratic(spare, sum, 1, 0, -1)
		network.Weigh(gradient, spare)
	}
	if output.Link != "" {
		simd.Affine(spare, sum, 0, output.Scale, output.Center[0])
		encode.LinkSlope(spare, output.Link)
		network.Weigh(gradient, spare)
	}
}
