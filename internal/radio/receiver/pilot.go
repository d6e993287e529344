package receiver

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/taps"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// refine alternates between fitting a pilot to the corrected capture and tracking the capture against it.
// It returns offsets without drift unless that lets a pilot fit better: a swept tone only seems to drift.
func (a *Aligned) refine(ctx context.Context, o offsets, pool *parallel.Pool) offsets {
	const rounds, better, arrived = 4, 0.98, 0.99
	track := func(o offsets) *tracker {
		p := newPilot(ctx, a.Record, a.Delay, o, pool)
		return newTracker(a.Targets, p.shift+p.least, p.shift+p.greatest, func(run taps.Run) simd.Mat { return p.respond(a.Record, run) })
	}
	if a.Targets.Cols < fewestTracked {
		return o
	}
	var misfit float64
	for range rounds {
		t := track(o)
		if t.span.Count < fewestTracked || ctx.Err() != nil {
			return o
		}
		last, next := o, t.settle(o, t.span)
		if !next.drifts() {
			return offsets{delay: o.delay}
		}
		o, misfit = next, t.misfit(next)
		if misfit > arrived*t.misfit(last) {
			break
		}
	}
	still := offsets{delay: o.delay}
	if t := track(still); t.span.Count >= fewestTracked && !(misfit < better*t.misfit(still)) {
		return still
	}
	return o
}

// A pilot is a quick model of a record with one output, from the inputs of that output's kind.
type pilot struct {
	field  network.Field
	inputs map[int]scaling
	output scaling
	// It reads the inputs shift samples late, so that a long delay costs it no samples, and then at lags from least to greatest.
	shift, least, greatest int
	predict                func(network.Rows, taps.Run) simd.Mat
}

// newPilot fits a pilot to the busiest part of a record, whose output is corrected by some offsets.
func newPilot(ctx context.Context, r capture.Record, delay int, o offsets, pool *parallel.Pool) *pilot {
	const samples, ahead, longestDelay = 1 << 13, 5, 256
	p := &pilot{field: network.Field(r.Targets.Rows), inputs: map[int]scaling{}}
	p.shift = delay - max(0, min(delay, longestDelay, r.Inputs.Cols/8))
	first, count := overlap(r.Inputs.Cols, r.Targets.Cols, p.shift)
	length := min(count, samples)
	first += dsp.Busiest(r.Targets.ColRange(first, count), length)
	for i := range r.Schema.Inputs {
		if x := r.Input(i); x.Rows == int(p.field) {
			p.inputs[i] = newScaling(x.ColRange(first-p.shift, length))
		}
	}
	rows, y := p.rows(r, first, length), o.correct(r.Targets, first, length)
	p.output = newScaling(y)
	p.output.apply(rows.Y, y)
	finder := taps.NewFinder(ctx, pool, rows, delay-p.shift)
	window, _ := finder.Find(ahead)
	p.predict, p.least, p.greatest = finder.Pilot(window), min(0, window.Lags[0]), max(0, window.Lags[len(window.Lags)-1])
	return p
}

// rows returns some samples with no lags and no outputs yet. Inputs outside the record are 0.
func (p *pilot) rows(r capture.Record, first, count int) network.Rows {
	f := p.field
	rows := network.Rows{Field: f, X: simd.NewMat(f.Len(1+len(p.inputs)), count), Y: simd.NewMat(int(f), count)}
	network.SetConstant(f, rows.X)
	for column, i := range slices.Sorted(maps.Keys(p.inputs)) {
		p.inputs[i].apply(f.Planes(rows.X, 1+column, 1), dsp.Cut(r.Input(i), first-p.shift, count))
	}
	return rows
}

// respond predicts a run of any record's output.
func (p *pilot) respond(r capture.Record, run taps.Run) simd.Mat {
	y := simd.NewMat(int(p.field), run.Count)
	for done := 0; done < run.Count; done += dataset.BlockRows {
		count := min(dataset.BlockRows, run.Count-done)
		around := p.rows(r, run.First+done-p.greatest, count+p.greatest-p.least)
		p.output.undo(y.ColRange(done, count), p.predict(around, taps.Run{First: p.greatest, Count: count}))
	}
	return y
}

// A scaling gives a signal an RMS of 1. A complex one keeps its origin, which envelopes are measured from.
type scaling struct{ centre, scale float64 }

func newScaling(x simd.Mat) (s scaling) {
	if x.Rows == 1 {
		s.centre, x = network.Mean(x)[0], dsp.Centred(x)
	}
	s.scale = cmp.Or(math.Sqrt(dsp.Power(x)), 1)
	return s
}

func (s scaling) apply(to, x simd.Mat) {
	for p := range to.Rows {
		simd.Affine(to.Row(p), x.Row(p), -s.centre, 1/s.scale, 0)
	}
}

func (s scaling) undo(to, x simd.Mat) {
	for p := range to.Rows {
		simd.Affine(to.Row(p), x.Row(p), 0, s.scale, s.centre)
	}
}
