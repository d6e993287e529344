package encode

import (
	"math/rand/v2"

	"github.com/newel-ml/newel/spec"
)

// RandomRows returns rows of inputs that are spread evenly over a model's training ranges. Every call gives the same.
func RandomRows(m *spec.Model, count int) (x []float64) {
	random := rand.New(rand.NewPCG(1, 1))
	for range count {
		for _, domain := range m.Inputs {
			if domain.Levels != nil {
				x = append(x, float64(random.IntN(len(domain.Levels))))
			}
			for part, low := range domain.Low {
				x = append(x, low+random.Float64()*(domain.High[part]-low))
			}
		}
	}
	return x
}
