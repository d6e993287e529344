package newel

import (
	"cmp"

	"github.com/newel-ml/newel/internal/dsp"
	"github.com/newel-ml/newel/internal/simd"
	"github.com/newel-ml/newel/spec"
)

// invert turns the frame of an amplifier into that of its predistorter, and returns the record for that.
func (s *signalJob) invert(r record) record {
	m := &s.unlagged
	drive, output := dsp.Peak(r.inputs), dsp.Peak(r.targets)
	// Any gain above the peaks' ratio asks for outputs that the amplifier never gave.
	inverse := &spec.Inverse{Gain: cmp.Or(s.Gain, output/drive), Delay: m.Signal.Delay}
	m.Signal.Inverse, m.Signal.Delay = inverse, 0
	m.Signal.Limit, m.Signal.Channels[0].Limit = drive, output/inverse.Gain

	m.Features[0].Scaling, m.Outputs[0].Scaling = m.Outputs[0].Scaling, m.Features[0].Scaling
	m.Inputs, m.Targets = m.Targets, m.Inputs
	wanted := &m.Features[0]
	wanted.Scale /= inverse.Gain
	for _, values := range [][]float64{wanted.Center[:], m.Inputs[0].Low, m.Inputs[0].High} {
		simd.Scale(values, 1/inverse.Gain, values)
	}
	return r.facing(inverse)
}
