package poles

import (
	"iter"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/response"
)

// A poleSet lists real poles, and the upper one of each conjugate pair.
type poleSet []complex128

func orderOf(p complex128) int {
	if imag(p) == 0 {
		return 1
	}
	return 2
}

func (set poleSet) order() (order int) {
	for _, p := range set {
		order += orderOf(p)
	}
	return order
}

// all yields each pole with the order of those before it, which is the place of its first column.
func (set poleSet) all() iter.Seq2[int, complex128] {
	return func(yield func(int, complex128) bool) {
		at := 0
		for _, p := range set {
			if !yield(at, p) {
				return
			}
			at += orderOf(p)
		}
	}
}

// withConjugates lists every pole.
func (set poleSet) withConjugates() (poles []complex128) {
	for _, p := range set {
		poles = append(poles, p)
		if orderOf(p) == 2 {
			poles = append(poles, cmplx.Conj(p))
		}
	}
	return poles
}

// relocated returns the zeros of 1 + Σ shift/(s - p), as vector fitting does, given each pole's shift. To first order a pole moves by minus its shift.
// But a response is far more nearly linear in these than in its poles, and a pair can part into two real poles, or form from them.
func (set poleSet) relocated(shifts []complex128) poleSet {
	var weights []complex128
	for i, p := range set {
		weights = append(weights, shifts[i])
		if orderOf(p) == 2 {
			weights = append(weights, cmplx.Conj(shifts[i]))
		}
	}
	roots := zeros(set.withConjugates(), weights)
	const realShare = 1e-6
	var moved poleSet
	for _, z := range roots {
		if math.Abs(imag(z)) <= realShare*math.Abs(real(z)) {
			moved = append(moved, complex(real(z), 0))
		} else if imag(z) > 0 {
			moved = append(moved, z)
		}
	}
	if moved.order() != len(roots) {
		return nil
	}
	return moved
}

// zeros finds those of 1 + Σ weight/(s - pole) by Aberth's iteration, which takes a hundredth of the time of an eigenproblem.
func zeros(poles, weights []complex128) []complex128 {
	const mostSweeps, settledShare = 60, 1e-7 // the error after such a step is about its cube
	roots, settled := make([]complex128, len(poles)), make([]bool, len(poles))
	for i, p := range poles {
		roots[i] = p - weights[i]*(1+0.05i) // off the real axis, which the iteration would never leave
		settled[i] = roots[i] == p
	}
	for sweep := 0; sweep < mostSweeps && slices.Contains(settled, false); sweep++ {
		for i, z := range roots {
			if settled[i] {
				continue
			}
			var value, slope, pull complex128 = 1, 0, 0
			for j, p := range poles {
				inverse := response.Reciprocal(z - p)
				term := weights[j] * inverse
				value, slope, pull = value+term, slope-term*inverse, pull+inverse
				if j != i {
					pull -= response.Reciprocal(z - roots[j])
				}
			}
			step := value * response.Reciprocal(slope+value*pull)
			if cmplx.IsNaN(step) { // it has landed on a pole, as one of next to no weight does
				step = 0
			}
			roots[i] -= step
			settled[i] = math.Abs(real(step))+math.Abs(imag(step)) <= settledShare*math.Abs(real(z))
		}
	}
	return roots
}
