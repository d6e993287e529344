package dsp

import (
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Spectrum returns how the power of x, which must have samples, is spread over frequency,
// by Welch's method with half-overlapping Hann windows. Of n bins, bin i is centred on i/n - 1/2 cycles a sample.
func Spectrum(x simd.Mat) []float64 {
	const longest, fewestWindows = 2048, 4
	size := min(longest, 1<<(bits.Len(uint(max(1, x.Cols/fewestWindows)))-1))
	window, segment, powers := taper(size), make([]complex128, size), make([]float64, size)
	windows := 0
	for from := 0; from+size <= x.Cols; from += (size + 1) / 2 {
		for n, weight := range window {
			segment[n] = complex(weight, 0) * at(x, from+n)
		}
		for i, z := range fourier.CoefficientsRadix2(segment) {
			powers[(i+size/2)%size] += Squared(z)
		}
		windows++
	}
	simd.Scale(powers, 1/(float64(windows*size)*simd.Dot(window, window)), powers)
	return powers
}

// Leakage returns the power in the channels just below and just above the main one, in dB
// relative to it. The main one is centred on 0, and each is width cycles a sample wide, at most a third.
func Leakage(spectrum []float64, width float64) (lower, upper float64) {
	bins := float64(len(spectrum))
	channel := func(centre float64) (power float64) {
		for i, p := range spectrum {
			offset := float64(i) - bins/2 - centre*bins
			power += p * max(0, min(offset+0.5, width*bins/2)-max(offset-0.5, -width*bins/2))
		}
		return power
	}
	return Decibels(channel(-width), channel(0)), Decibels(channel(width), channel(0))
}
