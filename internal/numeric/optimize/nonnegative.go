package optimize

import (
	"slices"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// NonNegative moves x, none of which is negative, to the least of ½xᵀAx - bᵀx among such vectors.
// A is positive definite, with a diagonal of about 1. This is Lawson and Hanson's method, but it frees every variable that wants it at once.
func NonNegative(a simd.Mat, b, x []float64) {
	const slightShare = 1e-9
	for range 3 * len(x) {
		var free []int
		wanted := false
		for i := range x {
			wants := b[i]-simd.Dot(a.Row(i), x) > slightShare*max(b[i], -b[i])
			if wants || x[i] > 0 {
				free = append(free, i)
			}
			wanted = wanted || wants && x[i] == 0
		}
		before := slices.Clone(x)
		for len(free) > 0 && wanted {
			blocked := advance(a, b, x, free)
			if blocked == nil {
				break
			}
			free = slices.DeleteFunc(free, func(i int) bool { return slices.Contains(blocked, i) })
		}
		if slices.Equal(x, before) {
			return
		}
	}
}

// advance moves some variables towards their optimum until one reaches 0. It returns those that have, or nil at the optimum.
func advance(a simd.Mat, b, x []float64, free []int) (blocked []int) {
	system, target := simd.NewMat(len(free), len(free)), make([]float64, len(free))
	for i, row := range free {
		target[i] = b[row]
		for j := i; j < len(free); j++ {
			system.Set(i, j, a.At(row, free[j]))
		}
	}
	if !linalg.Cholesky(system) {
		return nil
	}
	linalg.SolveCholesky(system, target)
	reach := func(i int) float64 {
		if target[i] >= 0 {
			return 1
		}
		return x[free[i]] / (x[free[i]] - target[i])
	}
	share := 1.0
	for i := range free {
		share = min(share, reach(i))
	}
	for i, variable := range free {
		if target[i] < 0 && reach(i) == share {
			x[variable], blocked = 0, append(blocked, variable)
		} else {
			x[variable] = max(0, x[variable]+share*(target[i]-x[variable]))
		}
	}
	return blocked
}
