package network

import "github.com/newel-ml/newel/internal/simd"

// EvaluateTerms sets one column of values for each basis, none of which is a unit.
func EvaluateTerms(f Field, values simd.Mat, bases []Basis, x simd.Mat, scratch *Scratch) {
	scratch.envelope = scratch.envelope.Reuse(2, x.Cols)
	modulus, power := scratch.envelope.Row(0), scratch.envelope.Row(1)
	held := Basis{Reads: []int{0, -1}} // whose modulus and power the scratch holds
	for i, b := range bases {
		value := f.Planes(values, i, 1)
		if b.Kind == Constant {
			SetConstant(f, value)
			continue
		}
		source := f.Planes(x, b.Reads[0], 1)
		if b.Kind != Envelope || b.Power == 0 {
			value.Copy(source)
			if b.Kind == Conjugate && f == Complex {
				value.RowRange(1, 1).Scale(-1)
			}
			continue
		}
		if b.Reads[1] != held.Reads[1] || b.Power < held.Power {
			f.SquaredModulus(modulus, x, b.Reads[1])
			simd.Sqrt(modulus)
			copy(power, modulus)
			held.Power = 1
		}
		for range b.Power - held.Power {
			simd.Times(power, power, modulus)
		}
		held = b
		for p := range value.Rows {
			simd.Times(value.Row(p), source.Row(p), power)
		}
	}
}
