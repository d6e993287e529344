package metric

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

func TestComplexErrorsWorkedByHand(t *testing.T) {
	var e Errors
	actual := simd.Dense(2, 2, []float64{1e9, 1e9 + 12, 0, 16})
	e.Add(simd.Dense(2, 2, []float64{1e9 + 3, 1e9 + 12, 4, 17}), actual, nil)
	got, want := [5]float64{e.MSE(), e.MAE(), e.Median(), e.Max(), e.R2()}, [5]float64{13, 3, 3, 5, 1 - 26.0/200}
	if got != want {
		t.Errorf("MSE, MAE, median, max and R² = %v, want %v", got, want)
	}
}

func TestMedianOfManySortedRowsStaysCloseInBoundedMemory(t *testing.T) {
	const rows = 5 * maxKept
	predicted := simd.NewMat(1, rows)
	for i := range rows {
		predicted.Set(0, i, float64(i)/rows)
	}
	var e Errors
	for from := 0; from < rows; from += 1280 {
		e.Add(predicted.ColRange(from, 1280), simd.NewMat(1, 1280), nil)
	}
	if got := e.Median(); math.Abs(got-0.5) > 0.005 || len(slices.Concat(e.sizes.runs...)) > maxKept {
		t.Errorf("median = %v from %d values, want 0.5", got, e.sizes.count)
	}
}

func TestMedianMatchesSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []float64{0, 1e-15, 1e-6, 1, 50} {
		for _, step := range []float64{0, 100} { // a step parts the two in the middle
			for _, count := range []int{1, 2, 4999, 5000} {
				values := make([]float64, count)
				for i := range values {
					values[i] = math.Exp(spread*random.NormFloat64()) + step*float64(i%2)
				}
				var s sample
				s.add(values[:count/3])
				s.add(values[count/3:])
				sorted := slices.Sorted(slices.Values(values))
				if got, want := s.median(), (sorted[(count-1)/2]+sorted[count/2])/2; got != want {
					t.Errorf("spread %g, step %g, %d values: got %v, want %v", spread, step, count, got, want)
				}
			}
		}
	}
}
