package metric

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/simd"
)

func TestComplexErrorsWorkedByHand(t *testing.T) {
	var e Errors
	actual := simd.Dense(2, 2, []float64{1e9, 1e9 + 12, 0, 16})
	e.Add(simd.Dense(2, 2, []float64{1e9 + 3, 1e9 + 12, 4, 17}), actual)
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
	e.Add(predicted, simd.NewMat(1, rows))
	if got := e.Median(); math.Abs(got-0.5) > 0.005 || len(e.kept) > maxKept {
		t.Errorf("median = %v from %d values, want 0.5", got, len(e.kept))
	}
}

func TestRankedMatchesSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, spread := range []float64{0, 1e-15, 1e-6, 1, 50} {
		values := make([]float64, 5000)
		for i := range values {
			values[i] = math.Exp(spread * random.NormFloat64())
		}
		sorted := slices.Sorted(slices.Values(values))
		for _, index := range []int{0, 2499, 2500, 4999} {
			if got := ranked(values, index); got != sorted[index] {
				t.Errorf("spread %g, index %d: got %v, want %v", spread, index, got, sorted[index])
			}
		}
	}
}
