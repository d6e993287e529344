package validate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

func radius95(residuals, own []float64) float64 {
	held := network.NewRows(network.Real, 1, 1, len(residuals))
	h, _ := Summarise(loss.Loss{}, nil, held, simd.Dense(1, len(residuals), residuals), simd.Dense(1, len(own), own))
	return h.Radii[0][slices.Index(h.Coverage, 0.95)]
}

// With 39 exchangeable errors, a 40th is within the 38th smallest with probability 0.95.
func TestARadiusCoversItsShareOfNewErrors(t *testing.T) {
	random, covered := rand.New(rand.NewPCG(1, 1)), 0.0
	const draws = 4000
	for range draws {
		errors := drawn(40, func(int) float64 { return random.ExpFloat64() - 1 })
		if math.Abs(errors[39]) <= radius95(errors[:39], nil) {
			covered++
		}
	}
	if math.Abs(covered/draws-0.95) > 0.012 {
		t.Errorf("covered %g", covered/draws)
	}
}

func TestARadiusCoversTheModelsOwnTiedErrors(t *testing.T) {
	if got := radius95(slices.Repeat([]float64{30}, 100), slices.Repeat([]float64{31}, 100)); got < 31 || got > 31.001 {
		t.Errorf("radius %g, where the model misses every row by 31", got)
	}
}
