package reil_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/method/reil"
	"github.com/newel-ml/newel/internal/support/seeded"
)

func matrix[T any](rows, cols int, draw func() T) [][]T {
	m := make([][]T, rows)
	for i := range m {
		for range cols {
			m[i] = append(m[i], draw())
		}
	}
	return m
}

func fit[T float64 | complex128](ctx context.Context, x, y [][]T, options newel.Options) (*newel.Result, error) {
	data, err := newel.FromRows(x, y)
	if err != nil {
		return nil, err
	}
	options.Method = newel.REIL
	return newel.Fit(ctx, data, options)
}

// A shape is the size of some data, and the range of its targets.
type shape struct {
	rows, inputs, outputs int
	spread, offset        float64
	random                *rand.Rand
}

func drawShape(t *rapid.T, rows ...int) shape {
	s := shape{
		rows: rapid.SampledFrom(rows).Draw(t, "rows"), inputs: rapid.SampledFrom([]int{1, 1, 2, 3, 12}).Draw(t, "inputs"),
		outputs: rapid.IntRange(1, 3).Draw(t, "outputs"), spread: math.Pow(10, float64(rapid.IntRange(-12, 12).Draw(t, "spread"))),
		random: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)),
	}
	s.offset = s.spread * rapid.Float64Range(-1000, 1000).Draw(t, "offset")
	return s
}

func (s shape) target() float64 { return s.offset + s.spread*(2*s.random.Float64()-1) }

func (s shape) checkSize(t *rapid.T, model *newel.Model) {
	if most := max(0, s.rows-s.inputs-1); model.Units() > most {
		t.Fatalf("%d nodes, but N - r - 1 is %d", model.Units(), most)
	}
}

func TestFitsAnyDistinctRealRows(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := drawShape(t, 2, 3, 9, 30, 70, 120, 400)
		// With a heavy tail, most rows crowd into a sliver of the range.
		tail := rapid.SampledFrom([]float64{0.1, 1, 3}).Draw(t, "tail")
		x, y := matrix(s.rows, s.inputs, func() float64 { return math.Exp(tail * s.random.NormFloat64()) }), matrix(s.rows, s.outputs, s.target)
		result, err := fit(t.Context(), x, y, newel.Options{})
		if err != nil {
			t.Fatal(err)
		}
		s.checkSize(t, result.Model)
		got := make([]float64, s.outputs)
		for row := range x {
			if err := result.Model.Predict(got, x[row]); err != nil {
				t.Fatal(err)
			}
			for k, want := range y[row] {
				if miss := math.Abs(got[k]-want) / s.spread; !(miss <= reil.Precision) {
					t.Fatalf("row %d is missed by %g of half the range", row, miss)
				}
			}
		}
	})
}

func TestFitsAnyDistinctComplexRows(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := drawShape(t, 2, 9, 30, 60, 200)
		x := matrix(s.rows, s.inputs, func() complex128 { return complex(s.random.NormFloat64(), s.random.NormFloat64()) })
		y := matrix(s.rows, s.outputs, func() complex128 { return complex(s.target(), -s.target()/3) })
		result, err := fit(t.Context(), x, y, newel.Options{})
		if err != nil {
			t.Fatal(err)
		}
		s.checkSize(t, result.Model)
		got := make([]complex128, s.outputs)
		for row := range x {
			if err := result.Model.PredictComplex(got, x[row]); err != nil {
				t.Fatal(err)
			}
			for k, want := range y[row] {
				if miss := cmplx.Abs(got[k]-want) / s.spread; !(miss <= reil.Precision) {
					t.Fatalf("row %d is missed by %g of half the range", row, miss)
				}
			}
		}
	})
}

func TestNamesRowsThatCannotBeFitted(t *testing.T) {
	x, y := [][]float64{{1}, {2}, {3}, {2}, {4}, {1}}, [][]float64{{5}, {0}, {7}, {2}, {3}, {5}}
	result, err := fit(t.Context(), x, y, newel.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(result.Notes, func(note string) bool { return strings.HasSuffix(note, ": rows 2 and 4") }) {
		t.Errorf("the notes are %q", result.Notes)
	}
	got := []float64{0}
	if err := result.Model.Predict(got, x[1]); err != nil || math.Abs(got[0]-1) > 1e-6 {
		t.Errorf("they get %v, %v; want their mean, 1", got, err)
	}
	if mse := result.Stairs[len(result.Stairs)-1].TrainMSE; math.Abs(mse-2.0/6) > 1e-6 {
		t.Errorf("the training MSE is %g, want 2/6", mse)
	}
}

func TestStopsAtTheToleranceOrALimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	x, y := matrix(80, 3, random.Float64), matrix(80, 1, random.Float64)
	for name, c := range map[string]struct {
		options   newel.Options
		low, high int
	}{
		"square":    {newel.Options{}, 76, 76},
		"tolerance": {newel.Options{Settings: map[string]string{"tolerance": "0.9"}}, 1, 70},
		"units":     {newel.Options{Units: new(37)}, 37, 37},
		"params":    {newel.Options{MaxParams: 6 + 5*10 + 4}, 10, 10},
	} {
		if result, err := fit(t.Context(), x, y, c.options); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if units := result.Model.Units(); units < c.low || units > c.high {
			t.Errorf("%s: %d nodes, want %d to %d", name, units, c.low, c.high)
		}
	}
}

// On two inputs most nodes are steps, and the last of them decide how much rounding the weights magnify.
func TestStepsKeepTheErrorNearRounding(t *testing.T) {
	const fits, wanted = 16, 10.75
	random := rand.New(rand.NewPCG(1, 0))
	digits := 0.0
	for range fits {
		result, err := fit(t.Context(), matrix(150, 2, random.NormFloat64), matrix(150, 1, random.NormFloat64), newel.Options{})
		if err != nil {
			t.Fatal(err)
		}
		stairs := result.Model.Stairs()
		digits -= math.Log10(stairs[len(stairs)-1].TrainMSE) / 2 / fits
	}
	if digits < wanted {
		t.Errorf("the fits have %.2f digits on average, want %v", digits, wanted)
	}
}

func TestRefusesTooManyRows(t *testing.T) {
	x := matrix(reil.MaxRows+1, 1, rand.New(rand.NewPCG(1, 0)).Float64)
	if _, err := fit(t.Context(), x, x, newel.Options{}); err == nil || !strings.Contains(err.Error(), "use method instant") {
		t.Errorf("got %v", err)
	}
}

func TestGivesTheSameModelOnAnyThreads(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	x, y := matrix(500, 2, random.Float64), matrix(500, 2, random.Float64)
	var files [2]bytes.Buffer
	for i, threads := range []int{1, 3} {
		result, err := fit(t.Context(), x, y, newel.Options{Threads: threads})
		if err != nil {
			t.Fatal(err)
		}
		if err := result.Model.Save(&files[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("the models differ")
	}
}

func TestResumesToTheSameModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	x, y := matrix(60, 1, random.Float64), matrix(60, 2, random.Float64)
	var checkpoint, whole, resumed bytes.Buffer
	result, err := fit(t.Context(), x, y, newel.Options{Monitor: newel.Monitor{Stair: func(p newel.Progress) error {
		if len(p.Stairs) == 20 {
			return p.Checkpoint(&checkpoint)
		}
		return nil
	}}})
	if err != nil {
		t.Fatal(err)
	}
	again, err := fit(t.Context(), x, y, newel.Options{Resume: &checkpoint})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(result.Model.Save(&whole), again.Model.Save(&resumed)); err != nil || !bytes.Equal(whole.Bytes(), resumed.Bytes()) {
		t.Errorf("the models differ (%v)", err)
	}
}
