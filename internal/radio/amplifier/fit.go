package amplifier

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A Capture is complex samples into an amplifier and out of it, with no delay between them. It has at least FewestSamples.
type Capture struct{ Input, Output simd.Mat }

// FewestSamples is the shortest capture.
const FewestSamples = 2 * capture.FewestSamples

// Options say where an IQ image may arise.
type Options struct {
	TransmitterImage, ReceiverImage bool
	Pool                            *parallel.Pool
}

// A Model is an amplifier as its captures show it.
type Model struct {
	coefficients
	// The coefficients are for an input over inputScale, and give the first capture's output over outputScale.
	inputScale  float64
	outputScale complex128
	// power is that of the first capture's input, at that scale.
	power float64
	// NMSE is the error on held-out samples, in dB.
	NMSE float64
	// Band, unless it is zero, has the frequencies beyond which the captures were cut off.
	Band [2]float64
}

// A span is some samples of one capture.
type span struct{ capture, first, count int }

func (s span) of(signals []simd.Mat) simd.Mat { return signals[s.capture].ColRange(s.first, s.count) }

func lengths(spans []span) (counts []int) {
	for _, s := range spans {
		counts = append(counts, s.count)
	}
	return counts
}

func countSamples(spans []span) (count int) {
	for _, s := range spans {
		count += s.count
	}
	return count
}

func meanSquare(signals []simd.Mat, spans []span) (sum float64) {
	for _, s := range spans {
		sum += s.of(signals).SumSquares()
	}
	return sum / float64(countSamples(spans))
}

type fitter struct {
	pool     *parallel.Pool
	captures []Capture
	// spans are the samples being fitted, and held the others.
	spans, held []span
	prior       prior
	// tryFar says that the next step tries the far taps of the input filter.
	tryFar  bool
	signals parallel.Stock[*signals]
}

// A trial is coefficients and, for each capture, the core's output and the errors.
type trial struct {
	coefficients
	distorted, errors []simd.Mat
	mse               float64
}

// Fit models one amplifier from all its captures. Each may have its own gain, phase and DC.
// Once ctx ends it returns the model so far.
func Fit(ctx context.Context, captures []Capture, options Options) *Model {
	// The output filter reaches this far, enough for a receiver's. It reaches further back only for an echo.
	const reach, partOfCapture = 32, 16
	m, shortest := &Model{}, math.MaxInt
	for _, c := range captures {
		m.inputScale, shortest = max(m.inputScale, dsp.Peak(c.Input)), min(shortest, c.Input.Cols)
	}
	first := captures[0]
	first.Input = dsp.Times(first.Input, complex(1/m.inputScale, 0))
	m.outputScale, m.power = dsp.Gain(first.Input, dsp.Centred(first.Output)), dsp.Power(first.Input)
	first.Output = dsp.Times(first.Output, 1/m.outputScale)

	m.ahead = min(reach, shortest/partOfCapture)
	m.behind = m.ahead
	f, t := fitFirst(ctx, m.coefficients, first, options)
	if echo := furthestEcho(t, shortest/partOfCapture); echo > m.behind {
		m.behind = echo
		f, t = fitFirst(ctx, m.coefficients, first, options)
	}
	// A corrected drive hides the distortion, so later captures join a model that already has it.
	m.coefficients = t.coefficients
	if len(captures) > 1 {
		for _, c := range captures[1:] {
			gain := dsp.Gain(m.Respond(c.Input, f.pool), dsp.Centred(c.Output)) * m.outputScale
			f.add(t.coefficients, Capture{dsp.Times(c.Input, complex(1/m.inputScale, 0)), dsp.Times(c.Output, 1/gain)})
		}
		learnt := f.prior.factor
		f.prior = newPrior(t.coefficients, len(captures), options)
		f.prior.factor = learnt
		t = f.converge(ctx, f.try(ctx, t.with(slices.Concat(t.values, f.prior.mean[len(t.values):])), 0), 1)
	}
	m.NMSE = dsp.Decibels(meanSquare(t.errors, f.held), dsp.Power(t.clean(0, first.Output)))
	f.spans = append(f.spans, f.held...)
	t, _ = f.step(ctx, t, true)
	m.coefficients, m.Band = t.coefficients, t.band()
	return m
}

func fitFirst(ctx context.Context, m coefficients, c Capture, options Options) (*fitter, trial) {
	f := &fitter{pool: options.Pool, prior: newPrior(m, 1, options)}
	f.signals.New = func() *signals { return new(signals) }
	f.add(m, c)
	// The prior can be judged only once the first steps have found the shape.
	const blindSteps = 2
	return f, f.converge(ctx, f.try(ctx, m.with(slices.Clone(f.prior.mean)), 0), blindSteps)
}

// add takes a capture, and holds out a part of it.
func (f *fitter) add(m coefficients, c Capture) {
	const longestSpan, fewestSpans, parts = 256, 12, 6
	// The filters of the envelope need some samples to settle.
	first, end := m.behind+min(longestSpan, c.Input.Cols/fewestSpans), c.Input.Cols-m.ahead-dsp.SlopeReach
	length := min(longestSpan, (end-first)/fewestSpans)
	for i := 0; first < end; i, first = i+1, first+length {
		if s := (span{len(f.captures), first, min(length, end-first)}); i%parts == parts/2 {
			f.held = append(f.held, s)
		} else {
			f.spans = append(f.spans, s)
		}
	}
	f.captures = append(f.captures, c)
}

// converge takes some steps with the prior as it is, and then learns it too until a step gains little.
func (f *fitter) converge(ctx context.Context, t trial, blindSteps int) trial {
	const mostSteps, little = 8, 2e-3
	for i := 0; i < mostSteps && ctx.Err() == nil; i++ {
		var gain float64
		f.tryFar = i == blindSteps && f.prior.factor[farInputGroup] == 0
		t, gain = f.step(ctx, t, i >= blindSteps)
		if i >= blindSteps && gain < little {
			break
		}
	}
	f.tryFar = false
	return t
}

// step takes a Gauss-Newton step, after learning the prior's variances if asked.
// It also returns the share by which the errors and the penalty fell.
func (f *fitter) step(ctx context.Context, t trial, learn bool) (_ trial, gain float64) {
	const halvings = 4
	// The far taps can mimic any flaw of the model by wild gains outside the band, so they must bring the error below this share.
	const worthwhile = 0.98
	e := f.equations(ctx, t)
	if ctx.Err() != nil {
		return t, 0
	}
	s, noise, ok := e.infer(t, &f.prior, learn)
	if far := f.prior; ok && f.tryFar {
		far.factor[farInputGroup] = 1
		if other, less, ok := e.infer(t, &far, learn); ok && less < worthwhile*noise {
			s, noise, f.prior = other, less, far
		}
	}
	cost := func(t trial) float64 {
		return meanSquare(t.errors, f.spans)*float64(e.samples) + noise*f.prior.penalty(t.values)
	}
	for i := 0; ok && i < halvings; i++ {
		if next := f.try(ctx, t.with(s.values), noise); cost(next) < cost(t) {
			return next, 1 - cost(next)/cost(t)
		}
		for k, value := range t.values {
			s.values[k] = (s.values[k] + value) / 2
		}
	}
	return t, 0
}

// infer solves the equations about a trial, after learning the prior's variances if asked. It returns the noise that it assumed.
func (e normalEquations) infer(t trial, p *prior, learn bool) (s solution, noise float64, ok bool) {
	const updates = 8
	noise = max(t.mse, leastNoise)
	s, ok = e.solve(t.values, p, noise)
	for i := 0; ok && learn && i < updates; i++ {
		p.learn(s.values, s.determined())
		noise = max(s.noise, leastNoise)
		s, ok = e.solve(t.values, p, noise)
	}
	return s, noise, ok
}

// leastNoise is 90 dB under the peak, so that the prior still has a say in a simulation without noise.
const leastNoise = 1e-9

// try runs the captures through some coefficients, and then solves for the output filter. The two filters
// trade against each other along a curved valley, out of which a step would climb without that.
func (f *fitter) try(ctx context.Context, m coefficients, noise float64) trial {
	t := trial{coefficients: m}
	t.distorted = parallel.Map(f.pool, len(f.captures), func(c int) simd.Mat {
		s := f.signals.Take()
		defer f.signals.Return(s)
		return m.distort(s, m.modulate(f.captures[c].Input))
	})
	f.measure(&t)
	if noise == 0 {
		noise = max(t.mse, leastNoise)
	}
	if s, ok := f.outputEquations(ctx, t).solve(t.values, &f.prior, noise); ok && ctx.Err() == nil {
		t.values = s.values
		f.measure(&t)
	}
	return t
}

func (f *fitter) measure(t *trial) {
	t.errors = nil
	for c, capture := range f.captures {
		t.errors = append(t.errors, dsp.Minus(t.clean(c, capture.Output), t.outputFilter().Apply(t.distorted[c])))
	}
	t.mse = meanSquare(t.errors, f.spans)
}

// furthestEcho returns the lag up to which the errors still follow the core's output, as after a reflection in a cable.
func furthestEcho(t trial, most int) (lag int) {
	// An echo counts if it is this share of the error, and its neighbours come with it.
	const furthest, matters, neighbours = 256, 0.1, 8
	first, count := t.behind, t.errors[0].Cols-t.behind-t.ahead-dsp.SlopeReach
	c := dsp.Correlate(t.distorted[0].ColRange(first, count), t.errors[0].ColRange(first, count))
	for echo := t.behind; echo <= min(furthest, most); echo++ {
		if c.Share(echo) > max(matters, c.Chance(furthest)) {
			lag = echo + neighbours
		}
	}
	return lag
}
