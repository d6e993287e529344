package spec

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
)

// Formula returns the basis function in Go's expression syntax, with the
// functions exp, sin, tanh, sqrt, abs, conj and pow. In a term, x and y are the
// features that it reads and k is its power. In a unit, z is the first weighted
// sum of the features that it reads, and w is the second. In a kernel unit, z is the
// sum of their squared differences from its centre or, in a rough one, of the absolute differences.
func (b Basis) Formula() string { return network.Kind(b.Kind).Formula() }

// NumberLen returns how many float64s make one of the model's weights: 1, or 2 if it is complex.
func (m *Model) NumberLen() int {
	if m.Complex {
		return 2
	}
	return 1
}

// Out returns the output weights of a stair's block i.
func (m *Model) Out(stair *Stair, i int) []float64 {
	size := m.NumberLen() * len(m.Outputs)
	return stair.Out[i*size:][:size:size]
}

// Reads returns the numbers of the features that a stair reads, in order, but for the constant.
func (m *Model) Reads(stair *Stair) (numbers []int) {
	isRead := make([]bool, 1+len(m.Features))
	for _, place := range stair.Bases {
		for _, number := range m.Bases[place].Reads {
			isRead[number] = true
		}
	}
	return slices.DeleteFunc(network.Span(1, len(m.Features)), func(number int) bool { return !isRead[number] })
}

// Unit returns the kind of unit on the top stair, its last if there are several, or "none".
func (m *Model) Unit() string {
	for _, place := range slices.Backward(m.Stairs[len(m.Stairs)-1].Bases) {
		if kind := m.Bases[place].Kind; network.Kind(kind).IsUnit() {
			return kind
		}
	}
	return "none"
}
