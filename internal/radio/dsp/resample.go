package dsp

import (
	"math"
	"sync"

	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

const (
	// SincReach is how many samples on each side an interpolated one is made from.
	SincReach = 32
	// The kernel is tabulated at this many fractions of a sample, and is linear between them.
	sincPhases = 512
)

// sincTable has a row of weights for each fraction from 0 to 1. Its Kaiser window keeps
// the error near -100 dB up to 0.45 cycles a sample.
var sincTable = sync.OnceValue(func() simd.Mat {
	const beta = 10
	table := simd.NewMat(sincPhases+1, 2*SincReach)
	for phase := range table.Rows {
		weights := table.Row(phase)
		for k := range weights {
			t := float64(k-SincReach+1) - float64(phase)/sincPhases
			weights[k] = besselI0(beta * math.Sqrt(1-t*t/(SincReach*SincReach)))
			if t != 0 {
				weights[k] *= math.Sin(math.Pi*t) / (math.Pi * t)
			}
		}
		simd.Scale(weights, 1/metric.Sum(weights), weights)
	}
	return table
})

func besselI0(x float64) (sum float64) {
	for k, term := 1.0, 1.0; term > 1e-17*sum; k++ {
		sum += term
		term *= x * x / (4 * k * k)
	}
	return sum
}

// Resample returns the values of a band-limited signal at the places start + n·step, for n below count.
// Samples beyond its ends are made up by linear prediction.
func Resample(x simd.Mat, start, step float64, count int) simd.Mat {
	if step == 1 && start == math.Floor(start) {
		return padded(x, int(start), count).Clone()
	}
	first := int(math.Floor(start)) - SincReach + 1
	x = padded(x, first, int(float64(count)*step)+2*SincReach+2)
	y, table := simd.NewMat(x.Rows, count), sincTable()
	for n := range count {
		whole, fraction := math.Modf(start - math.Floor(start) + float64(n)*step)
		phase, between := math.Modf(fraction * sincPhases)
		below, above := table.Row(int(phase)), table.Row(int(phase)+1)
		for p := range x.Rows {
			near := x.Row(p)[int(whole):]
			y.Set(p, n, (1-between)*simd.Dot(below, near)+between*simd.Dot(above, near))
		}
	}
	return y
}

// padded returns count samples from the first on, some of which may lie outside x.
func padded(x simd.Mat, first, count int) simd.Mat {
	const order, learnt = 24, 4096
	before, after := max(0, -first), max(0, first+count-x.Cols)
	if before == 0 && after == 0 {
		return x.ColRange(first, count)
	}
	from := max(0, min(first, x.Cols-learnt))
	x = x.ColRange(from, min(x.Cols, max(first+count, learnt))-from)
	long := simd.NewMat(x.Rows, before+x.Cols+after)
	long.ColRange(before, x.Cols).Copy(x)
	e := NewExtender(x.ColRange(0, min(x.Cols, learnt)), order)
	e.Peak = Peak(x)
	e.Backwards(long, before)
	e.Forwards(long, after)
	return long.ColRange(before+first-from, count)
}
