package newel

import (
	"fmt"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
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
func (m *Model) evaluateSignal(captured record, tallies []*tally, band Band, pool *parallel.Pool) (notes []string, err error) {
	r, delay := captured.facing(m.inverse()), m.spec.Signal.Delay
	if r.inputs.Cols == 0 {
		return nil, fmt.Errorf("%s: the record is no longer than the amplifier's delay", r.name)
	}
	if err := m.checkLevels(r); err != nil {
		return nil, err
	}
	for _, t := range tallies {
		predictions, limited := t.model.respond(pool, r.inputs)
		rows := overflows(predictions)
		if t.overflowed = rows != nil; t.overflowed && t.model == m {
			return nil, fmt.Errorf("%s: the model overflows at sample %d, which is far outside its training range", r.name, rows[0]+1)
		}
		t.add(pool, predictions, r.targets)
		predicted, actual := inside(predictions, delay), inside(r.targets, delay)
		t.signal = &SignalScore{nmse(predictions, r.targets), nmse(predicted, actual), band.leakage(predicted), band.leakage(actual)}
		if t.model != m {
			continue
		}
		notes = limitNotes(limited)
		// An error this large, and twice the one in training, casts doubt on the record.
		const poor = -10
		if t.signal.InsideNMSE > max(poor, 3+dsp.Decibels(metric.Mean(m.stair.TrainMSE), m.spec.Signal.Power)) || t.signal.InsideNMSE > -1 {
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
