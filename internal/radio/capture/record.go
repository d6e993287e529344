// Package capture holds the recorded inputs and outputs of a system, and measures their delay, level and errors.
package capture

import (
	"fmt"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/spec"
)

const (
	// FewestSamples is the shortest record that can show a correlation, and spare samples to hold out.
	FewestSamples = 64
	// EdgeSamples at each end of a record depend on samples that it lacks.
	EdgeSamples = 32
)

// A Record is the whole of a signal's inputs and targets, as raw planes. Until it is aligned, they may differ in length.
type Record struct {
	Name            string
	Schema          dataset.Schema
	Inputs, Targets simd.Mat
}

// Input returns the planes of one input.
func (r Record) Input(i int) simd.Mat { return planesOf(r.Inputs, r.Schema.Inputs, i) }

// Target returns the planes of one target.
func (r Record) Target(t int) simd.Mat { return planesOf(r.Targets, r.Schema.Targets, t) }

func planesOf(planes simd.Mat, fields []dataset.Field, i int) simd.Mat {
	return planes.RowRange(width(fields[:i]), width(fields[i:i+1]))
}

func width(fields []dataset.Field) (planes int) {
	for _, field := range fields {
		planes++
		if field.Kind == dataset.Complex {
			planes++
		}
	}
	return planes
}

// Cut returns count samples of both sides, from the first on.
func (r Record) Cut(first, count int) Record {
	r.Inputs, r.Targets = r.Inputs.ColRange(first, count), r.Targets.ColRange(first, count)
	return r
}

// Common returns as much of the start of a record as both sides have.
func (r Record) Common() Record { return r.Cut(0, min(r.Inputs.Cols, r.Targets.Cols)) }

// searchedSamples is the longest stretch in which a delay is sought. It may be up to half of that.
const searchedSamples = 1 << 17

// A Link is the input and the target that go together best.
type Link struct {
	dsp.Link
	Input, Target int
}

// Link finds the delay at which the targets follow the inputs best. It fails if some target follows none of them.
func (r Record) Link() (strongest Link, err error) {
	for t, field := range r.Schema.Targets {
		var best Link
		// Most delays are short, and show in a short stretch.
		for length := searchedSamples / 8; ; length = searchedSamples {
			y := r.Target(t)
			length = min(length, y.Cols)
			start := dsp.Busiest(y, length)
			for i := range r.Schema.Inputs {
				link := dsp.FindLink(r.Input(i).ColRange(start, length), y.ColRange(start, length))
				if link.Share > best.Share {
					best = Link{link, i, t}
				}
			}
			if best.Share > 0.5 || length == min(searchedSamples, y.Cols) {
				break
			}
		}
		if best.Share == 0 {
			return best, fmt.Errorf("%s: the output %q has no correlation with the input at any delay up to %d samples; "+
				"check that they are the right pair, at one sample rate",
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
