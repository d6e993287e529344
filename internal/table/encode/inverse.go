package encode

import (
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/spec"
)

// Facing returns an amplifier's record as a predistorter sees it: the output, aligned
// and divided by the gain, gives the input. For a nil inverse it is the record itself.
func Facing(inverse *spec.Inverse, input, output simd.Mat) (inputs, targets simd.Mat) {
	if inverse == nil {
		return input, output
	}
	targets, inputs = dsp.Align(input, output, inverse.Delay)
	inputs = inputs.Clone()
	inputs.Scale(1 / inverse.Gain)
	return inputs, targets
}
