package newel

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

// A record is the whole of a signal's inputs and targets, as raw planes.
type record struct {
	name            string
	inputs, targets simd.Mat
}

func readRecord(ctx context.Context, data Data, coder *encode.Coder, examples *intake.Examples) (r record, err error) {
	r.name = data.name()
	r.inputs, r.targets, err = coder.LoadRaw(ctx, examples)
	return r, err
}

// searchedSamples is the longest stretch in which a delay is sought. It may be up to half of that.
const searchedSamples = 1 << 17

// link finds the delay at which the targets follow the inputs best. It fails if some target follows none of them.
func (r record) link(coder *encode.Coder) (strongest dsp.Link, err error) {
	for t, field := range coder.Targets.Fields {
		var best dsp.Link
		// Most delays are short, and show in a short stretch.
		for length := searchedSamples / 8; ; length = searchedSamples {
			y := coder.Targets.Planes(r.targets, t)
			length = min(length, y.Cols)
			start := dsp.Busiest(y, length)
			for i := range coder.Inputs.Fields {
				if link := dsp.FindLink(coder.Inputs.Planes(r.inputs, i).ColRange(start, length), y.ColRange(start, length)); link.Share > best.Share {
					best = link
				}
			}
			if best.Share > 0.5 || length == min(searchedSamples, y.Cols) {
				break
			}
		}
		if best.Share == 0 {
			return best, fmt.Errorf("%s: the output %q has no correlation with the input at any delay up to %d samples; "+
				"check that they are the right pair, at one sample rate and with no frequency offset", r.name, field.Name, min(searchedSamples, r.inputs.Cols)/2)
		}
		if best.Share > strongest.Share {
			strongest = best
		}
	}
	return strongest, nil
}

func (r record) facing(inverse *spec.Inverse) record {
	r.inputs, r.targets = encode.Facing(inverse, r.inputs, r.targets)
	return r
}

// signalHint suggests fitting as a signal if a table looks like the IQ samples into and out of a system.
func signalHint(schema dataset.Schema, inputs, targets simd.Mat) []string {
	const fewest, most, smooth = 256, 4096, 0.1
	if len(schema.Inputs) != 1 || len(schema.Targets) != 1 || inputs.Rows != 2 || targets.Rows != 2 || inputs.Cols < fewest {
		return nil
	}
	x, y := inputs.ColRange(0, min(most, inputs.Cols)), targets.ColRange(0, min(most, inputs.Cols))
	if dsp.Correlate(x, x).Share(1) < smooth && dsp.FindLink(x, y).Delay == 0 && schema.Inputs[0].Pair != [2]string{"I", "Q"} {
		return nil
	}
	return []string{"these look like IQ samples in time, but each row is being fitted alone; to model the delay and the memory too, add --signal"}
}
