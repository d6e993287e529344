package network

import "github.com/newel-ml/newel/internal/numeric/simd"

// EvaluateTerms sets one column of values for each basis, none of which is a unit.
func EvaluateTerms(f Field, values simd.Mat, bases []Basis, x simd.Mat, scratch *Scratch) {
	scratch.envelope = scratch.envelope.Reuse(2, x.Cols)
	modulus, power := scratch.envelope.Row(0), scratch.envelope.Row(1)
	heldColumn, heldPower := -1, 0 // whose modulus and power the scratch holds
	for i := range bases {
		b := &bases[i]
		if b.Kind == Constant {
			SetConstant(f, f.Planes(values, i, 1))
			continue
		}
		enveloped := b.Kind == Envelope && b.Power > 0
		if enveloped && (b.Reads[1] != heldColumn || b.Power < heldPower) {
			f.SquaredModulus(modulus, x, b.Reads[1])
			simd.Sqrt(modulus)
			copy(power, modulus)
			heldColumn, heldPower = b.Reads[1], 1
		}
		for ; enveloped && heldPower < b.Power; heldPower++ {
			simd.Times(power, power, modulus)
		}
		for p := range int(f) {
			switch value, source := values.Row(f.Len(i)+p), x.Row(f.Len(b.Reads[0])+p); {
			case enveloped:
				simd.Times(value, source, power)
			case b.Kind == Conjugate && p == 1:
				simd.Scale(value, -1, source)
			default:
				copy(value, source)
			}
		}
	}
}
