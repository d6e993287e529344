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
	"github.com/newel-ml/newel/internal/radio/receiver"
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
type Band struct {
	SampleRate, Bandwidth float64
	// SubChannels, unless it is 0, cuts the channel into this many equal ones, as for several carriers.
	// Leakage is then that in one more on each side, relative to the strongest.
	SubChannels int
	// Segment, unless it is 0, takes a spectrum of each run of this many samples, for a record that was joined from such runs.
	Segment int
}

func (b Band) parts() int { return max(1, b.SubChannels) }

// outerEdge returns how far from the centre the adjacent channels reach.
func (b Band) outerEdge() float64 { return b.Bandwidth/2 + b.Bandwidth/float64(b.parts()) }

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
	case b.SubChannels < 0:
		return search.Refuse("the number of sub-channels must be positive, not %d", b.SubChannels)
	case b.Segment%2 != 0 || b.Segment != 0 && float64(b.Segment)*b.Bandwidth < 4*b.SampleRate*float64(b.parts()):
		return search.Refuse("a segment must be an even number of samples, and long enough to resolve a channel; %d is not", b.Segment)
	case 2*b.outerEdge() > b.SampleRate:
		return search.Refuse("a sample rate of %g cannot hold a channel of %g and one beside it on each side; give both in the same unit",
			b.SampleRate, b.Bandwidth)
	case 512*b.Bandwidth < b.SampleRate*float64(b.parts()):
		return search.Refuse("a bandwidth of %g is too narrow to resolve at a sample rate of %g; give both in the same unit",
			b.Bandwidth/float64(b.parts()), b.SampleRate)
	}
	return nil
}

// checkLength fails if a record has no whole segment.
func (b Band) checkLength(r capture.Record) error {
	if r.Inputs.Cols < b.Segment {
		return search.Refuse("%s: a segment of %d samples is longer than the record, of %d", r.Name, b.Segment, r.Inputs.Cols)
	}
	return nil
}

// leakage measures an output of some delay. It takes a fine spectrum if asked, and for sub-channels, which carriers may fill to the edge.
func (b Band) leakage(y simd.Mat, delay int, fine bool) *Leakage {
	var spectrum []float64
	switch {
	case b == Band{}:
		return nil
	case b.Segment > 0:
		spectrum = dsp.SegmentSpectrum(y, b.Segment)
	case fine || b.SubChannels > 0:
		spectrum = dsp.FineSpectrum(capture.Inside(y, delay))
	default:
		spectrum = dsp.Spectrum(capture.Inside(y, delay))
	}
	lower, upper := dsp.Leakage(spectrum, b.Bandwidth/b.SampleRate, b.parts())
	return &Leakage{lower, upper}
}

// evaluateSignal is Evaluate for a signal model, with a tally for each stair to score.
func (m *Model) evaluateSignal(
	ctx context.Context, name string, examples *intake.Examples, tallies []*tally, band Band, pool *parallel.Pool,
) (notes []string, err error) {
	r, err := capture.Read(ctx, name, examples)
	if err != nil {
		return nil, err
	}
	if r, notes, err = receiver.Match(ctx, m.predictor, r, pool); err != nil {
		return nil, err
	}
	if err := band.checkLength(r); err != nil {
		return nil, err
	}
	delay := m.spec.Signal.Delay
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
			ACLR: band.leakage(predictions, delay, false), TargetACLR: band.leakage(r.Targets, delay, false),
		}
		if t.model == m {
			notes = append(notes, filter.LimitNotes(limited)...)
		}
	}
	return notes, nil
}
