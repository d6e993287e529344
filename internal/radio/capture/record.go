// Package capture holds the recorded inputs and outputs of a system, and measures their delay, level and errors.
package capture

import (
	"context"
	"fmt"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

const (
	// FewestSamples is the shortest record that can show a correlation, and spare samples to hold out.
	FewestSamples = 64
	// EdgeSamples at each end of a record depend on samples that it lacks.
	EdgeSamples = 32
)

// A Record is the whole of a signal's inputs and targets, as raw planes.
type Record struct {
	Name            string
	Inputs, Targets simd.Mat
}

// Read reads all the examples as a record of the given name.
func Read(ctx context.Context, name string, coder *encode.Coder, examples *intake.Examples) (Record, error) {
	inputs, targets, err := coder.LoadRaw(ctx, examples)
	return Record{name, inputs, targets}, err
}

// searchedSamples is the longest stretch in which a delay is sought. It may be up to half of that.
const searchedSamples = 1 << 17

// Link finds the delay at which the targets follow the inputs best. It fails if some target follows none of them.
func (r Record) Link(coder *encode.Coder) (strongest dsp.Link, err error) {
	for t, field := range coder.Targets.Fields {
		var best dsp.Link
		// Most delays are short, and show in a short stretch.
		for length := searchedSamples / 8; ; length = searchedSamples {
			y := coder.Targets.Planes(r.Targets, t)
			length = min(length, y.Cols)
			start := dsp.Busiest(y, length)
			for i := range coder.Inputs.Fields {
				link := dsp.FindLink(coder.Inputs.Planes(r.Inputs, i).ColRange(start, length), y.ColRange(start, length))
				if link.Share > best.Share {
					best = link
				}
			}
			if best.Share > 0.5 || length == min(searchedSamples, y.Cols) {
				break
			}
		}
		if best.Share == 0 {
			return best, fmt.Errorf("%s: the output %q has no correlation with the input at any delay up to %d samples; "+
				"check that they are the right pair, at one sample rate and with no frequency offset",
				r.Name, field.Name, min(searchedSamples, r.Inputs.Cols)/2)
		}
		if best.Share > strongest.Share {
			strongest = best
		}
	}
	return strongest, nil
}

// Inverted returns an amplifier's record as a predistorter sees it: the output, aligned
// and divided by the gain, gives the input. For a nil inverse it is the record itself.
func (r Record) Inverted(inverse *spec.Inverse) Record {
	if inverse == nil {
		return r
	}
	input, output := dsp.Align(r.Inputs, r.Targets, inverse.Delay)
	r.Inputs, r.Targets = output.Clone(), input
	r.Inputs.Scale(1 / inverse.Gain)
	return r
}

// Hint suggests fitting as a signal if a table looks like the IQ samples into and out of a system.
func Hint(schema dataset.Schema, inputs, targets simd.Mat) []string {
	const fewest, most, smooth = 256, 4096, 0.1
	if len(schema.Inputs) != 1 || len(schema.Targets) != 1 || inputs.Rows != 2 || targets.Rows != 2 || inputs.Cols < fewest {
		return nil
	}
	x, y := inputs.ColRange(0, min(most, inputs.Cols)), targets.ColRange(0, min(most, inputs.Cols))
	if dsp.Correlate(x, x).Share(1) < smooth && dsp.FindLink(x, y).Delay == 0 && schema.Inputs[0].Pair != [2]string{"I", "Q"} {
		return nil
	}
	return []string{"these look like IQ samples in time, but each row is being fitted alone; " +
		"to model the delay and the memory too, add --signal"}
}
