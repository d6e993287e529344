package receiver

import (
	"context"
	"fmt"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/taps"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/spec"
)

// Options say how to align a record.
type Options struct {
	// Conjugate conjugates the output first.
	Conjugate bool
	// WholeDelay removes the fraction of a sample from the delay.
	WholeDelay bool
	// AnyDelay keeps a delay however long it is, for a user who has named the lags.
	AnyDelay bool
	// Unfolded keeps every period of a looped record, in place of their mean.
	Unfolded bool
	Pool     *parallel.Pool
}

// An Aligned record has sides of one length, one carrier and one clock.
type Aligned struct {
	capture.Record
	// Delay is the whole delay that is left in it.
	Delay int
	// Found says what was done to it.
	Found spec.Capture
	// Mirrored says that its output follows the conjugate of its input.
	Mirrored bool
	// ReceiverImage is the IQ image that did not turn with the carrier, and so is known to be the receiver's. The record still has it.
	ReceiverImage complex128
}

// Below this share of the output's power, the input is no reference to track by.
const trackableShare = 0.1

// Align finds how a record's output follows its input, with no model of the system. It keeps the output's DC and image.
func Align(ctx context.Context, r capture.Record, options Options) (Aligned, error) {
	r, err := prepare(r, options.Conjugate)
	if err != nil {
		return Aligned{}, err
	}
	f, err := locate(r)
	if err != nil {
		return Aligned{}, err
	}
	before, after := f.loops(r.Input(f.Input), r.Target(f.Target))
	if before {
		f.Delay = int(math.Remainder(float64(f.Delay), float64(r.Inputs.Cols)))
	}
	shift := 0
	if !options.AnyDelay {
		shift = f.Delay - keptDelay(r, f.Delay, before || after)
	}
	c := newCut(r.Inputs.Cols, r.Targets.Cols, shift, before, after)
	a := Aligned{Record: c.apply(r), Delay: f.Delay - c.shift, Mirrored: f.mirrored}
	a.Found = spec.Capture{Delay: float64(f.Delay), Conjugated: options.Conjugate}
	if len(r.Schema.Targets) == 1 && f.Share > trackableShare {
		f.Delay, f.near = a.Delay, f.near-c.first
		a.removeOffsets(ctx, f, c, options)
	}
	used := a.Targets.Cols
	if c.looped && !options.Unfolded {
		f.Delay = a.Delay
		a.Record, a.Found.Periods, used = fold(a.Record, r.Inputs.Cols, f.Link)
	}
	if c.looped || c.count < max(r.Inputs.Cols, r.Targets.Cols) {
		a.Found.Overlap = used
	}
	if a.Targets.Cols < capture.FewestSamples {
		return a, fmt.Errorf("%s: a signal needs at least %d samples, and the input and the output overlap in %d",
			r.Name, capture.FewestSamples, a.Targets.Cols)
	}
	return a, ctx.Err()
}

// prepare conjugates the output if asked, and refuses values whose products would overflow.
func prepare(r capture.Record, conjugate bool) (capture.Record, error) {
	if !network.Finite(r.Inputs.SumSquares(), r.Targets.SumSquares()) {
		return r, fmt.Errorf("%s: the values are too large to square; if one marks a missing value, cut the record at it", r.Name)
	}
	if conjugate {
		r.Targets = r.Targets.Clone()
		for t := range r.Schema.Targets {
			r.Target(t).Copy(dsp.Conjugate(r.Target(t)))
		}
	}
	return r, nil
}

// keptDelay keeps a delay that could be the system's own. Any other says only when the capture
// began, and becomes a short one that leaves room for paths before the strongest.
func keptDelay(r capture.Record, delay int, looped bool) int {
	const partOfRecord = 8
	length := min(r.Inputs.Cols, r.Targets.Cols)
	earliest, latest := -capture.EdgeSamples, min(length/partOfRecord, spec.MaxLag/2)
	if r.Inputs.Cols == r.Targets.Cols && !looped {
		latest = min(length, spec.MaxLag) / 2
		earliest = -latest
	}
	if delay < earliest || delay > latest {
		return capture.EdgeSamples
	}
	return delay
}

// removeOffsets tracks the output against the input, and then against a pilot model, whose errors are far smaller.
func (a *Aligned) removeOffsets(ctx context.Context, f fix, c cut, options Options) {
	x, y := a.Input(f.Input), a.Targets
	if f.mirrored {
		x = dsp.Conjugate(x)
	}
	linear := func() *tracker {
		delay := a.Delay
		return newTracker(y, delay, delay, func(run taps.Run) simd.Mat { return x.ColRange(run.First-delay, run.Count) })
	}
	// The delay at the start of the record may be whole samples from that at the probe.
	anchor := func(o offsets) offsets {
		if whole := math.Round(o.delay / (1 + o.clock)); c.shift == 0 {
			a.Delay, o.delay = a.Delay+int(whole), o.place(-whole)
		}
		return o
	}
	o := anchor(linear().acquire(offsets{carrier: f.carrier}, f.near))
	if refined := a.refine(ctx, o, options.Pool); refined.drifts() {
		o = anchor(linear().retime(refined))
	} else if o.drifts() {
		a.Delay = f.Delay
		o = anchor(linear().withoutDrift())
	}
	a.Found.Delay = float64(c.first) + o.place(float64(c.shift-c.first+a.Delay))
	a.Found.Carrier, a.Found.Clock = o.carrier, o.clock
	if math.Abs(o.carrier)*float64(y.Cols) > 1 {
		a.ReceiverImage = o.image
	}
	// A delay that is the system's own stays, for a model to predict.
	if !options.WholeDelay && c.shift == 0 {
		o.delay = 0
	}
	first, count := o.within(y.Cols)
	a.Inputs, a.Targets = a.Inputs.ColRange(first, count), o.correct(y, first, count)
}
