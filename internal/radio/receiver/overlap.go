package receiver

import (
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
)

// A cut pairs samples of a capture with samples of its input.
type cut struct {
	// It has count samples of the capture from first on, and of the input from first - shift on.
	first, count, shift int
	// looped says that the input is read round and round.
	looped bool
}

// apply returns the two sides at one length.
func (c cut) apply(r capture.Record) capture.Record {
	r.Targets = r.Targets.ColRange(c.first, c.count)
	if !c.looped {
		r.Inputs = r.Inputs.ColRange(c.first-c.shift, c.count)
		return r
	}
	period, tiled := r.Inputs.Cols, simd.NewMat(r.Inputs.Rows, c.count)
	for done := 0; done < c.count; {
		from := ((c.first-c.shift+done)%period + period) % period
		some := min(period-from, c.count-done)
		tiled.ColRange(done, some).Copy(r.Inputs.ColRange(from, some))
		done += some
	}
	r.Inputs = tiled
	return r
}

// newCut returns all of a capture that its input explains, given where the input is played in a loop.
func newCut(inputs, captured, shift int, before, after bool) cut {
	first, count := overlap(inputs, captured, shift)
	end := first + count
	if before {
		first = 0
	}
	if after {
		end = captured
	}
	return cut{first: first, count: end - first, shift: shift, looped: before || after}
}

// loops reports whether a capture goes on with the input's end before the overlap, and with its start after it.
func (f fix) loops(x, y simd.Mat) (before, after bool) {
	const most, fewest, partOfPeriod = 4096, 128, 16
	if f.mirrored {
		x = dsp.Conjugate(x)
	}
	continues := func(from, at, count int) bool {
		if f.Share == 0 || count < max(fewest, min(most, x.Cols/partOfPeriod)) {
			return false
		}
		// The delay is sought again, since the clocks may have drifted apart.
		link := dsp.FindLink(x.ColRange(from, count), offsets{carrier: f.carrier}.correct(y, at, count))
		return link.Share > f.Share/2 && max(link.Delay, -link.Delay) < count/8
	}
	head, tail := min(most, x.Cols, f.Delay), min(most, x.Cols, y.Cols-x.Cols-f.Delay)
	return continues(x.Cols-head, f.Delay-head, head), continues(0, x.Cols+f.Delay, tail)
}

// fold averages the periods of a looped record, so that no held-out sample has a twin among those fitted.
// It leaves out a period that follows the input much worse than the best, as when the transmitter stopped in it.
func fold(r capture.Record, period int, link capture.Link) (_ capture.Record, periods, used int) {
	const worse = 2
	var parts []capture.Record
	var misses []float64
	for first := 0; r.Inputs.Cols-first >= capture.FewestSamples+max(link.Delay, -link.Delay); first += period {
		part := r.Cut(first, min(period, r.Inputs.Cols-first))
		parts = append(parts, part)
		misses = append(misses, max(1e-12, 1-dsp.Share(dsp.Align(part.Input(link.Input), part.Target(link.Target), link.Delay))))
	}
	if len(parts) < 2 {
		return r.Cut(0, min(period, r.Inputs.Cols)), 1, min(period, r.Inputs.Cols)
	}
	whole := min(len(misses), r.Inputs.Cols/period) // a long delay leaves out the last periods
	least := slices.Min(misses[:whole])
	sum, counts := simd.NewMat(r.Targets.Rows, period), make([]float64, period)
	for i, part := range parts {
		if length := part.Targets.Cols; misses[i] <= worse*least {
			sum.ColRange(0, length).AddScaled(1, part.Targets)
			simd.Affine(counts[:length], counts, 1, 1, 0)
			periods, used = periods+1, used+length
		}
	}
	for p := range sum.Rows {
		for n, count := range counts {
			sum.Set(p, n, sum.At(p, n)/count)
		}
	}
	r.Inputs, r.Targets = parts[0].Inputs, sum
	return r, periods, used
}
