package metric

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	extremes := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.MaxFloat64, math.SmallestNonzeroFloat64, -1}
	draws := map[string]func() float64{
		"normal":   random.NormFloat64,
		"any bits": func() float64 { return math.Float64frombits(random.Uint64()) },
		"few":      func() float64 { return float64(random.IntN(5)) },
		"close":    func() float64 { return 1 + 1e-15*float64(random.IntN(100)) },
		"extreme":  func() float64 { return extremes[random.IntN(len(extremes))] },
	}
	for name, draw := range draws {
		for _, count := range []int{0, 1, fewValues + 1, 500, 20_000} {
			values := make([]float64, count)
			for i := range values {
				values[i] = draw()
			}
			if slices.CompareFunc(Sorted(values), slices.Sorted(slices.Values(values)), cmp.Compare) != 0 {
				t.Errorf("%d values of kind %q are out of order", count, name)
			}
		}
	}
}
