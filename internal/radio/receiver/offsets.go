// Package receiver undoes what a receiver does to a capture: it starts when it likes, and has its own carrier and clock.
package receiver

import (
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
)

// offsets say where a capture's samples belong, and how far they have turned.
type offsets struct {
	// Sample n of the corrected capture is at delay + n·(1 + clock) in the raw one.
	delay, clock float64
	// Raw sample m has turned by phase + 2π·carrier·m.
	phase, carrier float64
	// The receiver adds these last, so they do not turn. The corrected capture has them too.
	dc, image complex128
}

func (o offsets) drifts() bool { return o.clock != 0 || o.carrier != 0 }

func (o offsets) place(n float64) float64 { return o.delay + n*(1+o.clock) }

// unturn returns the factor that turns corrected sample n back.
func (o offsets) unturn(n int) complex128 {
	return cmplx.Rect(1, -o.phase-2*math.Pi*o.carrier*o.place(float64(n)))
}

// correct returns count samples of the corrected capture, from the first on.
func (o offsets) correct(y simd.Mat, first, count int) simd.Mat {
	if o == (offsets{}) {
		return y.ColRange(first, count)
	}
	y = dsp.Resample(y, o.place(float64(first)), 1+o.clock, count)
	if o.phase == 0 && o.carrier == 0 {
		return y
	}
	return dsp.Map(y, func(n int, z complex128) complex128 {
		z = o.unturn(first+n) * dsp.WithoutImage(z-o.dc, o.image)
		return z + o.image*cmplx.Conj(z) + o.dc
	})
}

// within returns the corrected samples, of those below length, that lie within a sample of a raw capture of that length.
func (o offsets) within(length int) (first, count int) {
	first = max(0, int(math.Floor(-o.delay/(1+o.clock))))
	end := min(length, int(math.Ceil((float64(length)-o.delay)/(1+o.clock))))
	return first, max(0, end-first)
}
