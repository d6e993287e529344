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
	return p.mapRows(dy, x, size, chunk, func(w *workspace, results, raw simd.Mat) {
		p.average((*Predictor).differentiateChunk, w, results, raw)
	})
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
	for k, output := range p.outputs {
		for part := range p.Coder.Parts(&output) {
			sum := p.Coder.Field.Len(k) + part
			byInputs := derivatives.RowRange(plane*raw.Rows, raw.Rows)
			p.Coder.AddThroughFeatures(byInputs, w.gradients.RowRange(sum*w.features.Rows, w.features.Rows), w.slopes)
			throughOutput(byInputs, &output, w.sums.Row(sum), w.slopes.Row(0))
			plane++
		}
	}
	p.Coder.ThroughGaps(derivatives, raw)
	if p.Spec.HasProbabilities() {
		throughSoftmax(derivatives, w.predictions, w.slopes.Row(0))
	}
}

// throughOutput turns the gradient of a sum into that of its prediction. Decoding has replaced the sum by its tanh, if it takes one.
func throughOutput(gradient simd.Mat, output *spec.Output, sum, spare []float64) {
	gradient.Scale(output.Scale)
	if output.Tanh {
		simd.Quadratic(spare, sum, 1, 0, -1)
		network.Weigh(gradient, spare)
	}
	if output.Link != "" && output.Link != spec.Softmax {
		simd.Affine(spare, sum, 0, output.Scale, output.Center[0])
		encode.LinkSlope(spare, output.Link)
		network.Weigh(gradient, spare)
	}
}

// throughSoftmax turns the gradients of the logits into those of the probabilities: pₖ times its own less their mean under p.
func throughSoftmax(gradients, probabilities simd.Mat, spare []float64) {
	inputs := gradients.Rows / probabilities.Rows
	for input := range inputs {
		clear(spare)
		for k := range probabilities.Rows {
			gradient := gradients.Row(k*inputs + input)
			simd.Times(gradient, gradient, probabilities.Row(k))
			simd.Axpy(spare, 1, gradient)
		}
		for k := range probabilities.Rows {
			gradient := gradients.Row(k*inputs + input)
			for row, p := range probabilities.Row(k) {
				gradient[row] -= p * spare[row]
			}
		}
	}
}
