package study

import (
	"cmp"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/spec"
)

// invert turns the frame of an amplifier into that of its predistorter, given the amplifier's record.
func (s *Study) invert(r capture.Record) {
	m := &s.unlagged
	drive, output := dsp.Peak(r.Inputs), dsp.Peak(r.Targets)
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
}

// trainingRecord returns the record that the model should reproduce, given one of the user's.
//
// Indirect learning fits an amplifier's input from its output. On a plain capture that goes wrong: the
// input has no power outside its band, so the fit filters the distortion there away, and as a
// predistorter does nothing about it. The cure in a laboratory is iterative learning control: to capture
// again with the drive corrected, and again. This does the same on a model of the amplifier.
func (s *Study) trainingRecord(r capture.Record) capture.Record {
	if s.amplifier == nil {
		return r
	}
	r = s.learnDrive(r).Inverted(s.unlagged.Signal.Inverse)
	// The drive was not corrected at the edges.
	r.Inputs, r.Targets = capture.Inside(r.Inputs, 0), capture.Inside(r.Targets, 0)
	return r
}

// learnDrive returns the record of the simulated amplifier when its drive has been
// corrected, sample by sample, until its output is nearest the gain times an input.
func (s *Study) learnDrive(r capture.Record) capture.Record {
	const rounds, pace = 16, 0.7
	f, inverse := network.Field(r.Inputs.Rows), s.unlagged.Signal.Inverse
	if x, _ := dsp.Align(r.Inputs, r.Targets, inverse.Delay); x.Cols == 0 {
		return r
	}
	wanted, drive, least := r.Inputs, r.Inputs.Clone(), math.Inf(1)
	step := simd.NewMat(int(f), int(f))
	for round := range rounds {
		dsp.Limit(drive, s.unlagged.Signal.Limit)
		output, _ := filter.Respond(s.amplifier, s.Pool, drive)
		x, y := dsp.Align(wanted, output, inverse.Delay)
		if round == 0 {
			f.SetEntry(step, 0, 0, complex(pace*x.SumSquares(), 0)/dsp.Inner(x, y))
		}
		excess := y.Clone()
		excess.AddScaled(-inverse.Gain, x)
		if miss := capture.Inside(excess, 0).SumSquares(); miss < least {
			least, r.Inputs, r.Targets = miss, drive.Clone(), output
		}
		corrected, _ := dsp.Align(drive, output, inverse.Delay)
		simd.MulSub(capture.Inside(corrected, 0), step, capture.Inside(excess, 0))
	}
	return r
}
