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

// applyGates multiplies each first projection by s = 1/√(1+|w|²), where w is the unit's last projection.
func applyGates(f Field, s state) {
	for j := range s.gates.Rows {
		gate := s.gates.Row(j)
		f.SquaredModulus(gate, s.last, j)
		simd.Gate(gate)
		for p := f.Len(j); p < f.Len(j+1); p++ {
			simd.Times(s.values.Row(p), s.values.Row(p), gate)
		}
	}
}

// radialSlopes gives s³ for a real unit. For a complex one of value φ it gives (s+s³)/2 and -sφ²/2.
func radialSlopes(f Field, slopes [maxSlopes]simd.Mat, s state) {
	for j := range s.gates.Rows {
		gate, direct := s.gates.Row(j), f.Planes(slopes[0], j, 1)
		direct.Clear()
		if f == Real {
			simd.Quadratic(direct.Row(0), gate, 0, 0, 1)
		} else {
			simd.Quadratic(direct.Row(0), gate, 0.5, 0, 0.5)
			value, conjugate := f.Planes(s.values, j, 1), f.Planes(slopes[1], j, 1)
			f.Times(conjugate, value, value)
			Weigh(conjugate, gate)
			conjugate.Scale(-0.5)
		}
		Weigh(direct, gate)
	}
}

// gatedSlopes gives s, and then -φs²w for a real unit, or -φs²conj(w)/2 and -φs²w/2 for a complex one.
func gatedSlopes(f Field, slopes [maxSlopes]simd.Mat, s state) {
	f.ConjugateTimes(slopes[1], s.last, s.values)
	if f == Complex {
		f.Times(slopes[2], s.last, s.values)
	}
	for j := range s.gates.Rows {
		gate, first := s.gates.Row(j), f.Planes(slopes[0], j, 1)
		simd.Quadratic(first.Row(0), gate, 0, 0, -1/float64(f))
		for _, byGate := range slopes[1 : 1+f] {
			Weigh(f.Planes(byGate, j, 1), first.Row(0))
		}
		first.Clear()
		copy(first.Row(0), gate)
	}
}
