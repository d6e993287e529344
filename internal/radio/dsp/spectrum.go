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
	return welch(x, min(longest, x.Cols/fewestWindows))
}

// FineSpectrum is Spectrum with windows so long that next to nothing leaks across a channel's edge.
func FineSpectrum(x simd.Mat) []float64 {
	const longest = 1 << 14
	return welch(x, min(longest, 2*x.Cols/3))
}

// SegmentSpectrum is Spectrum with a window on each whole segment of an even length. It is for a record
// that was joined from such segments, whose joins would leak.
func SegmentSpectrum(x simd.Mat, length int) []float64 {
	transform := fourier.NewCmplxFFT(length)
	return meanSpectrum(x, length, length, func(segment []complex128) []complex128 { return transform.Coefficients(segment, segment) })
}

// welch uses windows of the greatest power of two that is at most a length.
func welch(x simd.Mat, length int) []float64 {
	size := 1 << (bits.Len(uint(max(1, length))) - 1)
	return meanSpectrum(x, size, (size+1)/2, fourier.CoefficientsRadix2)
}

func meanSpectrum(x simd.Mat, size, hop int, transform func([]complex128) []complex128) []float64 {
	window, segment, powers := taper(size), make([]complex128, size), make([]float64, size)
	windows := 0
	for from := 0; from+size <= x.Cols; from += hop {
		for n, weight := range window {
			segment[n] = complex(weight, 0) * at(x, from+n)
		}
		for i, z := range transform(segment) {
			powers[(i+size/2)%size] += Squared(z)
		}
		windows++
	}
	simd.Scale(powers, 1/(float64(windows*size)*simd.Dot(window, window)), powers)
	return powers
}

// Leakage cuts a main channel, centred on 0 and width cycles a sample wide, into equal parts. It returns
// the power in one more part just below it and just above it, in dB relative to the strongest.
func Leakage(spectrum []float64, width float64, parts int) (lower, upper float64) {
	bins := float64(len(spectrum))
	part := func(number int) (power float64) {
		from := bins * (0.5 - width/2 + width*float64(number)/float64(parts))
		to := from + bins*width/float64(parts)
		for i, p := range spectrum {
			power += p * max(0, min(float64(i)+0.5, to)-max(float64(i)-0.5, from))
		}
		return power
	}
	strongest := 0.0
	for number := range parts {
		strongest = max(strongest, part(number))
	}
	return Decibels(part(-1), strongest), Decibels(part(parts), strongest)
}
