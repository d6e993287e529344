package dsp

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A Correlation says how much of one signal follows from another at each delay.
type Correlation struct {
	// Reach is the longest delay, either way, that was measured.
	Reach  int
	shares []float64
	// chance is the mean share that unrelated signals with the same spectra would have.
	chance float64
}

// Correlate compares y[n] with x[n-delay], without their means, for delays of up to half their length.
func Correlate(x, y simd.Mat) Correlation {
	c := Correlation{Reach: x.Cols / 2}
	size := 1 << bits.Len(uint(x.Cols+c.Reach))
	product, other := transform(x, size), transform(y, size)
	for i := range product {
		product[i] = cmplx.Conj(product[i]) * other[i] / complex(float64(size), 0)
		c.chance += Squared(product[i]) * float64(size) / float64(x.Cols)
	}
	product = fourier.SequenceRadix2(product)
	c.shares = make([]float64, 2*c.Reach+1)
	for i := range c.shares {
		c.shares[i] = Squared(product[(i-c.Reach+size)%size])
	}
	return c
}

// transform returns the Fourier transform of x, centred, scaled to an energy of 1 and padded with zeros.
func transform(x simd.Mat, size int) []complex128 {
	samples := make([]complex128, size)
	var mean complex128
	for n := range x.Cols {
		samples[n] = at(x, n) - at(x, 0)
		mean += samples[n] / complex(float64(x.Cols), 0)
	}
	energy := 0.0
	for n := range x.Cols {
		samples[n] -= mean
		energy += Squared(samples[n])
	}
	for n := 0; n < x.Cols && energy > 0; n++ {
		samples[n] *= complex(1/math.Sqrt(energy), 0)
	}
	return fourier.CoefficientsRadix2(samples)
}

// Share returns the share of y's power that x explains at a delay.
func (c Correlation) Share(delay int) float64 {
	if delay < -c.Reach || delay > c.Reach {
		return 0
	}
	return c.shares[delay+c.Reach]
}

// Peak returns the delay with the largest share.
func (c Correlation) Peak() int { return slices.Index(c.shares, slices.Max(c.shares)) - c.Reach }

// Chance returns a share that unrelated signals would very seldom reach at any of count delays.
func (c Correlation) Chance(count int) float64 {
	// Twice the bound for complex Gaussian sums serves for real ones too.
	return 2 * c.chance * (math.Log(float64(count)) + 4)
}

// A Link is the delay at which one signal follows another best, and the share of its power that does.
type Link struct {
	Delay int
	Share float64
}

// FindLink looks for y in x, or else in its conjugate, as with I and Q swapped, or else
// in its power, as after a detector. It returns the zero Link if y is no more like those than chance allows.
func FindLink(x, y simd.Mat) Link {
	// A tone is like any other tone by chance, so a share this large counts whatever the spectra.
	const plain = 0.5
	for _, view := range []func(z complex128) complex128{
		func(z complex128) complex128 { return z },
		cmplx.Conj,
		func(z complex128) complex128 { return complex(Squared(z), 0) },
	} {
		c := Correlate(Map(x, func(_ int, z complex128) complex128 { return view(z) }), y)
		if peak := c.Peak(); c.Share(peak) > min(plain, c.Chance(len(c.shares))) {
			return Link{peak, c.Share(peak)}
		}
	}
	return Link{}
}

// FindCarrier returns the frequency, in cycles a sample, at which y's phase turns away from that of
// complex x, and the share of y's power that x explains once it turns alike.
func FindCarrier(x, y simd.Mat) (frequency, share float64) {
	// Padding puts a bin within an eighth of a turn of any frequency.
	const padding = 4
	x, y = Centred(x), Centred(y)
	if x.SumSquares() == 0 || y.SumSquares() == 0 {
		return 0, 0
	}
	x.Scale(1 / math.Sqrt(x.SumSquares()))
	y.Scale(1 / math.Sqrt(y.SumSquares()))
	product := make([]complex128, padding<<bits.Len(uint(x.Cols-1)))
	for n := range x.Cols {
		product[n] = cmplx.Conj(at(x, n)) * at(y, n)
	}
	for i, z := range fourier.CoefficientsRadix2(product) {
		if Squared(z) > share {
			frequency, share = math.Remainder(float64(i)/float64(len(product)), 1), Squared(z)
		}
	}
	return frequency, share
}

// Busiest returns where the stretch of the given length with the most power starts.
// A capture may begin with silence.
func Busiest(x simd.Mat, length int) (start int) {
	most := 0.0
	for from := 0; from+length <= x.Cols; from += max(1, length/4) {
		// Only a clear gain moves it, so that a steady signal is read from its start.
		if power := Power(x.ColRange(from, length)); power > 1.2*most {
			start, most = from, power
		}
	}
	return start
}
