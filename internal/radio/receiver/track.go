package receiver

import (
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/taps"
)

const (
	// Offsets are measured on this many blocks of at most blockSamples, however long the record.
	// Their error is then 40 dB below that of the reference.
	blockCount, blockSamples = 32, 256
	// A shorter span than this cannot tell a drift from chance.
	fewestTracked = 512
	// A drift must be this many standard errors from 0.
	significant = 6
)

// The unknowns of a step. A complex one takes two places, and a real signal has only those before byPhase.
const (
	byDelay = iota
	byClock
	byGain
	byConstant
	_
	byPhase
	byCarrier
	byConjugate
	_
	byDC
	_
	byImage
	_
	unknowns
)

// A tracker moves offsets until a corrected capture is nearest a multiple of a reference, by Gauss-Newton steps.
type tracker struct {
	y simd.Mat
	// reference returns what a run of the corrected capture should be. It may be asked for any part of the span.
	reference func(taps.Run) simd.Mat
	span      taps.Run
	// exact says that the reference has the right phase, DC and image, as a model's predictions do.
	exact bool
}

// newTracker returns a tracker whose reference is made from inputs at the given least and greatest lags.
func newTracker(y simd.Mat, least, greatest int, reference func(taps.Run) simd.Mat) *tracker {
	first, count := taps.Window{Lags: []int{least, greatest}}.Inside(y.Cols)
	margin := min(capture.EdgeSamples, count/8)
	return &tracker{y: y, reference: reference, span: taps.Run{First: first + margin, Count: count - 2*margin}}
}

// A stretch is blocks of the reference, and of its derivative, side by side.
type stretch struct {
	starts         []int
	length, centre int
	values, slopes simd.Mat
}

func (t *tracker) stretch(span taps.Run) stretch {
	const margin = dsp.SlopeReach
	share := (span.Count - 2*margin) / blockCount
	s := stretch{length: min(blockSamples, share), centre: span.First + span.Count/2}
	s.values, s.slopes = simd.NewMat(t.y.Rows, blockCount*s.length), simd.NewMat(t.y.Rows, blockCount*s.length)
	for b := range blockCount {
		// At even steps, a DC that turns once in each would look still.
		_, jitter := math.Modf(float64(b*b) * math.Phi)
		start := span.First + margin + b*share + int(jitter*float64(share-s.length))
		values := t.reference(taps.Run{First: start - margin, Count: s.length + 2*margin})
		s.block(s.values, b).Copy(values.ColRange(margin, s.length))
		s.block(s.slopes, b).Copy(dsp.Slope(values).ColRange(margin, s.length))
		s.starts = append(s.starts, start)
	}
	return s
}

func (s stretch) block(x simd.Mat, b int) simd.Mat { return x.ColRange(b*s.length, s.length) }

func (s stretch) corrected(y simd.Mat, o offsets) simd.Mat {
	z := simd.NewMat(s.values.Rows, s.values.Cols)
	for b, start := range s.starts {
		s.block(z, b).Copy(o.correct(y, start, s.length))
	}
	return z
}

// acquire settles offsets that hold near one sample on ever longer spans, so that no step has far to go.
func (t *tracker) acquire(o offsets, near int) offsets {
	const shortest, growth = 4096, 4
	if t.span.Count < fewestTracked {
		return t.withoutDrift()
	}
	for count := shortest; count < t.span.Count; count *= growth {
		first := max(t.span.First, min(near-count/2, t.span.First+t.span.Count-count))
		o = t.settle(o, taps.Run{First: first, Count: count})
	}
	return t.settle(o, t.span)
}

// withoutDrift returns the best offsets that have only a delay and a phase.
func (t *tracker) withoutDrift() offsets { return t.retime(offsets{}) }

// retime changes only the delay and the phase.
func (t *tracker) retime(o offsets) offsets {
	held := [unknowns]bool{byClock: true, byCarrier: true}
	for i := byDC; i < unknowns && !t.exact; i++ {
		held[i] = true
	}
	if t.span.Count >= blockCount+2*dsp.SlopeReach {
		o, _ = t.descend(o, t.stretch(t.span), held)
	}
	return o
}

// settle returns the best offsets for a span, with no drift that could be chance.
func (t *tracker) settle(o offsets, span taps.Run) offsets {
	s := t.stretch(span)
	var held [unknowns]bool
	o, spread := t.descend(o, s, held)
	held[byClock] = !(math.Abs(o.clock) > significant*spread[byClock])
	held[byCarrier] = !(math.Abs(o.carrier) > significant*spread[byCarrier])
	if !held[byClock] && !held[byCarrier] {
		return o
	}
	if held[byCarrier] && !t.exact {
		o.dc, o.image = 0, 0
	}
	var back [unknowns]float64
	if held[byClock] {
		back[byClock] = -o.clock
	}
	if held[byCarrier] {
		back[byCarrier] = -o.carrier
	}
	o, _ = t.descend(t.move(o, s, back), s, held)
	return o
}

// descend also returns the standard error of each unknown.
func (t *tracker) descend(o offsets, s stretch, held [unknowns]bool) (_ offsets, spread [unknowns]float64) {
	const steps = 8
	for range steps {
		z := s.corrected(t.y, o)
		gain := dsp.Gain(dsp.Centred(s.values), z)
		if t.exact && z.Rows == 2 {
			o.phase += cmplx.Phase(gain)
			z, gain = s.corrected(t.y, o), complex(cmplx.Abs(gain), 0)
		}
		step, ok := t.solve(s.design(o, z, gain), held)
		if !ok || !t.plausible(t.move(o, s, step.values), o, s) {
			return o, unknownSpread()
		}
		o, spread = t.move(o, s, step.values), step.spread
		if step.arrived {
			break
		}
	}
	return o, spread
}

func unknownSpread() (spread [unknowns]float64) {
	for i := range spread {
		spread[i] = math.Inf(1)
	}
	return spread
}

// plausible rejects a step that no receiver calls for, as when the reference is not what was captured.
func (t *tracker) plausible(next, o offsets, s stretch) bool {
	const mostClock, mostImage = 2e-3, 0.5
	moved := next.place(float64(s.centre)) - o.place(float64(s.centre))
	return math.Abs(next.clock) < mostClock && math.Abs(moved) < dsp.SincReach && cmplx.Abs(next.image) < mostImage
}

// move takes a step. Its drifts pivot on the centre of the stretch.
func (t *tracker) move(o offsets, s stretch, step [unknowns]float64) offsets {
	o.clock += step[byClock]
	o.delay += step[byDelay] - step[byClock]*float64(s.centre)
	o.carrier += step[byCarrier]
	if t.exact {
		o.phase += step[byPhase] - 2*math.Pi*step[byCarrier]*o.place(float64(s.centre))
	}
	o.dc += complex(step[byDC], step[byDC+1])
	o.image += complex(step[byImage], step[byImage+1])
	return o
}

// design returns, for each block, a row for what each unknown would explain, and a last one for the error.
// The planes of a block lie end to end.
func (s stretch) design(o offsets, z simd.Mat, gain complex128) []simd.Mat {
	f, blocks := network.Field(z.Rows), make([]simd.Mat, len(s.starts))
	for b, start := range s.starts {
		blocks[b] = simd.NewMat(unknowns+1, z.Rows*s.length)
		for n := range s.length {
			i, time := b*s.length+n, complex(float64(start+n-s.centre), 0)
			value, slope, back := gain*f.Sample(s.values, 0, i), gain*f.Sample(s.slopes, 0, i), o.unturn(start+n)
			dc, image := back-1, (back*back-1)*cmplx.Conj(value)
			for row, entry := range [unknowns + 1]complex128{
				-slope, -time * slope, value, 1, 1i, 1i * value, 2i * math.Pi * time * value,
				cmplx.Conj(value), 1i * cmplx.Conj(value), dc, 1i * dc, image, 1i * image, f.Sample(z, 0, i) - value,
			} {
				blocks[b].Set(row, n, real(entry))
				if f == network.Complex {
					blocks[b].Set(row, s.length+n, imag(entry))
				}
			}
		}
	}
	return blocks
}

// A step is the least-squares change in each unknown, and its standard error.
type step struct {
	values, spread [unknowns]float64
	arrived        bool
}

func (t *tracker) solve(blocks []simd.Mat, held [unknowns]bool) (s step, ok bool) {
	normal := simd.NewMat(unknowns+1, unknowns+1)
	for _, block := range blocks {
		simd.GramAdd(normal, block)
	}
	normal.Mirror()
	copy(s.values[:], normal.Row(unknowns))
	power, sums := normal.At(byGain, byGain), normal.Clone()
	t.damp(normal, held)
	factor := normal.View(0, 0, unknowns, unknowns)
	if !linalg.Cholesky(factor) {
		return s, false
	}
	linalg.SolveCholesky(factor, s.values[:])
	// Errors are correlated in time, so the spread comes from how far the blocks disagree: the sandwich estimator.
	left := 0.0
	for _, block := range blocks {
		errors := block.Row(unknowns)
		for i, value := range s.values {
			simd.Axpy(errors, -value, block.Row(i))
		}
		left += simd.Dot(errors, errors)
		var pull [unknowns]float64
		for i := range pull {
			pull[i] = simd.Dot(block.Row(i), errors)
		}
		linalg.SolveCholesky(factor, pull[:])
		for i := range pull {
			s.spread[i] = math.Hypot(s.spread[i], pull[i])
		}
	}
	// An error below this share of the power may be the interpolator's.
	const rounding, little = 1e-12, 1e-3
	moved := 0.0
	for _, i := range []int{byDelay, byClock, byCarrier, byDC, byDC + 1, byImage, byImage + 1} {
		moved += s.values[i] * s.values[i] * sums.At(i, i)
		s.spread[i] += math.Sqrt(rounding * power / sums.At(i, i))
		if held[i] || t.y.Rows == 1 && i >= byPhase {
			s.values[i] = 0
		}
	}
	s.arrived = moved < little*left+rounding*power
	return s, network.Finite(s.values[:]...)
}

// damp adds to the diagonal of the normal equations. While the carrier hardly turns, the
// receiver's DC and image look like the reference's, and the damping says which gives way.
func (t *tracker) damp(normal simd.Mat, held [unknowns]bool) {
	const slight, firm, rigid = 1e-12, 1e-3, 1e30
	samples, power := normal.At(byConstant, byConstant), normal.At(byGain, byGain)
	// A fault is expected to be about 30 dB down, and the errors say how firmly to hold to that.
	weak := 1e3*normal.At(unknowns, unknowns)/(samples*power) + slight
	for i := range unknowns {
		damping := slight * normal.At(i, i)
		switch {
		case normal.At(i, i) == 0:
			damping = 1
		case held[i], t.y.Rows == 1 && i >= byPhase:
			damping = rigid * normal.At(i, i)
		case i >= byImage:
			damping = weak * power
		case i >= byDC:
			damping = weak * samples
		case i >= byConjugate, t.exact && t.y.Rows == 2 && (i == byConstant || i == byConstant+1):
			// A signal with one phase is its own conjugate, so that one is always damped.
			damping = firm * normal.At(i, i)
		}
		normal.Add(i, i, damping)
	}
}

// misfit returns the mean squared error that the best multiple of the reference leaves in the corrected capture, without their means.
func (t *tracker) misfit(o offsets) float64 {
	s := t.stretch(t.span)
	z, values := dsp.Centred(s.corrected(t.y, o)), dsp.Centred(s.values)
	return dsp.Power(dsp.Minus(z, dsp.Times(values, dsp.Gain(values, z))))
}
