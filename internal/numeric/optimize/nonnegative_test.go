package optimize

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// The conditions of Karush, Kuhn and Tucker hold only at the optimum. With more variables than dimensions, A is all but singular.
func TestNonNegativeEndsWhereNoVariableWantsToMove(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		count, dimensions := 1+random.IntN(30), 1+random.IntN(30)
		normals, point := simd.NewMat(count, dimensions), make([]float64, dimensions)
		for j := range dimensions {
			point[j] = 3 * random.NormFloat64()
			for i := range count {
				normals.Set(i, j, random.NormFloat64()/math.Sqrt(float64(dimensions)))
			}
		}
		a, b, x := simd.NewMat(count, count), make([]float64, count), make([]float64, count)
		simd.MulAddT(a, normals, normals)
		for i := range count {
			a.Add(i, i, 1e-12)
			b[i] = simd.Dot(normals.Row(i), point) - 1
		}
		NonNegative(a, b, x)
		for i := range x {
			if pull := b[i] - simd.Dot(a.Row(i), x); x[i] < 0 || pull > 1e-7 || x[i] > 0 && pull < -1e-7 {
				t.Fatalf("seed %d: variable %d is %g, with a pull of %g", seed, i, x[i], pull)
			}
		}
	}
}
