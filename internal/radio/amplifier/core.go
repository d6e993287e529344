package amplifier

import (
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// The core is the nonlinear part of an amplifier. Its output is a sum of carriers, each times its own polynomial
// in the amplitude of its input u. The carriers come in four sets, in this order:
//
//   - u itself, which gives the AM/AM and AM/PM curves;
//   - the Taylor series of a smooth response in u's first and second differences, for short memory;
//   - u·|u|ᵏ at nearby lags, less that at lag 0, for distortion that has a filter of its own;
//   - u times the change in its envelope across each of a chain of low-pass filters, for long memory.

// A carrier has a polynomial of this many Chebyshev terms, and a family whose weights share a prior.
type carrier struct{ orders, family int }

const (
	// staticOrders can follow the knee of a Doherty amplifier.
	staticOrders = 18
	// The polynomials are of amplitudes up to this multiple of the captured peak, and level beyond it.
	headroom = 1.1
	// The chain on the power has all the stages, and that on the amplitude the first few.
	amplitudeStages = 8
)

var (
	nearLags, nearPowers = []int{-2, -1, 1, 2, 3}, []int{1, 2, 4}
	// stages has the mean delay of each one-pole filter, in samples: short for the bias network, and long for heat.
	stages = []float64{1, 1, 1.5, 2, 3, 4, 6, 10, 20, 50, 150, 500}

	carriers, coreTerms = listCarriers()
)

// listCarriers also counts the products of a carrier and a Chebyshev term.
func listCarriers() (all []carrier, terms int) {
	const nearFamily, furtherFamily, chainFamilies, stagesInFamily = 4, 5, 6, 4
	all = []carrier{{staticOrders, 0}, {9, 1}, {9, 1}, {5, 2}, {5, 2}, {2, 3}, {2, 3}}
	for _, lag := range nearLags {
		family := nearFamily
		if lag < -1 || lag > 2 {
			family = furtherFamily
		}
		all = append(all, slices.Repeat([]carrier{{1, family}}, len(nearPowers))...)
	}
	for stage := range len(stages) + amplitudeStages {
		all = append(all, carrier{3, chainFamilies + stage/stagesInFamily})
	}
	for _, c := range all {
		terms += c.orders
	}
	return all, terms
}

// signals are the core's input, and what is worked out from all of it at once.
type signals struct {
	u         simd.Mat
	amplitude []float64
	// near has u·|u|ᵏ for each of the nearPowers, with nearMargin zeros at each end.
	near simd.Mat
	// changes has, for each stage of each chain, its output less its input.
	changes simd.Mat
}

const nearMargin = 3

// load takes a new input, in the storage of the last.
func (s *signals) load(u simd.Mat) {
	s.u, s.changes = u, s.changes.Reuse(len(stages)+amplitudeStages, u.Cols)
	s.amplitude = slices.Grow(s.amplitude[:0], u.Cols)[:u.Cols]
	simd.SquaredModulus(s.amplitude, u.Row(0), u.Row(1))
	chain(s.changes.RowRange(0, len(stages)), s.amplitude)
	simd.Sqrt(s.amplitude)
	chain(s.changes.RowRange(len(stages), amplitudeStages), s.amplitude)

	s.near = s.near.Reuse(2*len(nearPowers), u.Cols+2*nearMargin)
	s.near.Clear()
	for i, power := range nearPowers {
		term := s.near.View(2*i, nearMargin, 2, u.Cols)
		term.Copy(u)
		for range power {
			network.Weigh(term, s.amplitude)
		}
	}
}

// chain starts each filter at the envelope's mean, as in the middle of a transmission.
func chain(changes simd.Mat, envelope []float64) {
	mean := network.Mean(simd.Dense(1, len(envelope), envelope))[0]
	// Four stages at a time keep their states in registers, and hide each other's latency.
	in := slices.Clone(envelope)
	for k := 0; k < changes.Rows; k += 4 {
		pole := func(i int) float64 { return stages[k+i] / (1 + stages[k+i]) }
		p0, p1, p2, p3 := pole(0), pole(1), pole(2), pole(3)
		c0, c1, c2, c3 := changes.Row(k), changes.Row(k+1), changes.Row(k+2), changes.Row(k+3)
		s0, s1, s2, s3 := mean, mean, mean, mean
		for n, x := range in {
			s0 = x + p0*(s0-x)
			s1 = s0 + p1*(s1-s0)
			s2 = s1 + p2*(s2-s1)
			s3 = s2 + p3*(s3-s2)
			c0[n], c1[n], c2[n], c3[n], in[n] = s0-x, s1-s0, s2-s1, s3-s2, s3
		}
	}
}

// A block is the carriers and the Chebyshev terms of some samples.
type block struct{ carriers, chebyshev simd.Mat }

func (b *block) load(s *signals, first, count int) {
	b.carriers, b.chebyshev = b.carriers.Reuse(2*len(carriers), count), b.chebyshev.Reuse(staticOrders, count)
	s.putCarriers(b.carriers, first)
	ones, t := b.chebyshev.Row(0), b.chebyshev.Row(1)
	for n := range t {
		ones[n], t[n] = 1, chebyshevArgument(s.amplitude[first+n])
	}
	for k := 2; k < staticOrders; k++ {
		row := b.chebyshev.Row(k)
		simd.Times(row, t, b.chebyshev.Row(k-1))
		simd.Scale(row, 2, row)
		simd.Axpy(row, -1, b.chebyshev.Row(k-2))
	}
}

func chebyshevArgument(amplitude float64) float64 { return 2*min(amplitude/headroom, 1) - 1 }

// putCarriers sets the planes of the carriers, from the first sample on.
func (s *signals) putCarriers(to simd.Mat, first int) {
	const tiny, taylor = 1e-24, 7
	re, im := s.u.Row(0), s.u.Row(1)
	for i := range to.Cols {
		n := first + i
		before, after := max(n-1, 0), min(n+1, len(re)-1)
		u := complex(re[n], im[n])
		slope := complex((re[after]-re[before])/2, (im[after]-im[before])/2)
		bend := complex(re[after]+re[before]-2*re[n], im[after]+im[before]-2*im[n])
		// A conjugate needs twice u's phase to turn with u.
		twice := u * u * complex(1/(s.amplitude[n]*s.amplitude[n]+tiny), 0)
		for j, z := range &[taylor]complex128{
			u, slope, twice * cmplx.Conj(slope), bend, twice * cmplx.Conj(bend),
			u * slope * cmplx.Conj(slope), cmplx.Conj(u) * slope * slope,
		} {
			to.Data[2*j*to.Stride+i], to.Data[(2*j+1)*to.Stride+i] = real(z), imag(z)
		}
	}
	plane := 2 * taylor
	for _, lag := range nearLags {
		near := to.RowRange(plane, s.near.Rows)
		near.Copy(s.near.ColRange(nearMargin+first-lag, to.Cols))
		near.AddScaled(-1, s.near.ColRange(nearMargin+first, to.Cols))
		plane += near.Rows
	}
	for k := range s.changes.Rows {
		simd.Times(to.Row(plane+2*k), re[first:], s.changes.Row(k)[first:])
		simd.Times(to.Row(plane+2*k+1), im[first:], s.changes.Row(k)[first:])
	}
}

// putTerms sets the planes of each of the core's terms.
func (b *block) putTerms(to simd.Mat) {
	plane := 0
	for j, c := range carriers {
		for k := range c.orders {
			simd.Times(to.Row(plane), b.carriers.Row(2*j), b.chebyshev.Row(k))
			simd.Times(to.Row(plane+1), b.carriers.Row(2*j+1), b.chebyshev.Row(k))
			plane += 2
		}
	}
}

// respond returns the core's output.
func (s *signals) respond(weights []complex128) simd.Mat {
	const blockSamples = 256
	// The output is the sum over k of Chebyshev term k times a mixture of the carriers, which one product gives for every k.
	mixtures := simd.NewMat(2*staticOrders, 2*len(carriers))
	reached := make([]int, staticOrders)
	for j, c := range carriers {
		for k, weight := range weights[:c.orders] {
			network.Complex.SetEntry(mixtures, k, j, weight)
			reached[k] = 2 * (j + 1)
		}
		weights = weights[c.orders:]
	}
	var b block
	var mixed simd.Mat
	z := simd.NewMat(2, s.u.Cols)
	for first := 0; first < z.Cols; first += blockSamples {
		out := z.ColRange(first, min(blockSamples, z.Cols-first))
		b.load(s, first, out.Cols)
		mixed = mixed.Reuse(2, out.Cols)
		for k, planes := range reached {
			simd.Mul(mixed, mixtures.View(2*k, 0, 2, planes), b.carriers.RowRange(0, planes))
			network.Weigh(mixed, b.chebyshev.Row(k))
			out.AddScaled(1, mixed)
		}
	}
	return z
}
