package newel_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

func check[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func tableData(t testing.TB, columns ...dataset.Column) newel.Data {
	t.Helper()
	return newel.Data{Source: check(dataset.NewTable("table", columns...))(t)}
}

func drawn[T any](rows int, value func(row int) T) []T {
	values := make([]T, rows)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// realColumns has inputs a and b, and a target y that two tanh units give, with noise of 0.01.
func realColumns(seed uint64, rows int) []dataset.Column {
	random := rand.New(rand.NewPCG(seed, 1))
	a, b := drawn(rows, func(int) float64 { return random.NormFloat64() }), drawn(rows, func(int) float64 { return 100 + 10*random.Float64() })
	y := drawn(rows, func(i int) float64 { return math.Tanh(2*a[i]) - math.Tanh(a[i]+b[i]/3-35) + 0.01*random.NormFloat64() })
	return []dataset.Column{dataset.Reals("a", a), dataset.Reals("b", b), dataset.Reals("y", y)}
}

func complexColumns(seed uint64, rows int) []dataset.Column {
	random := rand.New(rand.NewPCG(seed, 2))
	x := drawn(rows, func(int) complex128 { return complex(random.Float64(), random.Float64()) })
	y := drawn(rows, func(i int) complex128 {
		return (2-1i)/(1+cmplx.Exp(-(3+1i)*x[i]+1)) + 0.01*complex(random.NormFloat64(), random.NormFloat64())
	})
	return []dataset.Column{dataset.Complexes("x", x), dataset.Complexes("y", y)}
}

func saved(t testing.TB, model *newel.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func scoreOf(t testing.TB, model *newel.Model, data newel.Data) newel.Score {
	t.Helper()
	return check(model.Evaluate(t.Context(), data, newel.EvaluateOptions{}))(t)[0]
}

// conforming has quick options for every method, and the share of the variance that it must explain with them.
var conforming = []struct {
	options  newel.Options
	explains float64
}{
	{newel.Options{Method: newel.Race, MaxUnits: new(3)}, 0.995},
	{newel.Options{Method: newel.Race, MaxUnits: new(6), Ensemble: 2}, 0.995},
	{newel.Options{Method: newel.SSF, MaxUnits: new(2), Settings: map[string]string{"max-steps": "150"}}, 0.995},
	{newel.Options{Method: newel.BFGS, MaxUnits: new(2), Settings: map[string]string{"max-steps": "150", "restarts": "6"}}, 0.995},
	{newel.Options{Method: newel.BP, MaxUnits: new(2), Settings: map[string]string{"max-steps": "400", "restarts": "3"}}, 0.9},
}

func forEachMethod(t *testing.T, test func(t *testing.T, data newel.Data, options newel.Options, explains float64)) {
	for _, c := range conforming {
		for field, columns := range map[string][]dataset.Column{"real": realColumns(1, 120), "complex": complexColumns(1, 80)} {
			t.Run(fmt.Sprint(c.options.Method, "/", field), func(t *testing.T) { test(t, tableData(t, columns...), c.options, c.explains) })
		}
	}
}

func TestEveryMethodFitsAndReportsItsTrueErrors(t *testing.T) {
	forEachMethod(t, func(t *testing.T, data newel.Data, options newel.Options, explains float64) {
		model := check(newel.Fit(t.Context(), data, options))(t).Model
		scores, stairs := check(model.Evaluate(t.Context(), data, newel.EvaluateOptions{AllStairs: true}))(t), model.Stairs()
		for i, stair := range stairs {
			if math.Abs(stair.TrainMSE-scores[i].MSE) > 1e-9*stairs[0].TrainMSE {
				t.Errorf("%d units: training MSE %g, but its predictions have %g", stair.Units, stair.TrainMSE, scores[i].MSE)
			}
		}
		if r2 := scoreOf(t, model, data).Targets[0].R2; r2 < explains {
			t.Errorf("R² = %v, want %v", r2, explains)
		}
	})
}

func TestEveryMethodGivesTheSameFileOnAnyThreadsAndAfterLoading(t *testing.T) {
	forEachMethod(t, func(t *testing.T, data newel.Data, options newel.Options, _ float64) {
		var first []byte
		for _, options.Threads = range []int{1, 2, 5} {
			file := saved(t, check(newel.Fit(t.Context(), data, options))(t).Model)
			if first == nil {
				first = saved(t, check(newel.Load(bytes.NewReader(file)))(t))
			}
			if !bytes.Equal(file, first) {
				t.Errorf("the file differs on %d threads", options.Threads)
			}
		}
	})
}

func TestEveryMethodResumesToTheSameFile(t *testing.T) {
	forEachMethod(t, func(t *testing.T, data newel.Data, options newel.Options, _ float64) {
		var checkpoints []*bytes.Buffer
		watched := options
		watched.Monitor.Stair = func(p newel.Progress) error {
			checkpoints = append(checkpoints, new(bytes.Buffer))
			return p.Checkpoint(checkpoints[len(checkpoints)-1])
		}
		want := saved(t, check(newel.Fit(t.Context(), data, watched))(t).Model)
		for step, checkpoint := range checkpoints {
			options.Resume = checkpoint
			if !bytes.Equal(saved(t, check(newel.Fit(t.Context(), data, options))(t).Model), want) {
				t.Errorf("the file differs when resumed after step %d", step+1)
			}
		}
	})
}

func TestEveryMethodKeepsItsFinishedStairsWhenCancelled(t *testing.T) {
	forEachMethod(t, func(t *testing.T, data newel.Data, options newel.Options, _ float64) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var finished []newel.Stair
		options.Monitor.Stair = func(p newel.Progress) error { finished = p.Stairs; return nil }
		options.Monitor.Work = func(int, int) {
			if finished != nil {
				cancel()
			}
		}
		result, err := newel.Fit(ctx, data, options)
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("got error %v, want it cancelled", err)
		}
		if !slices.EqualFunc(result.Stairs, finished, func(a, b newel.Stair) bool { return a.TrainMSE == b.TrainMSE }) {
			t.Errorf("got stairs %v, want %v", result.Stairs, finished)
		}
	})
}

func TestEveryMethodRespectsMaxParamsAndChoosesByValidation(t *testing.T) {
	forEachMethod(t, func(t *testing.T, data newel.Data, options newel.Options, _ float64) {
		options.MaxParams, options.Validation = 17, data
		for _, stair := range check(newel.Fit(t.Context(), data, options))(t).Stairs {
			if stair.Params > 17 || math.Abs(stair.HeldOutMSE/stair.TrainMSE-1) > 1e-6 {
				t.Errorf("got %+v, want at most 17 parameters and the training rows' error on the same rows", stair)
			}
		}
	})
}

func TestScaleAndIdleInputsDoNotChangeTheFit(t *testing.T) {
	columns := realColumns(2, 200)
	scaled := func(c dataset.Column, name string, by float64) dataset.Column {
		return dataset.Reals(name, drawn(200, func(i int) float64 { return by * c.Re[i] }))
	}
	a, b, y := columns[0], columns[1], columns[2]
	data := tableData(t, scaled(a, "a", 1e-12), scaled(b, "b", 1e12), scaled(a, "copy", 1e-12), scaled(a, "zero", 0), scaled(y, "y", 1e9))
	model := check(newel.Fit(t.Context(), data, newel.Options{}))(t).Model
	if rmse := scoreOf(t, model, data).RMSE / 1e9; model.Units() != 2 || rmse > 0.011 {
		t.Errorf("chose %d units with RMSE %g, want 2 units at the noise of 0.01", model.Units(), rmse)
	}
}

func TestScalingOneTargetChangesNoOthersFit(t *testing.T) {
	columns := realColumns(3, 100)
	var errs []float64
	for _, by := range []float64{1, 1 << 30} {
		other := dataset.Reals("other", drawn(100, func(i int) float64 { return by * math.Sin(columns[0].Re[i]) }))
		data := tableData(t, append(columns, other)...)
		model := check(newel.Fit(t.Context(), data, newel.Options{Targets: []string{"y", "other"}, Units: new(3)}))(t).Model
		errs = append(errs, scoreOf(t, model, data).Targets[0].MSE)
	}
	if errs[0] != errs[1] {
		t.Errorf("the first target's MSE went from %g to %g", errs[0], errs[1])
	}
}

func TestTinyAndDegenerateTablesGiveAFiniteModel(t *testing.T) {
	for name, columns := range map[string][2][]float64{
		"one row":         {{1.5}, {2}},
		"two rows":        {{1.5, 2}, {2, 7}},
		"constant input":  {{3, 3, 3, 3}, {1, 2, 4, 5}},
		"constant target": {{0.5, 2, 3.5, 7}, {3, 3, 3, 3}},
	} {
		for _, c := range conforming {
			data := tableData(t, dataset.Reals("x", columns[0]), dataset.Reals("y", columns[1]))
			result, err := newel.Fit(t.Context(), data, c.options)
			if err != nil {
				t.Fatalf("%s, %s: %v", name, c.options.Method, err)
			}
			if mse := scoreOf(t, result.Model, data).MSE; !(mse <= 6.25+1e-9) {
				t.Errorf("%s, %s: MSE %g is worse than the mean's", name, c.options.Method, mse)
			}
		}
	}
}

func TestBadOptionsAreErrOption(t *testing.T) {
	for _, options := range []newel.Options{
		{Method: "best"}, {Unit: "relu"}, {Units: new(-1)}, {Units: new(3), MaxUnits: new(2)}, {Ridge: new(math.NaN())},
		{Threads: -1}, {Ensemble: 3, Units: new(4)}, {Units: new(1_000_000)}, {Method: newel.SSF, Unit: "radial"},
		{Method: newel.Race, Settings: map[string]string{"a": "1"}},
	} {
		if _, err := newel.Fit(t.Context(), tableData(t, realColumns(1, 20)...), options); !errors.Is(err, newel.ErrOption) {
			t.Errorf("%+v: got %v, want ErrOption", options, err)
		}
	}
}
