package capture

import (
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
)

// Inside returns an output without its edges, or all of it if it has nothing else.
func Inside(y simd.Mat, delay int) simd.Mat {
	return y.ColRange(InsideRange(y.Cols, delay))
}

// InsideRange returns the first of the samples that Inside keeps, and how many there are.
func InsideRange(length, delay int) (first, count int) {
	if count := length - 2*EdgeSamples - max(delay, -delay); count > 0 {
		return EdgeSamples + max(delay, 0), count
	}
	return 0, length
}

// NMSE returns the error's power over the targets', in dB.
func NMSE(predictions, targets simd.Mat) float64 {
	return dsp.Decibels(dsp.Minus(predictions, targets).SumSquares(), targets.SumSquares())
}

// Distortion returns the power of what differs in an output from the best multiple of a wanted signal, over that multiple's, in dB.
func Distortion(wanted, output simd.Mat) float64 {
	linear := dsp.Times(wanted, dsp.Gain(wanted, output))
	return NMSE(output, linear)
}
