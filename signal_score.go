package newel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/dsp"
	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/simd"
	"github.com/newel-ml/newel/spec"
)

// edgeSamples at each end of a record depend on samples that it lacks.
const edgeSamples = 32

// A SignalScore is how well a signal model does, in dB.
type SignalScore struct {
	// NMSE is the error's power over the targets'.
	NMSE float64 `json:"nmse_db"`
	// InsideNMSE leaves out the delay, and 32 samples at each end.
	InsideNMSE float64 `json:"inside_nmse_db"`
	// ACLR is the predictions' leakage and TargetACLR the targets', if a Band was given.
	ACLR       *Leakage `json:"aclr_db,omitempty"`
	TargetACLR *Leakage `json:"target_aclr_db,omitempty"`
}

// A Band is a channel centred on 0, in any one unit of frequency.
type Band struct{ SampleRate, Bandwidth float64 }

// Leakage is the adjacent-channel leakage ratio: the power in the channel of equal
// width on each side, in dB relative to the main one's. More negative is better.
type Leakage struct {
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

func (b Band) check(m *spec.Model) error {
	switch {
	case b == Band{}:
		return nil
	case m.Signal == nil || len(m.Targets) != 1 || m.Schema.Targets[0].Kind != dataset.Complex:
		return search.Refuse("only a signal model with one complex output has an ACLR")
	case !(b.SampleRate > 0 && b.Bandwidth > 0) || !network.Finite(b.SampleRate):
		return search.Refuse("an ACLR needs both the sample rate and the bandwidth, as positive numbers")
	case 3*b.Bandwidth > b.SampleRate:
		return search.Refuse("a sample rate of %g cannot hold three channels of %g; give both in the same unit", b.SampleRate, b.Bandwidth)
	case 512*b.Bandwidth < b.SampleRate:
		return search.Refuse("a bandwidth of %g is too narrow to resolve at a sample rate of %g; give both in the same unit", b.Bandwidth, b.SampleRate)
	}
	return nil
}

func (b Band) leakage(x simd.Mat) *Leakage {
	if b == (Band{}) {
		return nil
	}
	lower, upper := dsp.Leakage(dsp.Spectrum(x), b.Bandwidth/b.SampleRate)
	return &Leakage{lower, upper}
}

// inside returns an output without its edges, or all of it if it has nothing else.
func inside(y simd.Mat, delay int) simd.Mat {
	if count := y.Cols - 2*edgeSamples - max(delay, -delay); count > 0 {
		return y.ColRange(edgeSamples+max(delay, 0), count)
	}
	return y
}

func nmse(predictions, targets simd.Mat) float64 {
	errors := predictions.Clone()
	errors.AddScaled(-1, targets)
	return dsp.Decibels(errors.SumSquares(), targets.SumSquares())
}

// evaluateSignal is Evaluate for a signal model, with a tally for each stair to score.
func (m *Model) evaluateSignal(captured record, tallies []*tally, options EvaluateOptions) (notes []string, err error) {
	r, delay, pool := captured.facing(m.inverse()), m.spec.Signal.Delay, parallel.NewPool(options.Threads)
	if r.inputs.Cols == 0 {
		return nil, fmt.Errorf("%s: the record is no longer than the amplifier's delay", r.name)
	}
	for _, t := range tallies {
		predictions, limited := t.model.respond(pool, r.inputs)
		rows := overflows(predictions)
		if t.overflowed = rows != nil; t.overflowed && t.model == m {
			return nil, fmt.Errorf("%s: the model overflows at sample %d, which is far outside its training range", r.name, rows[0]+1)
		}
		t.add(pool, predictions, r.targets)
		predicted, actual := inside(predictions, delay), inside(r.targets, delay)
		t.signal = &SignalScore{nmse(predictions, r.targets), nmse(predicted, actual), options.Band.leakage(predicted), options.Band.leakage(actual)}
		if t.model != m {
			continue
		}
		notes = limitNotes(limited)
		// An error this large, and twice the one in training, casts doubt on the record.
		const poor = -10
		if t.signal.InsideNMSE > max(poor, 3+dsp.Decibels(mean(m.stair.TrainMSE), m.spec.Signal.Power)) || t.signal.InsideNMSE > -1 {
			doubts, err := m.doubt(captured)
			if err != nil {
				return nil, err
			}
			notes = append(notes, doubts...)
		}
	}
	return notes, nil
}

// doubt looks for the reason why the model does badly on a record.
func (m *Model) doubt(r record) (notes []string, err error) {
	if r.inputs.Cols < fewestSamples {
		return nil, nil
	}
	link, err := r.link(m.coder)
	trained := m.spec.Signal.Delay
	if inverse := m.inverse(); inverse != nil {
		trained = inverse.Delay
	}
	if err == nil && link.Delay != trained {
		notes = append(notes, fmt.Sprintf("the delay is %d samples in this record, and was %d in the training record; align them alike", link.Delay, trained))
	}
	return notes, err
}

// A Linearity is how near a simulated amplifier's output is to a multiple of the wanted signal.
type Linearity struct {
	// NMSE is the power, in dB, of what differs from the best such multiple, over that multiple's.
	NMSE float64  `json:"nmse_db"`
	ACLR *Leakage `json:"aclr_db,omitempty"`
	// Power is the output's mean of |y|², and PeakDrive the largest modulus of the amplifier's input.
	Power     float64 `json:"power"`
	PeakDrive float64 `json:"peak_drive"`
}

// A Simulation compares an amplifier's model with and without a predistorter, inside the record.
type Simulation struct {
	Rows int       `json:"rows"`
	With Linearity `json:"with"`
	// Without is for the input times BackOff, which gives the same output power. Backing off alone lowers distortion.
	Without Linearity `json:"without"`
	BackOff float64   `json:"back_off"`
	Notes   []string  `json:"-"`
}

// Through drives a model of an amplifier with a predistorter's predictions for the data's inputs.
func (m *Model) Through(ctx context.Context, amplifier *Model, data Data, options EvaluateOptions) (*Simulation, error) {
	if err := errors.Join(m.checkCascade(amplifier), options.Band.check(m.spec)); err != nil {
		return nil, err
	}
	examples, err := data.matchModel(m.spec, false)
	if err != nil {
		return nil, err
	}
	r, err := readRecord(ctx, data, m.coder, examples)
	if err != nil {
		return nil, err
	}
	pool, delay := parallel.NewPool(options.Threads), amplifier.spec.Signal.Delay
	if r.inputs.Cols < 2*edgeSamples+fewestSamples+max(delay, -delay) || dsp.Power(r.inputs) == 0 {
		return nil, fmt.Errorf("%s: the input is too short, or silent", r.name)
	}
	drive, limited := m.respond(pool, r.inputs)
	with, _ := amplifier.respond(pool, drive)
	s := &Simulation{Rows: r.inputs.Cols, BackOff: 1, Notes: append(examples.Notes(), limitNotes(limited)...)}
	s.With = linearity(r.inputs, drive, with, delay, options.Band)

	// Power rises nearly as the square of the drive, so this converges fast.
	const steps, matched = 40, 1e-6
	for range steps {
		drive.Copy(r.inputs)
		drive.Scale(s.BackOff)
		without, _ := amplifier.respond(pool, drive)
		s.Without = linearity(r.inputs, drive, without, delay, options.Band)
		ratio := math.Sqrt(s.With.Power / s.Without.Power)
		if math.Abs(ratio-1) < matched {
			return s, nil
		}
		if s.BackOff *= ratio; ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return nil, fmt.Errorf("%s: no level of this input gives the predistorted output's power; check that both models are of one amplifier, at this input's scale", r.name)
}

func (m *Model) checkCascade(amplifier *Model) error {
	switch {
	case m.inverse() == nil:
		return search.Refuse("the first model is not a predistorter; fit one with --inverse")
	case amplifier.spec.Signal == nil || amplifier.inverse() != nil:
		return search.Refuse("the amplifier's model must be fitted with --signal, and without --inverse")
	case len(amplifier.spec.Inputs) != 1 || len(amplifier.spec.Targets) != 1 || amplifier.InputWidth() != m.InputWidth() || amplifier.OutputWidth() != m.InputWidth():
		return search.Refuse("the amplifier's model must have one input and one output, of the predistorter's kind")
	}
	return nil
}

func linearity(wanted, drive, output simd.Mat, delay int, band Band) Linearity {
	l := Linearity{ACLR: band.leakage(inside(output, delay)), Power: dsp.Power(inside(output, delay)), PeakDrive: dsp.Peak(drive)}
	x, y := dsp.Align(wanted, output, delay)
	x, y = inside(x, 0), inside(y, 0)
	linear := math.Pow(cmplx.Abs(dsp.Inner(x, y)), 2) / x.SumSquares()
	l.NMSE = dsp.Decibels(max(0, y.SumSquares()-linear), linear)
	return l
}
