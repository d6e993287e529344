package response

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/spec"
)

// A Rational gives output k as Constant[k] + Σᵢ Residues[i][k] / (s - Poles[i]).
// Every pole is stable. One above the real axis is followed by its conjugate, with the conjugate residues.
type Rational struct {
	Poles    []complex128
	Residues [][]complex128
	Constant []float64
}

// Blocks returns it as blocks, where s is j times a feature. Each output has some offset taken from it.
func (r *Rational) Blocks(feature int, offsets []complex128) []network.Block {
	bases, reads := []network.Basis{{Kind: network.Constant}}, []int{0, feature}
	for _, p := range r.Poles {
		bases = append(bases, network.Basis{Kind: network.Pole, Reads: reads, Weights: []float64{-real(p), 0 - imag(p), 0, 1}})
	}
	return network.NewBlocks(network.Complex, bases, len(r.Constant), func(k, block int) complex128 {
		if block == 0 {
			return complex(r.Constant[k], 0) - offsets[k]
		}
		return r.Residues[block-1][k]
	})
}

// Of returns a model's stair in use, with s in rad/s and the targets in their own units. It returns nil unless that is made of poles.
func Of(m *spec.Model) *Rational {
	stair := m.Stair(m.Chosen)
	if !Suits(m.Schema) || !m.Complex || m.Signal != nil || m.Bases[stair.Bases[0]].Kind != string(network.Constant) {
		return nil
	}
	const rounding = 1e-12
	r := new(Rational)
	for k, output := range m.Outputs {
		centre := complex(output.Center[0], output.Center[1])
		constant := centre + complex(output.Scale, 0)*network.Complex.At(m.Out(stair, 0), k)
		if output.Tanh || math.Abs(imag(constant)) > rounding*cmplx.Abs(centre) {
			return nil
		}
		r.Constant = append(r.Constant, real(constant))
	}
	for i := 1; i < len(stair.Bases); i++ {
		basis := m.Bases[stair.Bases[i]]
		unit := angularUnit(m, basis)
		if unit == 0 {
			return nil
		}
		residues := make([]complex128, len(m.Outputs))
		for k, output := range m.Outputs {
			residues[k] = times(network.Complex.At(m.Out(stair, i), k), unit*output.Scale)
		}
		r.Poles = append(r.Poles, complex(-unit*basis.Weights[0], 0-unit*basis.Weights[1]))
		r.Residues = append(r.Residues, residues)
	}
	if !r.isSound() {
		return nil
	}
	return r
}

// angularUnit returns the rad/s in one unit of the feature that a basis reads, or 0 unless that is as Blocks makes it.
func angularUnit(m *spec.Model, b spec.Basis) float64 {
	if b.Kind != string(network.Pole) || len(b.Reads) != 2 || b.Reads[0] != 0 || b.Reads[1] == 0 || network.Complex.At(b.Weights, 1) != 1i {
		return 0
	}
	f := m.Features[b.Reads[1]-1]
	if f.Part != spec.Whole || f.Center[0] != 0 || f.Warp != nil || f.Knots != nil {
		return 0
	}
	hertz, _ := Hertz(m.Schema.Inputs[0].Name)
	return 2 * math.Pi * hertz * f.Scale
}

// isSound reports whether it is finite and stable, and has a real impulse response.
func (r *Rational) isSound() bool {
	areConjugate := func(a, b complex128) bool { return a == cmplx.Conj(b) && !cmplx.IsInf(a) }
	for i := 0; i < len(r.Poles); i++ {
		first := i
		if imag(r.Poles[i]) > 0 {
			i++
		}
		if i == len(r.Poles) || !(real(r.Poles[i]) < 0) || !areConjugate(r.Poles[first], r.Poles[i]) ||
			!slices.EqualFunc(r.Residues[first], r.Residues[i], areConjugate) {
			return false
		}
	}
	return network.Finite(r.Constant...)
}

func times(z complex128, x float64) complex128 { return complex(x*real(z), x*imag(z)) }

// Reciprocal is 1/z without the care for overflow that makes Go's division slow.
func Reciprocal(z complex128) complex128 {
	return times(cmplx.Conj(z), 1/squaredModulus(z))
}

func squaredModulus(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// At sets each output to its value at s = jω, where ω may be infinite.
func (r *Rational) At(outputs []complex128, omega float64) {
	for k, constant := range r.Constant {
		outputs[k] = complex(constant, 0)
	}
	for i := 0; i < len(r.Poles) && !math.IsInf(omega, 0); i++ {
		addScaled(outputs, Reciprocal(complex(0, omega)-r.Poles[i]), r.Residues[i])
	}
}

func addScaled(y []complex128, a complex128, x []complex128) {
	y = y[:len(x)]
	for k, value := range x {
		y[k] += a * value
	}
}

// inverted returns the same function of 1/s, which has the highest frequencies near 0.
func (r *Rational) inverted() *Rational {
	inverse := &Rational{Constant: slices.Clone(r.Constant)}
	for i, p := range r.Poles {
		residues := make([]complex128, len(r.Constant))
		addScaled(residues, -1/(p*p), r.Residues[i])
		for k, residue := range r.Residues[i] {
			inverse.Constant[k] -= real(residue / p)
		}
		inverse.Poles, inverse.Residues = append(inverse.Poles, 1/p), append(inverse.Residues, residues)
	}
	return inverse
}
