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
	"github.com/newel-ml/newel/internal/radio/predistort"
	"github.com/newel-ml/newel/internal/radio/receiver"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/intake"
)

// A Linearity is how near a simulated amplifier's output is to a multiple of the wanted signal, at any delay.
type Linearity struct {
	// NMSE is the power, in dB, of what differs from the best such multiple, over that multiple's.
	NMSE float64  `json:"nmse_db"`
	ACLR *Leakage `json:"aclr_db,omitempty"`
	// AtFloor says that the capture cannot show so low an ACLR, or without a band so low an NMSE. The true figure may be lower.
	AtFloor bool `json:"at_floor,omitempty"`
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
	// FloorNMSE is the error of the amplifier's model, in dB, and FloorACLR the part of it that falls in a channel.
	FloorNMSE float64  `json:"floor_nmse_db"`
	FloorACLR float64  `json:"floor_aclr_db,omitempty"`
	Notes     []string `json:"-"`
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
	r, err := capture.Read(ctx, intake.Data(data).Name(), examples)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(r.CheckLevels(m.predictor), options.Band.checkLength(r)); err != nil {
		return nil, err
	}
	pool, delay := parallel.NewPool(options.Threads), amplifier.spec.Signal.Delay
	if r.Inputs.Cols < 2*capture.EdgeSamples+capture.FewestSamples+max(delay, -delay) || dsp.Power(r.Inputs) == 0 {
		return nil, fmt.Errorf("%s: the input is too short, or silent", r.Name)
	}
	drive, limited := filter.Respond(m.predictor, pool, r.Inputs)
	stand := predistort.NewStandIn(ctx, amplifier.predictor, m.inverse(), r.Inputs, dsp.Peak(drive), pool)
	s := &Simulation{Rows: r.Inputs.Cols, BackOff: 1, Notes: append(examples.Notes(), filter.LimitNotes(limited)...)}
	s.With = linearity(r.Inputs, drive, stand.Respond(drive), stand, options.Band)

	// The output's level is nearly a power of the drive's, so the secant method on their logarithms converges fast.
	const steps, matched, flattest = 40, 1e-6, 0.2
	var lastMiss, lastStep float64
	for range steps {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		drive.Copy(r.Inputs)
		drive.Scale(s.BackOff)
		without := stand.Respond(drive)
		miss := math.Log(s.With.Power/dsp.Power(capture.Inside(without, stand.Delay))) / 2
		if math.Abs(miss) < matched {
			s.Without = linearity(r.Inputs, drive, without, stand, options.Band)
			s.bound(stand, options.Band)
			s.noteInput(options.Band.leakage(r.Inputs, 0, stand.Refitted))
			return s, nil
		}
		slope := 1.0
		if lastStep != 0 {
			slope = max(flattest, (lastMiss-miss)/lastStep)
		}
		lastMiss, lastStep = miss, miss/slope
		s.BackOff *= math.Exp(lastStep)
	}
	return nil, fmt.Errorf("%s: no level of this input gives the predistorted output's power; "+
		"check that both models are of one amplifier, at this input's scale", r.Name)
}

// bound keeps the figures to what the amplifier's model supports, and says where they are near that.
func (s *Simulation) bound(stand predistort.StandIn, band Band) {
	// A model's own error adds to what is simulated. From this many dB above the floor, it is at most half of that.
	const margin = 6
	measure, floor := "an NMSE", stand.NMSE
	s.FloorNMSE = stand.NMSE
	if s.With.ACLR != nil {
		// Noise, and the distortion that a model misses, are both spread about evenly.
		s.FloorACLR = stand.NMSE + dsp.Decibels(band.Bandwidth, band.SampleRate)
		measure, floor = "an ACLR", s.FloorACLR
	}
	for _, l := range []*Linearity{&s.With, &s.Without} {
		l.AtFloor = l.NMSE < s.FloorNMSE+margin
		if l.ACLR != nil {
			l.AtFloor = min(l.ACLR.Lower, l.ACLR.Upper) < s.FloorACLR+margin
		}
		if !stand.Refitted {
			continue
		}
		l.NMSE = max(l.NMSE, s.FloorNMSE)
		if l.ACLR != nil {
			l.ACLR = &Leakage{max(l.ACLR.Lower, s.FloorACLR), max(l.ACLR.Upper, s.FloorACLR)}
		}
	}
	if s.With.AtFloor || s.Without.AtFloor {
		s.Notes = append(s.Notes, fmt.Sprintf("the capture cannot show so low %s: the error of the amplifier's model, noise included, "+
			"puts a floor at %.1f dB, and the true figure may be lower than the one given; measure the amplifier itself", measure, floor))
	}
	if edge := min(-stand.Band[0], stand.Band[1]) * band.SampleRate; edge > 0 && edge < band.outerEdge() {
		s.Notes = append(s.Notes, fmt.Sprintf("the amplifier's capture was cut off %.3g from the centre, so it cannot show "+
			"the leakage beyond that, and the true ACLR may be higher", edge))
	}
}

// noteInput says if the input's own leakage, or the spectrum's resolution, is most of what is measured.
func (s *Simulation) noteInput(own *Leakage) {
	const half = 3
	if own != nil && (s.With.ACLR.Lower < own.Lower+half || s.With.ACLR.Upper < own.Upper+half) {
		s.Notes = append(s.Notes, fmt.Sprintf("the input itself measures an ACLR of %.1f dB, so this record cannot show a lower one",
			max(own.Lower, own.Upper)))
	}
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
	case m.spec.Signal.Conjugates() != amplifier.spec.Signal.Conjugates():
		return search.Refuse("one model was fitted with --conjugate and the other without; fit both alike")
	}
	return nil
}

func linearity(wanted, drive, output simd.Mat, stand predistort.StandIn, band Band) Linearity {
	inner := capture.Inside(output, stand.Delay)
	x, y := receiver.Retime(wanted, output, stand.Delay)
	return Linearity{
		NMSE: capture.Distortion(capture.Inside(x, 0), capture.Inside(y, 0)), ACLR: band.leakage(output, stand.Delay, stand.Refitted),
		Power: dsp.Power(inner), PeakDrive: dsp.Peak(drive),
	}
}
