package newel

import (
	"context"
	"fmt"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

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
		return search.Refuse("a bandwidth of %g is too narrow to resolve at a sample rate of %g; give both in the same unit",
			b.Bandwidth, b.SampleRate)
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

// evaluateSignal is Evaluate for a signal model, with a tally for each stair to score.
func (m *Model) evaluateSignal(
	ctx context.Context, name string, examples *intake.Examples, tallies []*tally, band Band, pool *parallel.Pool,
) (notes []string, err error) {
	captured, err := capture.Read(ctx, name, m.predictor.Coder, examples)
	if err != nil {
		return nil, err
	}
	r, delay := captured.Inverted(m.inverse()), m.spec.Signal.Delay
	if r.Inputs.Cols == 0 {
		return nil, fmt.Errorf("%s: the record is no longer than the amplifier's delay", r.Name)
	}
	if err := r.CheckLevels(m.predictor); err != nil {
		return nil, err
	}
	for _, t := range tallies {
		predictions, limited := filter.Respond(t.model.predictor, pool, r.Inputs)
		rows := predict.Overflows(predictions)
		t.overflowed = rows != nil
		if t.overflowed && t.model == m {
			return nil, fmt.Errorf("%s: the model overflows at sample %d, which is far outside its training range", r.Name, rows[0]+1)
		}
		t.add(pool, predictions, r.Targets, nil)
		predicted, actual := capture.Inside(predictions, delay), capture.Inside(r.Targets, delay)
		t.signal = &SignalScore{
			NMSE: capture.NMSE(predictions, r.Targets), InsideNMSE: capture.NMSE(predicted, actual),
			ACLR: band.leakage(predicted), TargetACLR: band.leakage(actual),
		}
		if t.model == m {
			faults, err := captured.Diagnose(m.predictor, t.signal.InsideNMSE)
			if err != nil {
				return nil, err
			}
			notes = append(filter.LimitNotes(limited), faults...)
		}
	}
	return notes, nil
}
