package network

import "github.com/newel-ml/newel/internal/numeric/simd"

// A Unit is a kind of block whose basis function has weights: it is a function
// of one or two weighted sums of the features, its projections.
type Unit struct {
	Kind        Kind
	Formula     string
	Projections int
	// AbsorbsScale says that the first projection can take over an output weight.
	AbsorbsScale bool
	// Poles says that the function has poles at complex arguments.
	Poles bool
	// Conjugated lists the projections whose conjugates the function depends on.
	Conjugated []int

	// activate replaces the first projections in a with the units' values.
	activate func(f Field, a Activity)
	// slopes sets the derivatives of activated units in the order of Slopes, all units' first one first.
	slopes func(f Field, slopes simd.Mat, a Activity)
	// curvature sets the second derivatives of activated units. Only holomorphic kinds have it.
	curvature func(f Field, curvatures, slopes simd.Mat, a Activity)
	// chain sets each column of z to conj(slope)·y, given the units' values. A y of one
	// column serves all units. Only holomorphic kinds have it.
	chain func(f Field, z, values, y simd.Mat)
}

// Units lists every kind of unit.
func Units() []*Unit { return units }

var units = []*Unit{&sigmoid, &tanh, &exponential, &radial, &gated}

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

// A Slope is a Wirtinger derivative of a unit: by a projection, or by its conjugate.
type Slope struct {
	Projection int
	Conjugate  bool
}

// Slopes lists the unit's derivatives that are not zero.
func (u *Unit) Slopes(f Field) []Slope {
	var slopes []Slope
	for p := range u.Projections {
		slopes = append(slopes, Slope{Projection: p})
	}
	if f == Complex {
		for _, p := range u.Conjugated {
			slopes = append(slopes, Slope{p, true})
		}
	}
	return slopes
}

// An Activity holds the state of some units of one kind on some rows.
type Activity struct {
	Units int
	// Z has all the units' first projections, or values, and then any second ones.
	Z simd.Mat
	// Gates has one plane for each unit that is not holomorphic, for its kind's own use.
	Gates simd.Mat
}

// Values returns the planes of the units' values.
func (a Activity) Values(f Field) simd.Mat { return f.Planes(a.Z, 0, a.Units) }

// Part returns the activity of count units, from the given one on. They must have one projection each.
func (a Activity) Part(f Field, from, count int) Activity {
	if a.Gates.Rows > 0 {
		a.Gates = a.Gates.RowRange(from, count)
	}
	return Activity{count, f.Planes(a.Z, from, count), a.Gates}
}

// Reuse returns room for count units on some rows of data, in a's storage where that is large enough.
func (a Activity) Reuse(f Field, u *Unit, count, rows int) Activity {
	gates := count
	if u.Holomorphic() {
		gates = 0
	}
	return Activity{count, a.Z.Reuse(f.Len(u.Projections*count), rows), a.Gates.Reuse(gates, rows)}
}

// Activate computes the units whose weights, in real form and in the order of Activity.Z, act on x.
func (u *Unit) Activate(f Field, a Activity, weights, x simd.Mat) {
	simd.Mul(a.Z, weights, x)
	u.activate(f, a)
}

// Differentiate sets the derivatives of activated units: all units' first slope, then their second.
func (u *Unit) Differentiate(f Field, slopes simd.Mat, a Activity) { u.slopes(f, slopes, a) }

// Curve sets the second derivatives of activated holomorphic units, given their first.
func (u *Unit) Curve(f Field, curvatures, slopes simd.Mat, a Activity) {
	u.curvature(f, curvatures, slopes, a)
}
