package encode

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// A Coder applies a model's features and outputs. It is immutable.
type Coder struct {
	Field           network.Field
	Inputs, Targets *Side
	features        []spec.Feature
	outputs         []spec.Output
	imputer         *imputer
	// Only a signal has a history, which its lags reach into.
	history int
	// meanWeight is that of the training rows, or 1.
	meanWeight float64
}

// NewCoder returns the coder of a model, which needs no stairs.
func NewCoder(m *spec.Model) *Coder {
	c := &Coder{
		Field:  network.Field(m.NumberLen()),
		Inputs: newSide(m.Schema.Inputs, m.Inputs), Targets: newSide(m.Schema.Targets, m.Targets),
		features: m.Features, outputs: m.Outputs, meanWeight: cmp.Or(m.MeanWeight, 1),
	}
	c.imputer = newImputer(m.Imputation, c.Inputs)
	if m.Signal != nil {
		c.history = m.History()
	}
	return c
}

// Encode sets x to the constant and the features of raw inputs. A signal's are prepared
// samples, which start the model's History before x does and go on for its Latency after.
func (c *Coder) Encode(x, raw simd.Mat) {
	network.SetConstant(c.Field, x)
	filled, workspace := c.imputer.fill(raw)
	defer workspace.release()
	for i := range c.features {
		feature, from := &c.features[i], filled
		if feature.Part == spec.Missing {
			from = raw
		}
		c.scale(x, 1+i, c.Inputs, from.ColRange(c.history-feature.Lag, x.Cols), &feature.Scaling, feature.Values)
		plane := x.Row(c.Field.Len(1 + i))
		if feature.Warp != nil {
			Warp(plane, *feature.Warp)
		}
		if feature.Knots != nil {
			Bend(plane, feature.Knots)
		}
	}
}

// scale sets one column of data in a network's planes. Values, unless nil, replace the numbers of levels.
func (c *Coder) scale(planes simd.Mat, column int, side *Side, raw simd.Mat, s *spec.Scaling, values []float64) {
	re, im := side.part(raw, s)
	to := planes.Row(c.Field.Len(column))
	if values != nil {
		lookUp(to, re, values)
		re = to
	} else if !isQuantity(s.Part) {
		side.takePart(to, re, s)
		re = to
	}
	simd.Affine(to, re, -s.Center[0], 1/s.Scale, 0)
	if im != nil {
		simd.Affine(planes.Row(2*column+1), im, -s.Center[1], 1/s.Scale, 0)
	} else if c.Field == network.Complex {
		clear(planes.Row(2*column + 1))
	}
}

// WeightedRows is Rows with any weights, which for the training rows get a mean of 1.
func (c *Coder) WeightedRows(reuse network.Rows, raw Raw) network.Rows {
	rows := c.Rows(reuse, raw.Inputs, raw.Targets)
	rows.Weights = slices.Clone(raw.Weights)
	simd.Scale(rows.Weights, 1/c.meanWeight, rows.Weights)
	simd.Sqrt(rows.Weights)
	return rows
}

// Rows encodes raw inputs and targets, in the storage of reuse where that is large enough.
func (c *Coder) Rows(reuse network.Rows, inputs, targets simd.Mat) network.Rows {
	reuse.Field = c.Field
	rows := reuse.Reuse(len(c.features), len(c.outputs), targets.Cols)
	c.Encode(rows.X, inputs)
	for k := range c.outputs {
		output := &c.outputs[k]
		if output.Link == "" || output.Link == spec.Softmax {
			c.scale(rows.Y, k, c.Targets, targets, &output.Scaling, nil)
			continue
		}
		y := c.Field.Planes(rows.Y, k, 1)
		y.Clear()
		Unlink(y.Row(0), c.Targets.Planes(targets, output.Column).Row(0), output.Link)
		simd.Affine(y.Row(0), y.Row(0), -output.Center[0], 1/output.Scale, 0)
	}
	return rows
}

// Raw is some rows as raw planes.
type Raw struct {
	Inputs, Targets simd.Mat
	// Weights is nil unless the rows have them.
	Weights []float64
	// Batch is where they came from.
	Batch *intake.Batch
}

// ScanRaw reads examples a batch at a time. Each is valid until the next.
func (c *Coder) ScanRaw(ctx context.Context, examples *intake.Examples) iter.Seq2[Raw, error] {
	return func(yield func(Raw, error) bool) {
		var raw Raw
		for batch, err := range examples.Scan(ctx) {
			if err == nil {
				raw = Raw{raw.Inputs.Reuse(c.Inputs.Width(), batch.Rows), raw.Targets.Reuse(c.Targets.Width(), batch.Rows), batch.Weights, batch}
				if batch.Rows > 0 {
					err = c.Inputs.Read(raw.Inputs, batch.Inputs, batch.Place)
				}
			}
			if err == nil {
				err = c.Targets.Read(raw.Targets, batch.Targets, batch.Place)
			}
			if !yield(raw, err) || err != nil {
				return
			}
		}
	}
}

// Scan encodes examples a batch at a time. Each is valid until the next.
func (c *Coder) Scan(ctx context.Context, examples *intake.Examples) iter.Seq2[network.Rows, error] {
	return func(yield func(network.Rows, error) bool) {
		var rows network.Rows
		for raw, err := range c.ScanRaw(ctx, examples) {
			if err == nil {
				rows = c.WeightedRows(rows, raw)
			}
			if !yield(rows, err) {
				return
			}
		}
	}
}

// Load encodes all the examples at once, to be scored. One level stands in for each unseen one, since a search cannot average over them.
// It returns the raw planes of their inputs too.
func (c *Coder) Load(ctx context.Context, examples *intake.Examples) (_ network.Rows, inputs simd.Mat, _ error) {
	raw, err := c.load(ctx, examples, c.Field.Len(len(c.features)+len(c.outputs)))
	if err != nil {
		return network.Rows{}, inputs, err
	}
	c.Inputs.spreadStandIns(raw.Inputs)
	return c.WeightedRows(network.Rows{}, raw), raw.Inputs, nil
}

// load fails if there are too many rows to hold at the given width.
func (c *Coder) load(ctx context.Context, examples *intake.Examples, width int) (Raw, error) {
	var inputs, targets store
	var weights []float64
	for raw, err := range c.ScanRaw(ctx, examples) {
		if err == nil {
			err = checkMemory(examples, inputs.Cols+raw.Inputs.Cols, width)
		}
		if err != nil {
			return Raw{}, err
		}
		all := network.Span(0, raw.Inputs.Cols)
		inputs.append(raw.Inputs, all, 0)
		targets.append(raw.Targets, all, 0)
		weights = append(weights, raw.Weights...)
	}
	return Raw{Inputs: inputs.Mat, Targets: targets.Mat, Weights: weights}, nil
}

// Sample encodes an even sample of the examples, and counts them all.
func (c *Coder) Sample(ctx context.Context, examples *intake.Examples) (rows network.Rows, total int, err error) {
	sample := newSample()
	for raw, err := range c.ScanRaw(ctx, examples) {
		if err != nil {
			return rows, 0, err
		}
		sample.add(raw, nil, nil, total, sampleRows(c.Field.Len(len(c.features)+len(c.outputs))))
		total += raw.Inputs.Cols
	}
	return c.WeightedRows(rows, sample.Raw()), total, nil
}

// OutputWidth returns the number of planes that Decode sets: the targets', or one for each class.
func (c *Coder) OutputWidth() int {
	if c.outputs[0].Part == spec.Level {
		return len(c.outputs)
	}
	return c.Targets.Width()
}

// Decode sets predictions from the sums of the blocks, which it may overwrite.
func (c *Coder) Decode(predictions, sums simd.Mat) {
	plane := 0
	for k := range c.outputs {
		output := &c.outputs[k]
		for part := range c.Parts(output) {
			sum := sums.Row(c.Field.Len(k) + part)
			if output.Tanh {
				simd.Tanh(sum)
			}
			simd.Affine(predictions.Row(plane), sum, 0, output.Scale, output.Center[part])
			Link(predictions.Row(plane), output.Link)
			plane++
		}
	}
	if c.outputs[0].Link == spec.Softmax {
		loss.Softmax(predictions)
	}
}

// Parts returns how many of an output's planes reach the user.
func (c *Coder) Parts(output *spec.Output) int {
	if c.Targets.Fields[output.Column].Kind == dataset.Complex {
		return 2
	}
	return 1
}

// TargetErrors turns the mean squared error in each plane of a network's
// outputs into each target's, in its own units. Classes get their scores' mean.
func (c *Coder) TargetErrors(planes []float64) []float64 {
	errors := make([]float64, len(c.Targets.Fields))
	share := float64(len(errors)) / float64(len(c.outputs))
	for k := range c.outputs {
		output := &c.outputs[k]
		for part := range c.Parts(output) {
			errors[output.Column] += share * planes[c.Field.Len(k)+part] * output.Scale * output.Scale
		}
	}
	return errors
}
