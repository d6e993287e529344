package dsp

import (
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// An Extender continues a signal past its ends by linear prediction. The taps of
// a band-limited signal are nearly collinear, so a filter that is right for it
// can ring wildly at the step up from a history of zeros.
type Extender struct {
	// Weights[k] multiplies the sample k+1 steps back.
	Weights [][2]float64
	// Peak limits the samples that are made up, unless it is 0.
	Peak float64
}

// NewExtender fits a stable predictor to x.
func NewExtender(x simd.Mat, order int) Extender {
	// As if there were this much white noise, which bounds the gain where x has no power.
	const floor = 1e-8
	e := Extender{Peak: Peak(x)}
	if e.Peak == 0 {
		return e
	}
	for _, w := range predictor(x, order, floor) {
		e.Weights = append(e.Weights, [2]float64{real(w), imag(w)})
	}
	return e
}

// predictor returns the weights of the samples 1 to order steps back, by the Levinson-Durbin
// recursion, for x with white noise that has the given share of its power.
func predictor(x simd.Mat, order int, floor float64) (weights []complex128) {
	tapered := x.Clone()
	tapered.Scale(1 / Peak(x))
	network.Weigh(tapered, taper(x.Cols))
	correlation := make([]complex128, 1+min(order, x.Cols-1))
	for lag := range correlation {
		correlation[lag] = Inner(Align(tapered, tapered, lag))
	}
	unexplained := real(correlation[0]) * (1 + floor)
	for m := 1; m < len(correlation) && unexplained > 0; m++ {
		reflection := correlation[m]
		for k, w := range weights {
			reflection -= w * correlation[m-1-k]
		}
		reflection /= complex(unexplained, 0)
		for k, w := range slices.Clone(weights) {
			weights[m-2-k] -= reflection * cmplx.Conj(w)
		}
		weights, unexplained = append(weights, reflection), unexplained*(1-Squared(reflection))
	}
	return weights
}

// Backwards sets the first count samples of x from those after them.
func (e Extender) Backwards(x simd.Mat, count int) {
	for n := count - 1; n >= 0; n-- {
		e.predict(x, n, 1)
	}
}

// Forwards sets the last count samples of x from those before them.
func (e Extender) Forwards(x simd.Mat, count int) {
	for n := x.Cols - count; n < x.Cols; n++ {
		e.predict(x, n, -1)
	}
}

// predict sets sample n from its neighbours on one side. Those outside x count as 0.
func (e Extender) predict(x simd.Mat, n, side int) {
	var sum complex128
	for k, w := range e.Weights {
		if from := n + side*(k+1); from >= 0 && from < x.Cols {
			sum += complex(w[0], -float64(side)*w[1]) * at(x, from)
		}
	}
	set(x, n, sum)
	Limit(x.ColRange(n, 1), e.Peak)
}
