package newel

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/intake"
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
	r, err := capture.Read(ctx, intake.Data(data).Name(), m.predictor.Coder, examples)
	if err != nil {
		return nil, err
	}
	if err := r.CheckLevels(m.predictor); err != nil {
		return nil, err
	}
	pool, delay := parallel.NewPool(options.Threads), amplifier.spec.Signal.Delay
	if r.Inputs.Cols < 2*capture.EdgeSamples+capture.FewestSamples+max(delay, -delay) || dsp.Power(r.Inputs) == 0 {
		return nil, fmt.Errorf("%s: the input is too short, or silent", r.Name)
	}
	drive, limited := filter.Respond(m.predictor, pool, r.Inputs)
	with, _ := filter.Respond(amplifier.predictor, pool, drive)
	s := &Simulation{Rows: r.Inputs.Cols, BackOff: 1, Notes: append(examples.Notes(), filter.LimitNotes(limited)...)}
	s.With = linearity(r.Inputs, drive, with, delay, options.Band)

	// Power rises nearly as the square of the drive, so this converges fast.
	const steps, matched = 40, 1e-6
	for range steps {
		drive.Copy(r.Inputs)
		drive.Scale(s.BackOff)
		without, _ := filter.Respond(amplifier.predictor, pool, drive)
		s.Without = linearity(r.Inputs, drive, without, delay, options.Band)
		ratio := math.Sqrt(s.With.Power / s.Without.Power)
		if math.Abs(ratio-1) < matched {
			return s, nil
		}
		s.BackOff *= ratio
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return nil, fmt.Errorf("%s: no level of this input gives the predistorted output's power; "+
		"check that both models are of one amplifier, at this input's scale", r.Name)
}

func (m *Model) checkCascade(amplifier *Model) error {
	switch {
	case m.inverse() == nil:
		return search.Refuse("the first model is not a predistorter; fit one with --inverse")
	case amplifier.spec.Signal == nil || amplifier.inverse() != nil:
		return search.Refuse("the amplifier's model must be fitted with --signal, and without --inverse")
	case len(amplifier.spec.Inputs) != 1 || len(amplifier.spec.Targets) != 1,
		amplifier.InputWidth() != m.InputWidth() || amplifier.OutputWidth() != m.InputWidth():
		return search.Refuse("the amplifier's model must have one input and one output, of the predistorter's kind")
	}
	return nil
}

func linearity(wanted, drive, output simd.Mat, delay int, band Band) Linearity {
	inner := capture.Inside(output, delay)
	return Linearity{
		NMSE: capture.Distortion(wanted, output, delay), ACLR: band.leakage(inner),
		Power: dsp.Power(inner), PeakDrive: dsp.Peak(drive),
	}
}
