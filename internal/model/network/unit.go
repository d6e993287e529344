package network

import (
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

const maxProjections, maxSlopes = 2, 3

// A Unit is a kind of block whose basis function has weights: it is a function
// of one or two weighted sums of the features, its projections.
type Unit struct {
	Kind        Kind
	Formula     string
	Projections int
	// AbsorbsScale says that the first projection can take over an output weight.
	AbsorbsScale bool
	// RealOnly says that a complex network cannot have it, and ComplexOnly that a real one cannot.
	RealOnly, ComplexOnly bool
	// Poles says that the function has poles at complex arguments.
	Poles bool
	// Period is by how much the imaginary part of the argument can grow and leave the function the same, or 0.
	Period float64
	// Conjugated lists the projections whose conjugates the function depends on.
	Conjugated []int

	// activate replaces the first projections with the units' values.
	activate func(f Field, s state)
	// slopes sets the derivatives of activated units: by each projection, and then by each of Conjugated in a complex layer.
	slopes func(f Field, slopes [maxSlopes]simd.Mat, s state)
	// curvature sets the second derivatives of activated units. Only holomorphic kinds have it.
	curvature func(f Field, curvatures, slopes, values simd.Mat)
	// chain sets each column of z to conj(slope)·y, given the units' values. A y of one
	// column serves all units. Only holomorphic kinds have it.
	chain func(f Field, z, values, y simd.Mat)
}

// A state is one group's part of an Activity. Only kinds that are not holomorphic get their last projections and gates.
type state struct{ values, last, gates simd.Mat }

// Units lists every kind of unit that a hidden layer over a field can have. Poles have a search of their own.
func Units(f Field) []*Unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *Unit) bool { return !u.Suits(f) || u.Kind == Pole })
}

// Suits reports whether a network over a field can have the unit.
func (u *Unit) Suits(f Field) bool { return f == Real && !u.ComplexOnly || f == Complex && !u.RealOnly }

var units = []*Unit{&sigmoid, &tanh, &exponential, &radial, &gated, &sine, &pole}

// Unit returns the description of a kind of unit, or nil for any other kind.
func (k Kind) Unit() *Unit {
	for _, unit := range units {
		if unit.Kind == k {
			return unit
		}
	}
	return nil
}

// Holomorphic reports whether the unit is a holomorphic function of one projection, as Objective requires.
func (u *Unit) Holomorphic() bool { return u.curvature != nil }

// CountSlopes returns how many of the unit's derivatives are not zero. Real numbers have none by a conjugate.
func (u *Unit) CountSlopes(f Field) int { return u.Projections + int(f-Real)*len(u.Conjugated) }
