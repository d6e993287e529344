package metric

import (
	"math"
	"testing"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

func TestTheScoresErrorIsWeighted(t *testing.T) {
	var c Classes
	c.Add(simd.Dense(2, 2, []float64{0.9, 0.5, 0.1, 0.5}), []int{0, 1}, []float64{3, 1})
	if want := (3*0.01 + 0.25) / 4; math.Abs(c.MSE()-want) > 1e-15 {
		t.Errorf("the MSE is %v, not %v", c.MSE(), want)
	}
}
