package network

import "slices"

// A Layout describes the C-SSF paper's network, a constant and a layer of
// holomorphic units, whose parameters are one real vector: the constant, and
// then for each unit its output weights, its bias and its input weights.
type Layout struct {
	Field                  Field
	Inputs, Outputs, Units int
	Unit                   Kind
}

// Layout returns the layout of a network for these rows.
func (r Rows) Layout(unit Kind, units int) Layout {
	return Layout{Field: r.Field, Inputs: r.Features(), Outputs: r.Outputs(), Units: units, Unit: unit}
}

// Len returns the length of the parameter vector.
func (l Layout) Len() int { return l.Field.Len(l.start(l.Units)) }

// start returns the index, in numbers, of unit j's first parameter.
func (l Layout) start(j int) int { return l.Outputs + j*(l.Outputs+1+l.Inputs) }

// Constant returns the part of theta that is added to the outputs.
func (l Layout) Constant(theta []float64) []float64 { return theta[:l.Field.Len(l.Outputs)] }

// Out returns the part of theta that is unit j's output weights.
func (l Layout) Out(theta []float64, j int) []float64 {
	return theta[l.Field.Len(l.start(j)):l.Field.Len(l.start(j)+l.Outputs)]
}

// Hidden returns the part of theta that is unit j's bias and then its input weights.
func (l Layout) Hidden(theta []float64, j int) []float64 {
	return theta[l.Field.Len(l.start(j)+l.Outputs):l.Field.Len(l.start(j+1))]
}

// layer returns the layout's units, with weights of 0.
func (l Layout) layer() Layer {
	return NewLayer(l.Field, l.Unit, Span(0, 1+l.Inputs), make([]float64, l.Field.Len(l.Units*(1+l.Inputs))))
}

// Blocks returns a copy of the network as blocks.
func (l Layout) Blocks(theta []float64) []Block {
	blocks := []Block{{Basis{Kind: Constant}, slices.Clone(l.Constant(theta))}}
	for j, basis := range l.layer().Bases() {
		copy(basis.Weights, l.Hidden(theta, j))
		blocks = append(blocks, Block{basis, slices.Clone(l.Out(theta, j))})
	}
	return blocks
}
