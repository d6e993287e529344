package search

import "github.com/newel-ml/newel/internal/model/response"

// A Response says that the rows are, or may be, a frequency response.
type Response struct {
	// Feature is the frequency over a scale, with no centre or warp. It is the last.
	Feature int
	// Hertz is the frequency at which that feature is 1.
	Hertz float64
	// Offsets has what each output lacks to be in proportion to its target.
	Offsets []complex128
	// Mirrors lists the pairs of outputs that are equal in a reciprocal device.
	Mirrors [][2]int
	// Passive asks for a gain of at most 1. The outputs are then the S-parameters of Layout, over Scale.
	Passive bool
	Layout  *response.Layout
	Scale   float64
}
