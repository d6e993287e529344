package amplifier

import (
	"context"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A direction is how the output changes with the real or the imaginary part of a coefficient: a multiple of a column.
type direction struct {
	column int
	times  complex128
}

// normalEquations are a least-squares problem in some of the coefficients, linear about their present values.
type normalEquations struct {
	// They are for the coefficients from first on, which have two directions each.
	first      int
	directions []direction
	// dots has the dot products of the columns' planes. The last column is the error.
	dots    simd.Mat
	samples int
}

// analytic lists the directions of count coefficients that each multiply a column.
func analytic(column, count int) (directions []direction) {
	for i := range count {
		directions = append(directions, direction{column + i, 1}, direction{column + i, 1i})
	}
	return directions
}

// putShifts sets a column for each of the output filter's taps.
func (m coefficients) putShifts(planes, z simd.Mat, first int) {
	for k := range m.ahead + 1 + m.behind {
		planes.RowRange(2*k, 2).Copy(z.ColRange(first+m.ahead-k, planes.Cols))
	}
}

// outputEquations returns the equations in the output filter alone.
func (f *fitter) outputEquations(ctx context.Context, t trial) normalEquations {
	taps := t.ahead + 1 + t.behind
	fill := func(planes simd.Mat, i int) {
		s := f.spans[i]
		t.putShifts(planes, t.distorted[s.capture], s.first)
		planes.RowRange(2*taps, 2).Copy(s.of(t.errors))
	}
	dots := dsp.SumDots(ctx, f.pool, 2*(taps+1), lengths(f.spans), func() func(simd.Mat, int) { return fill })
	return normalEquations{first: t.outputTaps(), directions: analytic(0, taps), dots: dots, samples: countSamples(f.spans)}
}

// equations returns the equations in all the coefficients.
func (f *fitter) equations(ctx context.Context, t trial) normalEquations {
	// The coefficients before the core have a column for each part. Every later one has one column.
	const early = 2 * coreWeights
	e := normalEquations{samples: countSamples(f.spans)}
	for column := range early {
		e.directions = append(e.directions, direction{column, 1})
	}
	e.directions = append(e.directions, analytic(early, len(t.values)-coreWeights)...)
	for c := range f.captures {
		e.directions[2*(t.receivers()+perCapture*c+receiverDelay)+1].times = 0
	}
	columns := len(t.values) + coreWeights + 1
	for c, capture := range f.captures {
		dots := f.captureDots(ctx, t, c, capture, columns)
		if c > 0 {
			dots.AddScaled(1, e.dots)
		}
		e.dots = dots
	}
	return e
}

func (f *fitter) captureDots(ctx context.Context, t trial, c int, capture Capture, columns int) simd.Mat {
	const early = 2 * coreWeights
	var s signals
	z, filter := t.distort(&s, t.modulate(capture.Input)), t.outputFilter()
	slopes := f.earlySlopes(t, capture.Input, z)
	output := filter.Apply(z)
	ones := dsp.Map(output, func(int, complex128) complex128 { return 1 })
	receiver := [perCapture]simd.Mat{output, dsp.Times(dsp.Slope(output), -1), dsp.Conjugate(output), ones}
	spans := slices.DeleteFunc(slices.Clone(f.spans), func(s span) bool { return s.capture != c })
	return dsp.SumDots(ctx, f.pool, 2*columns, lengths(spans), func() func(simd.Mat, int) {
		var b block
		var terms simd.Mat
		return func(planes simd.Mat, i int) {
			part := spans[i]
			first, count := part.first-t.behind, part.count+t.behind+t.ahead
			terms = terms.Reuse(2*(early+coreTerms), count)
			for i, slope := range slopes {
				terms.RowRange(2*i, 2).Copy(slope.ColRange(first, count))
			}
			b.load(&s, first, count)
			b.putTerms(terms.RowRange(2*early, 2*coreTerms))
			filter.Convolve(network.Complex, planes.RowRange(0, terms.Rows), terms)
			t.putShifts(planes.RowRange(terms.Rows, 2*len(filter.Taps)), z, part.first)
			rest := planes.RowRange(terms.Rows+2*len(filter.Taps), 2*perCapture*len(f.captures))
			rest.Clear()
			for i, column := range receiver {
				rest.RowRange(2*(perCapture*c+i), 2).Copy(column.ColRange(part.first, part.count))
			}
			planes.RowRange(planes.Rows-2, 2).Copy(part.of(t.errors))
		}
	})
}

// earlySlopes returns how the core's output z changes with each part of each coefficient before the core, by finite differences.
func (f *fitter) earlySlopes(t trial, x, z simd.Mat) []simd.Mat {
	const h = 1e-6
	return parallel.Map(f.pool, 2*coreWeights, func(i int) simd.Mat {
		if f.prior.deviation(i/2) == 0 && !f.tryFar {
			return simd.NewMat(2, z.Cols)
		}
		s := f.signals.Take()
		defer f.signals.Return(s)
		moved := t.with(slices.Clone(t.values))
		moved.values[i/2] += [2]complex128{h, h * 1i}[i%2]
		slope := moved.distort(s, moved.modulate(x))
		slope.AddScaled(-1, z)
		slope.Scale(1 / h)
		return slope
	})
}

func (e normalEquations) inner(a, b direction) float64 {
	return real(cmplx.Conj(a.times) * b.times * network.Complex.Inner(e.dots, a.column, b.column))
}

// A solution is the most probable coefficients under some equations.
type solution struct {
	values []complex128
	// noise is the mean squared error that they are expected to leave.
	noise float64
	// The unknowns are in deviations of the prior, so that this factor is well conditioned.
	factor simd.Mat
}

// solve reports false if the equations are not finite.
func (e normalEquations) solve(values []complex128, p *prior, noise float64) (solution, bool) {
	n, errors := len(e.directions), direction{e.dots.Rows/2 - 1, 1}
	scales, from, step := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range scales {
		k := e.first + i/2
		scales[i] = p.deviation(k)
		if scales[i] > 0 {
			distance := values[k] - p.mean[k]
			from[i] = [2]float64{real(distance), imag(distance)}[i%2] / scales[i]
		}
	}
	s, pull := solution{values: slices.Clone(values), factor: simd.NewMat(n, n)}, make([]float64, n)
	for i, a := range e.directions {
		for j := i; j < n; j++ {
			s.factor.Set(i, j, scales[i]*scales[j]*e.inner(a, e.directions[j])/noise)
		}
		s.factor.Add(i, i, 1)
		pull[i] = scales[i] * e.inner(a, errors) / noise
		step[i] = pull[i] - from[i]
	}
	if !linalg.Cholesky(s.factor) {
		return s, false
	}
	linalg.SolveCholesky(s.factor, step)
	squares := e.inner(errors, errors)
	for i, move := range step {
		s.values[e.first+i/2] += complex(scales[i]*move, 0) * [2]complex128{1, 1i}[i%2]
		squares -= noise * move * (pull[i] + from[i] + move)
	}
	s.noise = squares / float64(e.samples)
	return s, network.Finite(step...)
}

// determined returns the share of each coefficient that the data has decided, and not the prior.
func (s solution) determined() []float64 {
	shares := make([]float64, s.factor.Rows/2)
	for i, variance := range linalg.InverseDiagonal(s.factor, new(simd.Mat)) {
		shares[i/2] += (1 - variance) / 2
	}
	return shares
}
