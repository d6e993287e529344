package network

import "github.com/newel-ml/newel/internal/numeric/simd"

// The kinds of unit that compress an amplitude and keep the phase, as an amplifier does.
const (
	Radial Kind = "radial"
	Gated  Kind = "gated"
)

var (
	radial = Unit{
		Kind: Radial, Formula: "z / sqrt(1 + abs(z)*abs(z))", Projections: 1, Conjugated: []int{0},
		activate: applyGates, slopes: radialSlopes,
	}
	gated = Unit{
		Kind: Gated, Formula: "z / sqrt(1 + abs(w)*abs(w))", Projections: 2, Conjugated: []int{1}, AbsorbsScale: true,
		activate: applyGates, slopes: gatedSlopes,
	}
)

// AfterRadials returns a holomorphic kind of unit, but for the first count units of any Activity, which are radial.
func (u *Unit) AfterRadials(count int) *Unit {
	if count == 0 {
		return u
	}
	mixed := radial
	mixed.activate = func(f Field, a Activity) {
		applyGates(f, a.Part(f, 0, count))
		u.activate(f, a.Part(f, count, a.Units-count))
		a.Gates.RowRange(count, a.Units-count).Clear() // which makes their conjugate slopes 0
	}
	mixed.slopes = func(f Field, slopes simd.Mat, a Activity) {
		radialSlopes(f, slopes, a)
		u.slopes(f, f.Planes(slopes, count, a.Units-count), a.Part(f, count, a.Units-count))
	}
	return &mixed
}

// applyGates multiplies each first projection by s = 1/√(1+|w|²), where w is the unit's last projection.
func applyGates(f Field, a Activity) {
	last := f.Count(a.Z.Rows) - a.Units
	for j := range a.Units {
		gate := a.Gates.Row(j)
		f.SquaredModulus(gate, a.Z, last+j)
		simd.Gate(gate)
		Weigh(f.Planes(a.Z, j, 1), gate)
	}
}

// radialSlopes gives s³ for a real unit. For a complex one of value φ it gives (s+s³)/2 and -sφ²/2.
func radialSlopes(f Field, slopes simd.Mat, a Activity) {
	for j := range a.Units {
		gate, direct := a.Gates.Row(j), f.Planes(slopes, j, 1)
		direct.Clear()
		if f == Real {
			simd.Quadratic(direct.Row(0), gate, 0, 0, 1)
		} else {
			simd.Quadratic(direct.Row(0), gate, 0.5, 0, 0.5)
			value, conjugate := f.Planes(a.Z, j, 1), f.Planes(slopes, a.Units+j, 1)
			f.Times(conjugate, value, value)
			Weigh(conjugate, gate)
			conjugate.Scale(-0.5)
		}
		Weigh(direct, gate)
	}
}

// gatedSlopes gives s, and then -φs²w for a real unit, or -φs²conj(w)/2 and -φs²w/2 for a complex one.
func gatedSlopes(f Field, slopes simd.Mat, a Activity) {
	values, w := a.Values(f), f.Planes(a.Z, a.Units, a.Units)
	f.ConjugateTimes(f.Planes(slopes, a.Units, a.Units), w, values)
	if f == Complex {
		f.Times(f.Planes(slopes, 2*a.Units, a.Units), w, values)
	}
	for j := range a.Units {
		gate, first := a.Gates.Row(j), f.Planes(slopes, j, 1)
		simd.Quadratic(first.Row(0), gate, 0, 0, -1/float64(f))
		for i := a.Units + j; i < f.Count(slopes.Rows); i += a.Units {
			Weigh(f.Planes(slopes, i, 1), first.Row(0))
		}
		first.Clear()
		copy(first.Row(0), gate)
	}
}
