package dsp

import (
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A FIR is a filter with a tap at each lag from First on.
type FIR struct {
	First int
	Taps  []complex128
}

// Last returns the greatest lag.
func (f FIR) Last() int { return f.First + len(f.Taps) - 1 }

// Response returns the gain at a frequency, in cycles a sample.
func (f FIR) Response(frequency float64) (gain complex128) {
	for k, tap := range f.Taps {
		gain += tap * cmplx.Rect(1, -2*math.Pi*frequency*float64(f.First+k))
	}
	return gain
}

// Apply returns the response to x, with zeros before and after it. For a real x it uses the taps' real parts.
func (f FIR) Apply(x simd.Mat) simd.Mat {
	y := simd.NewMat(x.Rows, x.Cols)
	f.Convolve(network.Field(x.Rows), y, Cut(x, -f.Last(), x.Cols+len(f.Taps)-1))
	return y
}

// Convolve sets y to the responses to any number of signals, which start Last samples before it does.
func (f FIR) Convolve(field network.Field, y, x simd.Mat) {
	count := len(f.Taps)
	fromRe, fromIm := simd.NewMat(2, count), simd.NewMat(2, count)
	for k := range count {
		set(fromRe, k, f.Taps[count-1-k])
		set(fromIm, k, 1i*f.Taps[count-1-k])
	}
	// With a stride of 1, each row of a matrix is the one above it a sample later.
	shifts := func(plane int) simd.Mat { return simd.Mat{Data: x.Row(plane), Rows: count, Cols: y.Cols, Stride: 1} }
	for p := 0; p < y.Rows; p += int(field) {
		out := y.RowRange(p, int(field))
		simd.Mul(out, fromRe.RowRange(0, int(field)), shifts(p))
		if field == network.Complex {
			simd.MulAdd(out, fromIm, shifts(p+1))
		}
	}
}

// An Emphasis says how much errors matter: each is multiplied by its sample's weight, and they are then filtered.
type Emphasis struct {
	Weights []float64
	Filter  FIR
}

// Notch returns a causal filter whose gain is about 1 in the band of x, which is not silent, and the given gain outside it.
func Notch(x simd.Mat, order int, outside float64) FIR {
	// It whitens x and a noise floor, which lies that far below the density in the band.
	spectrum := Spectrum(x)
	total := metric.Sum(spectrum)
	density := float64(len(spectrum)) * simd.Dot(spectrum, spectrum) / (total * total)
	f := FIR{Taps: []complex128{1}}
	for _, w := range predictor(x, order, density/(outside*outside-1)) {
		f.Taps = append(f.Taps, -w)
	}
	scale := complex(math.Sqrt(x.SumSquares()/f.Apply(x).SumSquares()), 0)
	for k := range f.Taps {
		f.Taps[k] *= scale
	}
	return f
}

// Cut returns a copy of count samples from the first on, with zeros for those outside x.
func Cut(x simd.Mat, first, count int) simd.Mat {
	part := simd.NewMat(x.Rows, count)
	if from, to := max(first, 0), min(first+count, x.Cols); from < to {
		part.ColRange(from-first, to-from).Copy(x.ColRange(from, to-from))
	}
	return part
}

// SlopeReach is how many samples at each end of a Slope are wrong.
const SlopeReach = 8

// Slope returns the derivative of a band-limited signal, by central differences of order 16.
func Slope(x simd.Mat) simd.Mat {
	f, weight := FIR{First: -SlopeReach, Taps: make([]complex128, 2*SlopeReach+1)}, -1.0
	for k := 1; k <= SlopeReach; k++ {
		weight *= -float64(SlopeReach-k+1) / float64(SlopeReach+k)
		f.Taps[SlopeReach-k] = complex(weight/float64(k), 0)
		f.Taps[SlopeReach+k] = -f.Taps[SlopeReach-k]
	}
	return f.Apply(x)
}
