// Package synth simulates the signals and amplifiers that the examples and the tests model.
package synth

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/dsp/fourier"
)

// Noise returns white Gaussian noise of the given RMS level.
func Noise(random *rand.Rand, length int, level float64) []complex128 {
	noise := make([]complex128, length)
	for n := range noise {
		noise[n] = complex(level/math.Sqrt2*random.NormFloat64(), level/math.Sqrt2*random.NormFloat64())
	}
	return noise
}

// Carriers returns one period of many random subcarriers, as in OFDM, which fill width cycles a sample.
func Carriers(random *rand.Rand, length int, width, level float64) []complex128 {
	transform := fourier.NewCmplxFFT(length)
	spectrum := Noise(random, length, level/math.Sqrt(width*float64(length)))
	for i := range spectrum {
		if math.Abs(transform.Freq(i)) > width/2 {
			spectrum[i] = 0
		}
	}
	return transform.Sequence(nil, spectrum)
}

// Paths has the gain at each delay.
type Paths map[int]complex128

// Filter returns a periodic signal's response, as it would be captured in the middle of a transmission.
func (p Paths) Filter(x []complex128) []complex128 {
	y := make([]complex128, len(x))
	for delay := -len(x); delay < len(x); delay++ {
		for n := 0; n < len(x) && p[delay] != 0; n++ {
			y[n] += p[delay] * x[(n-delay+len(x))%len(x)]
		}
	}
	return y
}

// Saturate is Rapp's model of a solid-state amplifier, whose output never passes 1, with some AM/PM conversion.
func Saturate(x []complex128) []complex128 {
	y := make([]complex128, len(x))
	for n, z := range x {
		power := real(z)*real(z) + imag(z)*imag(z)
		y[n] = z * cmplx.Rect(math.Pow(1+math.Pow(power, 1.5), -1.0/3), 0.4*power/(1+power))
	}
	return y
}

// Add returns the sum of two signals.
func Add(x, y []complex128) []complex128 {
	sum := make([]complex128, len(x))
	for n := range sum {
		sum[n] = x[n] + y[n]
	}
	return sum
}

// Delay is by how many samples Amplify's output follows its input.
const Delay = 17

// Amplify is an amplifier with a small-signal gain of about 10, a matching network on each side, and a cable after it.
func Amplify(x []complex128) []complex128 {
	before := Paths{0: 1, 1: 0.12 - 0.08i, 2: -0.04i}
	after := Paths{Delay: 9, Delay + 1: 0.5 + 0.6i, Delay + 2: -0.25, Delay + 6: 0.06i}
	return after.Filter(Saturate(before.Filter(x)))
}
