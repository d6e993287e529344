package receiver

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"strings"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/radio/taps"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/spec"
)

// Match returns a record as a model should reproduce it, and notes on what that took.
// For a predistorter, the amplifier's output over the gain gives its input.
func Match(ctx context.Context, m *predict.Predictor, r capture.Record, pool *parallel.Pool) (_ capture.Record, notes []string, err error) {
	signal := m.Spec.Signal
	if r, err = prepare(r, signal.Conjugates()); err != nil {
		return r, nil, err
	}
	if signal.Inverse != nil {
		return matchInverse(ctx, m, r, pool)
	}
	if err := r.CheckLevels(m); err != nil {
		return r, nil, err
	}
	respond := func(r capture.Record) simd.Mat {
		predictions, _ := filter.Respond(m, pool, r.Inputs)
		return predictions
	}
	predictions := respond(r)
	matched, notes, ok := follow(r, predictions, signal.Delay, respond)
	if ok {
		return matched, notes, nil
	}
	// An error this large, and twice the one in training, casts doubt on the record.
	const poor = -10
	common := r.Common()
	nmse := insideNMSE(predictions.ColRange(0, common.Inputs.Cols), common.Targets, signal.Delay)
	doubtful := nmse > max(poor, 3+dsp.Decibels(metric.Mean(m.Stair.TrainMSE), signal.Power)) || nmse > -1
	if doubtful && common.Inputs.Cols >= capture.FewestSamples {
		_, err = locate(r)
	}
	return common, overlapNotes(r, common.Targets.Cols, false), err
}

func insideNMSE(predictions, targets simd.Mat, delay int) float64 {
	return capture.NMSE(capture.Inside(predictions, delay), capture.Inside(targets, delay))
}

// follow aligns a record's output to predictions of it, which respond makes for any inputs, and which have a delay.
// It reports false if the record is best taken as it is.
func follow(r capture.Record, predictions simd.Mat, delay int, respond func(capture.Record) simd.Mat) (capture.Record, []string, bool) {
	// Any model gains a little from a shift. It is taken for a receiver's only if it gains this many dB.
	const worthwhile = 0.5
	pair := r
	pair.Schema.Inputs, pair.Inputs = r.Schema.Targets, predictions
	if min(predictions.Cols, r.Targets.Cols) < capture.FewestSamples || predict.Overflows(predictions) != nil {
		return r, nil, false
	}
	f, err := locate(pair)
	if err != nil || f.mirrored {
		return r, nil, false
	}
	common := pair.Common()
	asIs := insideNMSE(common.Inputs, common.Targets, delay)
	before, after := f.loops(pair.Input(f.Input), pair.Target(f.Target))
	if before {
		f.Delay = int(math.Remainder(float64(f.Delay), float64(r.Inputs.Cols)))
	}
	c := newCut(r.Inputs.Cols, r.Targets.Cols, f.Delay, before, after)
	cut := c.apply(r)
	if c.count < capture.FewestSamples {
		return r, nil, false
	}
	predictions = c.apply(pair).Inputs
	if c.looped || c.first != c.shift {
		predictions = respond(cut)
	}
	var o offsets
	if len(r.Schema.Targets) == 1 && f.Share > trackableShare {
		t := newTracker(cut.Targets, delay, delay, func(run taps.Run) simd.Mat { return predictions.ColRange(run.First, run.Count) })
		t.exact = true
		o = t.acquire(offsets{carrier: f.carrier}, f.near-c.first)
	}
	first, count := o.within(c.count)
	matched := cut.Cut(first, count)
	matched.Targets = o.correct(cut.Targets, first, count)
	nmse := insideNMSE(predictions.ColRange(first, count), matched.Targets, delay)
	switch {
	case nmse < asIs-worthwhile:
		late := float64(c.first) + o.place(float64(c.shift-c.first))
		return matched, append(overlapNotes(r, count, c.looped), o.note(late)), true
	case c.shift == 0 && c.looped:
		return cut, overlapNotes(r, c.count, true), true
	}
	return r, nil, false
}

// Like aligns a record as an earlier one of the same system was, so that one model suits both.
func Like(ctx context.Context, r, earlier capture.Record, options Options) (capture.Record, error) {
	r, err := prepare(r, options.Conjugate)
	if err != nil {
		return r, err
	}
	f, err := locate(earlier)
	if err != nil {
		return r, err
	}
	if len(r.Schema.Targets) == 1 && f.Share > trackableShare && earlier.Inputs.Cols >= fewestTracked {
		p := newPilot(ctx, earlier, f.Delay, offsets{}, options.Pool)
		respond := func(r capture.Record) simd.Mat { return p.respond(r, taps.Run{Count: r.Inputs.Cols}) }
		if matched, _, ok := follow(r, respond(r), f.Delay, respond); ok {
			return matched, ctx.Err()
		}
	}
	_, err = locate(r)
	return r.Common(), err
}

// Retime returns a signal and a system's response to it without the delay between them, of which the whole part is given.
func Retime(x, y simd.Mat, delay int) (_, _ simd.Mat) {
	x, y = dsp.Align(x, y, delay)
	o := newTracker(y, 0, 0, func(run taps.Run) simd.Mat { return x.ColRange(run.First, run.Count) }).withoutDrift()
	return x, o.correct(y, 0, y.Cols)
}

func (o offsets) note(late float64) string {
	parts := []string{fmt.Sprintf("%.2f samples more delay", late)}
	if o.phase != 0 {
		parts = append(parts, fmt.Sprintf("%.1f degrees more phase", math.Remainder(o.phase, 2*math.Pi)*180/math.Pi))
	}
	parts = append(parts, Drifts(spec.Capture{Carrier: o.carrier, Clock: o.clock})...)
	return "the output was aligned to the model's predictions; it had " + strings.Join(parts, ", ")
}

// Drifts words the offsets that were removed from a capture.
func Drifts(c spec.Capture) (phrases []string) {
	if c.Carrier != 0 {
		phrases = append(phrases, fmt.Sprintf("a carrier offset of %.4g cycles a sample", c.Carrier))
	}
	if c.Clock != 0 {
		phrases = append(phrases, fmt.Sprintf("a clock offset of %.3g ppm", 1e6*c.Clock))
	}
	return phrases
}

func overlapNotes(r capture.Record, used int, looped bool) []string {
	if r.Inputs.Cols == r.Targets.Cols && !looped {
		return nil
	}
	note := fmt.Sprintf("the input has %d samples and the output %d, of which %d are scored", r.Inputs.Cols, r.Targets.Cols, used)
	if looped {
		note += "; the input was played in a loop"
	}
	return []string{note}
}

func matchInverse(ctx context.Context, m *predict.Predictor, r capture.Record, pool *parallel.Pool) (capture.Record, []string, error) {
	inverse := m.Spec.Signal.Inverse
	if r.Targets.Cols <= max(inverse.Delay, -inverse.Delay) {
		return r, nil, fmt.Errorf("%s: the record is no longer than the amplifier's delay", r.Name)
	}
	// A predistorter of real signals, or of version 1, has the fraction of the delay and the DC in its weights.
	current := inverse.Amplifier != nil && r.Targets.Rows == 2
	a := Aligned{Record: r.Common(), Delay: inverse.Delay}
	if a.Inputs.Cols >= 2*capture.FewestSamples {
		var err error
		if a, err = Align(ctx, r, Options{WholeDelay: current, Unfolded: true, Pool: pool}); err != nil {
			return r, nil, err
		}
		// A slow real system's correlation peaks at another lag in each record.
		same := math.Abs(a.Found.Delay-float64(inverse.Delay)) < 1 || r.Targets.Rows == 1 && a.Found.Overlap == 0
		if !current && same {
			a.Delay = inverse.Delay
		}
	}
	notes := overlapNotes(r, a.Targets.Cols, false)
	if drifts := Drifts(a.Found); drifts != nil {
		notes = append(notes, "the output was aligned to the input; it had "+strings.Join(drifts, ", "))
	}
	r = a.Inverted(&spec.Inverse{Gain: inverse.Gain, Delay: a.Delay})
	if current {
		r.Inputs = withoutFaults(r.Targets, r.Inputs, inverse.Amplifier.ReceiverImage != 0)
	}
	if err := r.CheckLevels(m); err != nil {
		return r, nil, err
	}
	if current || a.Found.Carrier != 0 {
		drive, _ := filter.Respond(m, pool, r.Inputs)
		r.Inputs = dsp.Times(r.Inputs, cmplx.Rect(1, cmplx.Phase(dsp.Gain(drive, r.Targets))))
	}
	return r, notes, nil
}

// withoutFaults returns the complex output for an input without its DC, and if asked without its image.
func withoutFaults(x, y simd.Mat, image bool) simd.Mat {
	// Over a short record a signal is not quite orthogonal to its conjugate, so each part is found again once the other is gone.
	const rounds = 3
	errors := func() simd.Mat { return dsp.Minus(y, dsp.Times(x, dsp.Gain(dsp.Centred(x), y))) }
	for round := 0; image && round < rounds; round++ {
		b := dsp.Gain(dsp.Centred(dsp.Conjugate(y)), errors())
		y = dsp.Minus(y, dsp.Times(dsp.Conjugate(y), b))
	}
	mean := network.Mean(errors())
	return dsp.Map(y, func(_ int, z complex128) complex128 { return z - complex(mean[0], mean[1]) })
}
