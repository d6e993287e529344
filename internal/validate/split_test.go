package validate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

func TestEqualInputsAndGroupsChainIntoOneSpecimen(t *testing.T) {
	inputs := simd.Dense(2, 6, []float64{
		1, 2, 1, 0, math.Copysign(0, -1), 2,
		2, 1, 2, 5, 5, 3,
	})
	if got, want := Find(inputs, nil).Of, []int{0, 1, 0, 2, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("by inputs: got %v, want %v", got, want)
	}
	if got, want := Find(inputs, []uint64{7, 8, 9, 9, 6, 8}).Of, []int{0, 1, 0, 0, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("by inputs and groups: got %v, want %v", got, want)
	}
}

func TestGroupsOnOneGridStayApart(t *testing.T) {
	inputs := simd.Dense(1, 6, []float64{1, 2, 1, 2, 1, 2})
	if got, want := Find(inputs, []uint64{7, 7, 8, 8, 9, 9}).Of, []int{0, 0, 1, 1, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFoldsHoldOutEachRowOnceAndNeverSplitASpecimen(t *testing.T) {
	specimens := Runs(103, 20)
	held := make([]int, 103)
	for _, fold := range specimens.Folds(5, 5, rand.New(rand.NewPCG(1, 2))) {
		if len(fold.Held)+len(fold.Train) != 103 || len(fold.Held) < 15 || len(fold.Held) > 26 {
			t.Errorf("a fold holds out %d rows and trains on %d", len(fold.Held), len(fold.Train))
		}
		for _, row := range fold.Held {
			held[row]++
			if slices.ContainsFunc(fold.Train, func(other int) bool { return specimens.Of[other] == specimens.Of[row] }) {
				t.Fatalf("row %d is held out from the rest of its specimen", row)
			}
		}
	}
	if slices.Min(held) != 1 || slices.Max(held) != 1 {
		t.Errorf("times held out: %v", held)
	}
}
