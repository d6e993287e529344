// Package dsp is the signal processing around a fit: delays, linear prediction and spectra.
//
// A signal is one plane of real samples, or two of their real and imaginary parts.
package dsp

import (
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

func at(x simd.Mat, n int) complex128 { return network.Field(x.Rows).Sample(x, 0, n) }

func set(x simd.Mat, n int, z complex128) { network.Field(x.Rows).SetSample(x, 0, n, z) }

// Squared returns |z|².
func Squared(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// Map returns the signal whose sample n is a function of x's. A real one keeps the real part.
func Map(x simd.Mat, f func(n int, z complex128) complex128) simd.Mat {
	y := simd.NewMat(2, x.Cols)
	y.RowRange(0, x.Rows).Copy(x)
	re, im := y.Row(0), y.Row(1)
	for n := range re {
		z := f(n, complex(re[n], im[n]))
		re[n], im[n] = real(z), imag(z)
	}
	return y.RowRange(0, x.Rows)
}

// Times returns a multiple of a signal.
func Times(x simd.Mat, by complex128) simd.Mat {
	return Map(x, func(_ int, z complex128) complex128 { return by * z })
}

// Conjugate returns the conjugate of a signal.
func Conjugate(x simd.Mat) simd.Mat {
	return Map(x, func(_ int, z complex128) complex128 { return cmplx.Conj(z) })
}

// Minus returns the difference of two signals.
func Minus(x, y simd.Mat) simd.Mat {
	difference := x.Clone()
	difference.AddScaled(-1, y)
	return difference
}

// Centred returns any number of signals without their means.
func Centred(x simd.Mat) simd.Mat {
	y := simd.NewMat(x.Rows, x.Cols)
	for p, mean := range network.Mean(x) {
		simd.Affine(y.Row(p), x.Row(p), -mean, 1, 0)
	}
	return y
}

// Gain returns the multiple of x that is nearest to y, or 0 if x is silent.
func Gain(x, y simd.Mat) complex128 {
	energy := x.SumSquares()
	if energy == 0 {
		return 0
	}
	return Inner(x, y) / complex(energy, 0)
}

// Share returns the share of y's power that a multiple of x explains, without their means.
func Share(x, y simd.Mat) float64 {
	x, y = Centred(x), Centred(y)
	energy := y.SumSquares()
	if energy == 0 {
		return 0
	}
	return Squared(Gain(x, y)) * x.SumSquares() / energy
}

// Power returns the mean of |x|², summed over any number of signals.
func Power(x simd.Mat) float64 { return x.SumSquares() / float64(x.Cols) }

// Peak returns the largest modulus.
func Peak(x simd.Mat) float64 {
	if x.Cols == 0 {
		return 0
	}
	return math.Sqrt(Squared(at(x, PeakPlace(x))))
}

// PeakPlace returns the first sample of the largest modulus.
func PeakPlace(x simd.Mat) (place int) {
	peak := 0.0
	for n := range x.Cols {
		if power := Squared(at(x, n)); power > peak {
			place, peak = n, power
		}
	}
	return place
}

// Decibels returns the ratio of two powers in dB, within ±400 so that it is finite.
func Decibels(power, reference float64) float64 {
	const widest = 400
	if power == reference {
		return 0
	}
	return max(-widest, min(widest, 10*math.Log10(power/reference)))
}

// Limit scales down the samples whose modulus is above a limit, unless that is 0, and counts them.
func Limit(x simd.Mat, limit float64) (count int) {
	for n := 0; n < x.Cols && limit > 0; n++ {
		if z := at(x, n); Squared(z) > limit*limit {
			scale := limit / math.Hypot(real(z), imag(z))
			set(x, n, complex(scale*real(z), scale*imag(z)))
			count++
		}
	}
	return count
}

// AddImage replaces complex x with x + image·conj(x).
func AddImage(x simd.Mat, image complex128) {
	if image == 0 {
		return
	}
	a, b, re, im := real(image), imag(image), x.Row(0), x.Row(1)
	for n := range re {
		re[n], im[n] = (1+a)*re[n]+b*im[n], b*re[n]+(1-a)*im[n]
	}
}

// WithoutImage returns the number that adding an image would turn into z.
func WithoutImage(z, image complex128) complex128 {
	return (z - image*cmplx.Conj(z)) * complex(1/(1-Squared(image)), 0)
}

// Inner returns the sum of conj(x)·y, for signals with the same number of planes.
func Inner(x, y simd.Mat) complex128 {
	dots := simd.NewMat(x.Rows, y.Rows)
	simd.MulAddT(dots, x, y)
	return network.Field(x.Rows).Inner(dots, 0, 0)
}

// Align returns the parts of x and y in which y[n] goes with x[n-delay].
func Align(x, y simd.Mat, delay int) (simd.Mat, simd.Mat) {
	delay = max(-x.Cols, min(x.Cols, delay))
	count := x.Cols - max(delay, -delay)
	return x.ColRange(max(0, -delay), count), y.ColRange(max(0, delay), count)
}

// taper returns a Hann window with no zeros at its ends.
func taper(length int) []float64 {
	window := make([]float64, length)
	for n := range window {
		window[n] = 0.5 - 0.5*math.Cos(2*math.Pi*(float64(n)+0.5)/float64(length))
	}
	return window
}
