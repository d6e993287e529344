package newel

import (
	"cmp"
	"context"
	"math"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/spec"
)

// invert turns the frame of an amplifier into that of its predistorter, given the amplifier's record.
func (s *signalJob) invert(r record) {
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
}

// Indirect learning fits an amplifier's input from its output. On a plain capture that goes wrong: the
// input has no power outside its band, so the fit filters the distortion there away, and as a
// predistorter does nothing about it. The cure in a laboratory is to capture again with the drive
// predistorted, and again. A rehearsal does the same on a model of the amplifier.
type rehearsal struct {
	amplifier *Model
	signal    *spec.Signal
	pool      *parallel.Pool
}

// rehearsalUnits is a size at which a model has nearly all of an amplifier's behaviour.
const rehearsalUnits = 125

func newRehearsal(ctx context.Context, j *job, r record, signal *spec.Signal) (*rehearsal, error) {
	table := func(planes simd.Mat) (*dataset.Table, error) {
		column := dataset.Reals("x", planes.Row(0))
		if planes.Rows == 2 {
			column.Kind, column.Im = dataset.Complex, planes.Row(1)
		}
		return dataset.NewTable(r.name, column)
	}
	inputs, err := table(r.inputs)
	if err != nil {
		return nil, err
	}
	targets, err := table(r.targets)
	if err != nil {
		return nil, err
	}
	o := &j.options
	options := Options{Signal: &SignalOptions{}, MaxUnits: new(rehearsalUnits), Time: o.Time / 2, Seed: o.Seed, Threads: o.Threads}
	result, err := Fit(ctx, Data{Source: inputs, Targets: targets}, options)
	if err != nil {
		return nil, err
	}
	return &rehearsal{result.Model, signal, j.problem.Pool}, nil
}

// capture returns the record of the simulated amplifier when its drive has been
// corrected, sample by sample, until its output is nearest the gain times an input.
func (h *rehearsal) capture(r record) record {
	const rounds, pace = 16, 0.7
	f, inverse := network.Field(r.inputs.Rows), h.signal.Inverse
	if x, _ := dsp.Align(r.inputs, r.targets, inverse.Delay); x.Cols == 0 {
		return r
	}
	wanted, drive, least := r.inputs, r.inputs.Clone(), math.Inf(1)
	step := simd.NewMat(int(f), int(f))
	for round := range rounds {
		dsp.Limit(drive, h.signal.Limit)
		output, _ := h.amplifier.respond(h.pool, drive)
		x, y := dsp.Align(wanted, output, inverse.Delay)
		if round == 0 {
			f.SetEntry(step, 0, 0, complex(pace*x.SumSquares(), 0)/dsp.Inner(x, y))
		}
		excess := y.Clone()
		excess.AddScaled(-inverse.Gain, x)
		if miss := inside(excess, 0).SumSquares(); miss < least {
			least, r.inputs, r.targets = miss, drive.Clone(), output
		}
		corrected, _ := dsp.Align(drive, output, inverse.Delay)
		simd.MulSub(inside(corrected, 0), step, inside(excess, 0))
	}
	return r
}

// lesson returns the record that the model should reproduce, given one of the user's.
func (s *signalJob) lesson(r record) record {
	if s.rehearsal == nil {
		return r
	}
	r = s.rehearsal.capture(r).facing(s.rehearsal.signal.Inverse)
	// The drive was not corrected at the edges.
	r.inputs, r.targets = inside(r.inputs, 0), inside(r.targets, 0)
	return r
}
