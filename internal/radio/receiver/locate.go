package receiver

import (
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
)

const (
	// probeSamples is the longest stretch by which a capture is located.
	probeSamples = 1 << 14
	// A probe is sought among at most this many samples of the other side.
	mostSearched = 1 << 22
	// A link that explains this share of the power is taken without a wider search.
	plainShare = 0.5
	// A carrier, a conjugate or another delay must multiply the share by this.
	clearly = 1.2
)

// A fix says roughly how a capture follows its input, near one sample of the capture.
type fix struct {
	// Share is of a probe's power, once it is turned back by the carrier, and conjugated if mirrored.
	capture.Link
	near     int
	carrier  float64
	mirrored bool
}

// locate finds the whole delay and the rough carrier of a record, whose sides may differ in length.
func locate(r capture.Record) (fix, error) {
	link, err := r.Common().Link()
	x, y := r.Input(link.Input), r.Target(link.Target)
	if x.Rows != y.Rows || len(r.Schema.Targets) > 1 && (err != nil || x.Cols == y.Cols) {
		return fix{Link: capture.Link{Link: dsp.Link{Delay: link.Delay}}}, err
	}
	var best fix
	if err == nil {
		best = inspect(x, y, link.Delay)
	}
	// A slow real system never has a high share, and a wider search of it would find only chance.
	if err != nil || x.Rows == 2 || x.Cols != y.Cols {
		for reach := 4 * probeSamples; best.Share < plainShare; reach = min(8*reach, mostSearched) {
			if delay, ok := search(x, y, reach); ok {
				if other := inspect(x, y, delay); other.Share > clearly*best.Share {
					best, err = other, nil
				}
			}
			if reach >= min(mostSearched, max(x.Cols, y.Cols)) || best.Share > trackableShare {
				break
			}
		}
	}
	best.Input, best.Target = link.Input, link.Target
	return best, err
}

// overlap returns the samples of a capture that an input of some length explains, at a delay.
func overlap(inputs, captured, delay int) (first, count int) {
	first = max(0, delay)
	return first, max(0, min(captured, inputs+delay)-first)
}

// inspect measures the link at one delay, on the busiest part of the overlap.
func inspect(x, y simd.Mat, delay int) fix {
	first, count := overlap(x.Cols, y.Cols, delay)
	if count < capture.FewestSamples/2 {
		return fix{}
	}
	length := min(count, probeSamples)
	first += dsp.Busiest(y.ColRange(first, count), length)
	x, y = x.ColRange(first-delay, length), y.ColRange(first, length)
	f := fix{near: first + length/2}
	f.Delay, f.Share = delay, dsp.Share(x, y)
	if x.Rows == 1 || clearly*f.Share > 1 {
		return f
	}
	// The order is that of preference, since a signal with one phase is its own conjugate.
	for _, mirrored := range []bool{false, true} {
		if mirrored {
			x = dsp.Conjugate(x)
		}
		if share := dsp.Share(x, y); share > clearly*f.Share {
			f.Share, f.carrier, f.mirrored = share, 0, mirrored
		}
		if carrier, share := dsp.FindCarrier(x, y); share > clearly*f.Share {
			f.Share, f.carrier, f.mirrored = share, carrier, mirrored
		}
	}
	return f
}

// search looks for a probe of the shorter side among the reach samples of the longer one that are nearest to it.
func search(x, y simd.Mat, reach int) (delay int, ok bool) {
	if x.Cols < y.Cols {
		delay, ok = search(y, x, reach)
		return -delay, ok
	}
	length, reach := min(y.Cols, probeSamples), min(x.Cols, reach)
	start := dsp.Busiest(y, length)
	from := max(0, min(start+length/2-reach/2, x.Cols-reach))
	// With the probe in the middle of its padding, every place in the stretch is within the correlation's reach.
	margin := (reach - length) / 2
	probe := dsp.Cut(carrierless(y.ColRange(start, length)), -margin, reach)
	stretch, share := carrierless(x.ColRange(from, reach)), 0.0
	views := []simd.Mat{stretch}
	if x.Rows == 2 {
		views = append(views, dsp.Conjugate(stretch))
	}
	for _, view := range views {
		c := dsp.Correlate(view, probe)
		// Products have heavier tails than the Gaussian sums that Chance is for.
		if peak := c.Peak(); c.Share(peak) > max(share, math.Min(plainShare, 2*c.Chance(reach))) {
			delay, share = peak+start-margin-from, c.Share(peak)
		}
	}
	return delay, share > 0
}

// carrierless returns each complex sample times the conjugate of the one before, in which a carrier offset is only a phase.
func carrierless(x simd.Mat) simd.Mat {
	x = dsp.Centred(x)
	if x.Rows == 1 {
		return x
	}
	var before complex128
	return dsp.Centred(dsp.Map(x, func(_ int, z complex128) complex128 {
		product := z * cmplx.Conj(before)
		before = z
		return product
	}))
}
