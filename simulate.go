package newel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
)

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
func (m *Model) Through(ctx context.Context, amplifier *Model, data Data, options EvaluateOptions) (_ *Simulation, err error) {
	defer parallel.Recover(&err)
	if err := errors.Join(m.checkCascade(amplifier), options.Band.check(m.spec)); err != nil {
		return nil, err
	}
	examples, err := data.match(m.spec, false)
	if err != nil {
		return nil, err
	}
	r, err := readRecord(ctx, data, m.coder, examples)
	if err != nil {
		return nil, err
	}
	if err := m.checkLevels(r); err != nil {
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
