package network

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Pole is the kind of unit that a frequency response is a sum of. Its projection is s - p, for the pole p.
const Pole Kind = "pole"

var pole = func() Unit {
	unit := riccati{0, 0, -1}.unit(Pole, "1 / z", nil, simd.Reciprocal)
	unit.ComplexOnly, unit.Period = true, 0
	return unit
}()

// countRational counts the real numbers in a constant and some poles. The constant is real,
// each complex pole has its conjugate beside it, and outputs that have equal residues share them.
func countRational(blocks []Block) int {
	outputs, distinct := len(blocks[0].Out)/2, 0
	for k := range outputs {
		sharesWith := func(other int) bool {
			return !slices.ContainsFunc(blocks[1:], func(b Block) bool { return Complex.At(b.Out, k) != Complex.At(b.Out, other) })
		}
		if slices.IndexFunc(Span(0, k), sharesWith) < 0 {
			distinct++
		}
	}
	return RationalParams(len(blocks)-1, distinct)
}

// RationalParams counts the real numbers in a response of some order, with so many outputs that differ.
func RationalParams(order, outputs int) int { return order + (order+1)*outputs }

// RationalOrder is the highest order that so many parameters buy.
func RationalOrder(params, outputs int) int {
	return int(math.Floor(float64(params-outputs) / float64(1+outputs)))
}

func isRational(blocks []Block) bool {
	return len(blocks) > 1 && blocks[0].Kind == Constant && !slices.ContainsFunc(blocks[1:], func(b Block) bool { return b.Kind != Pole })
}
