package search

import (
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/radio/dsp"
)

// A Signal says that a problem's rows are samples in time, and its features their taps.
type Signal struct {
	// Samples has each row's place in the record.
	Samples []int
	// Terms are those to choose from, the constant first.
	Terms []varpro.Term
	// Stiffness multiplies the decay on a weight of any tap but the main one.
	Stiffness float64
	// Near lists the taps within some lags ahead of the main one and behind it, the nearest first.
	Near func(ahead, behind int) []int
	// Centred says that the outputs have offsets, which count as a constant whether a net has one or not.
	Centred bool
	// Params counts the real numbers that go into the features, and cannot be folded into weights.
	Params int
	// Emphasis, unless nil, says which errors matter most. The rows then have one output.
	Emphasis *dsp.Emphasis
}
