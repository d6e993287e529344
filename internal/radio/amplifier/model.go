// Package amplifier models an IQ amplifier well enough to correct its drive.
//
// A capture shows the response to one band-limited signal, and a predistorter drives the amplifier outside that band.
// So the model has the parts of the real thing: a modulator, a short filter, a nonlinear core, a long filter, and a receiver.
// The long filter takes up cables and the receiver's own filter. Distortion and its correction pass through that alike,
// so its response outside the signal's band has no effect on the drive.
package amplifier

import (
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
)

// The input filter has the lags from -inputAhead to inputBehind.
const inputAhead, inputBehind = 3, 10

// The coefficients are one vector, in sections that start at these places.
const (
	transmitterImage = iota
	transmitterLeak
	// The input filter's middle tap is left out. It is whatever makes the gain at the carrier 1.
	inputTaps
	coreWeights = inputTaps + inputAhead + inputBehind
)

// After the core's weights come the output filter's taps, and then these for each capture.
const (
	receiverGain = iota
	receiverDelay
	receiverImage
	receiverDC
	perCapture
)

// coefficients are a model for an input whose peak is 1 and an output of the same size.
type coefficients struct {
	values []complex128
	// The output filter has the lags from -ahead to behind.
	ahead, behind int
}

func (m coefficients) with(values []complex128) coefficients {
	m.values = values
	return m
}

func (m coefficients) outputTaps() int { return coreWeights + coreTerms }

func (m coefficients) receivers() int { return m.outputTaps() + m.ahead + 1 + m.behind }

func (m coefficients) receiver(capture int) []complex128 {
	return m.values[m.receivers()+perCapture*capture:][:perCapture]
}

func (m coefficients) inputFilter() dsp.FIR {
	taps, middle := m.values[inputTaps:coreWeights], complex(1, 0)
	for _, tap := range taps {
		middle -= tap
	}
	return dsp.FIR{First: -inputAhead, Taps: slices.Insert(slices.Clone(taps), inputAhead, middle)}
}

func (m coefficients) outputFilter() dsp.FIR {
	return dsp.FIR{First: -m.ahead, Taps: m.values[m.outputTaps():m.receivers()]}
}

func (m coefficients) modulate(x simd.Mat) simd.Mat {
	image, leak := m.values[transmitterImage], m.values[transmitterLeak]
	return dsp.Map(x, func(_ int, z complex128) complex128 { return z + image*cmplx.Conj(z) + leak })
}

// distort returns the core's output for a modulated signal, and leaves its input in s.
func (m coefficients) distort(s *signals, modulated simd.Mat) simd.Mat {
	return m.core(s, m.inputFilter().Apply(modulated))
}

func (m coefficients) core(s *signals, u simd.Mat) simd.Mat {
	s.load(u)
	return s.respond(m.values[coreWeights:m.outputTaps()])
}

// clean returns a capture without its receiver's faults, at the gain and the delay of the first.
func (m coefficients) clean(capture int, y simd.Mat) simd.Mat {
	r := m.receiver(capture)
	y = dsp.Map(y, func(_ int, z complex128) complex128 {
		z -= r[receiverDC]
		return (1-r[receiverGain])*z - r[receiverImage]*cmplx.Conj(z)
	})
	if delay := real(r[receiverDelay]); delay != 0 {
		y.AddScaled(delay, dsp.Slope(y))
	}
	return y
}
