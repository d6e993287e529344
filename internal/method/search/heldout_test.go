package search

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/newel-ml/newel/internal/support/seeded"
)

func TestRankedAgreesWithSorting(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64Min(0), rapid.Float64Range(1, 1.1)), 1, 300).Draw(t, "values")
		ranks := rapid.SliceOf(rapid.IntRange(1, len(values))).Draw(t, "ranks")
		for i, x := range values {
			values[i] = math.Abs(x)
		}
		sorted := slices.Sorted(slices.Values(values))
		for i, got := range ranked(values, make([]float64, len(values)), ranks) {
			if want := sorted[ranks[i]-1]; got != want {
				t.Fatalf("rank %d has %g, want %g", ranks[i], got, want)
			}
		}
	})
}
