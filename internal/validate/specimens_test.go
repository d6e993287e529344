package validate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/model/network"
)

func drawn[T any](count int, value func(i int) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// table takes the last column as the target.
func table(columns ...[]float64) network.Rows {
	rows := network.NewRows(network.Real, len(columns)-1, 1, len(columns[0]))
	for i, column := range columns[:len(columns)-1] {
		copy(rows.X.Row(1+i), column)
	}
	copy(rows.Y.Row(0), columns[len(columns)-1])
	return rows
}

func study(rows network.Rows, known Known) Specimens {
	known.Name = func(feature int) string { return fmt.Sprint("x", feature) }
	return Study(rows, known)
}

func planFor(rows network.Rows, known Known) *Plan {
	return NewPlan(rows, network.Rows{}, study(rows, known), Limits{}, rand.New(rand.NewPCG(1, 2)))
}

func TestEqualInputsAndGroupsChainIntoOneSpecimen(t *testing.T) {
	rows := table([]float64{1, 2, 1, 0, math.Copysign(0, -1), 2}, []float64{2, 1, 2, 5, 5, 3}, make([]float64, 6))
	if got, want := study(rows, Known{}).Of, []int{0, 1, 0, 2, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("by inputs: got %v, want %v", got, want)
	}
	if got, want := study(rows, Known{Groups: []uint64{7, 8, 9, 9, 6, 8}}).Of, []int{0, 1, 0, 0, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("by inputs and groups: got %v, want %v", got, want)
	}
}

func TestGroupsOnOneGridStayApart(t *testing.T) {
	rows := table([]float64{1, 2, 1, 2, 1, 2}, make([]float64, 6))
	if got, want := study(rows, Known{Groups: []uint64{7, 7, 8, 8, 9, 9}}).Of, []int{0, 0, 1, 1, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFoldsHoldOutEachRowOnceAndNeverSplitASpecimen(t *testing.T) {
	specimens, held := Runs(103, 24), make([]int, 103)
	rows := network.NewRows(network.Real, 1, 1, 103)
	for _, fold := range NewPlan(rows, network.Rows{}, specimens, Limits{}, rand.New(rand.NewPCG(1, 2))).Folds {
		if len(fold.Held)+len(fold.Train) != 103 || len(fold.Held) < 9 || len(fold.Held) > 17 {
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

func TestStudyFindsWhatTiesTheRows(t *testing.T) {
	const rows = 360
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 3))
		normal := func() []float64 { return drawn(rows, func(int) float64 { return random.NormFloat64() }) }
		slow := func() []float64 {
			level := 0.0
			return drawn(rows, func(int) float64 { level = 0.97*level + random.NormFloat64(); return level })
		}
		nearRepeats := func() []float64 {
			centres := normal()
			return drawn(rows, func(i int) float64 { return centres[i%72] + 0.002*random.NormFloat64() })
		}
		counter := func(every, values int) []float64 {
			return drawn(rows, func(i int) float64 { return float64(i / every % values) })
		}
		sorted := slices.Sorted(slices.Values(normal()))
		smooth := drawn(rows, func(i int) float64 { return math.Sin(3 * sorted[i]) })
		for name, c := range map[string]struct {
			rows network.Rows
			by   string
		}{
			"independent":        {table(normal(), normal(), normal()), ""},
			"one input":          {table(normal(), normal()), ""},
			"a sorted sweep":     {table(sorted, smooth), ""},
			"sorted by an input": {table(sorted, normal(), smooth), ""},
			"sorted by target":   {table(smooth, normal(), sorted), ""},
			"a slow process":     {table(slow(), slow(), slow()), "stretches of time"},
			"near repeats":       {table(nearRepeats(), nearRepeats(), nearRepeats(), normal()), "clusters of rows with nearly equal inputs"},
			"curves on a grid":   {table(counter(1, 40), counter(40, 9), normal()), "values of x2"},
			"a coarse grid":      {table(counter(1, 6), counter(6, 6), counter(36, 10), normal()), "values of x1, x2, x3"},
		} {
			if s := study(c.rows, Known{}); s.By != c.by || (s.Note == "") != (c.by == "") {
				t.Errorf("%s, seed %d: tied by %q, with the note %q", name, seed, s.By, s.Note)
			}
		}
	}
}

func TestASweepsFoldsHoldOutWholeInnerValues(t *testing.T) {
	setting := drawn(180, func(i int) float64 { return float64(i / 20) })
	plan := planFor(table(drawn(180, func(i int) float64 { return float64(i % 20) }), setting, setting), Known{})
	var held []float64
	for _, fold := range plan.Folds {
		value := setting[fold.Held[0]]
		if len(fold.Held) != 20 || slices.ContainsFunc(fold.Train, func(row int) bool { return setting[row] == value }) {
			t.Errorf("value %g is not held out whole", value)
		}
		held = append(held, value)
	}
	if !slices.Equal(held, []float64{1, 2, 3, 4, 5, 6, 7}) {
		t.Errorf("held out %v", held)
	}
}

func TestNoFoldTrainsOnARowBesideAHeldOneInTime(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	times := drawn(500, func(i int) float64 { return float64(i * 7 % 500) })
	y := drawn(500, func(i int) float64 { return math.Sin(times[i]/5) + 0.1*random.NormFloat64() })
	for _, fold := range planFor(table(y, y), Known{Times: times}).Folds {
		for _, row := range fold.Held {
			if slices.ContainsFunc(fold.Train, func(other int) bool { return math.Abs(times[other]-times[row]) <= 5 }) {
				t.Fatalf("time %g is held out beside a training row", times[row])
			}
		}
	}
}
