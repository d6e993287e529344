package newel_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

// conforming has quick options for every method, and the share of the variance that it must explain with them.
var conforming = []struct {
	options  newel.Options
	explains float64
}{
	{newel.Options{Method: newel.Race, MaxUnits: new(3)}, 0.995},
	{newel.Options{Method: newel.Race, MaxUnits: new(6), Ensemble: 2}, 0.995},
	{newel.Options{Method: newel.Race, Unit: "kernel"}, 0.95}, // bounded units cannot place the complex target's pole
	{newel.Options{Method: newel.Instant}, 0.75},              // drawn units cannot place the complex target's pole
	{newel.Options{Method: newel.REIL}, 0.999},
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
		var finished []bool
		watched := options
		watched.Monitor.Stair = func(p newel.Progress) error {
			checkpoints, finished = append(checkpoints, new(bytes.Buffer)), append(finished, p.Finished)
			return p.Checkpoint(checkpoints[len(checkpoints)-1])
		}
		want := saved(t, check(newel.Fit(t.Context(), data, watched))(t).Model)
		if slices.Index(finished, true) != len(finished)-1 {
			t.Errorf("only the last step should be marked as finished: %v", finished)
		}
		for step, checkpoint := range checkpoints {
			if step%3 != 0 && step < len(checkpoints)-2 && os.Getenv("CI") != "true" { // each costs the rest of a fit
				continue
			}
			options.Resume = checkpoint
			if !bytes.Equal(saved(t, check(newel.Fit(t.Context(), data, options))(t).Model), want) {
				t.Errorf("the file differs when resumed after step %d", step+1)
			}
		}
	})
}

func TestEveryMethodKeepsItsFinishedStairsWhenCancelled(t *testing.T) {
	forEachMethod(t, func(t *testing.T, data newel.Data, options newel.Options, _ float64) {
		for steps := range 2 {
			ctx, cancel := context.WithCancel(t.Context())
			var finished [][]newel.Stair
			options.Monitor.Stair = func(p newel.Progress) error { finished = append(finished, p.Stairs); return nil }
			options.Monitor.Work = func(int, int) {
				if len(finished) == steps {
					cancel()
				}
			}
			result, err := newel.Fit(ctx, data, options)
			cancelled := ctx.Err() != nil
			cancel()
			if errors.Is(err, context.Canceled) != cancelled || steps == 0 && !cancelled {
				t.Fatalf("after %d steps: cancelled is %v, and the error %v", steps, cancelled, err)
			}
			sameError := func(a, b newel.Stair) bool { return a.TrainMSE == b.TrainMSE }
			if last := len(finished) - 1; last > steps || last < 0 && len(result.Stairs) != 1 || last >= 0 && !slices.EqualFunc(result.Stairs, finished[last], sameError) {
				t.Errorf("after %d steps: got stairs %v, want the last of %v", steps, result.Stairs, finished)
			}
		}
	})
}

func TestEveryMethodRespectsMaxParams(t *testing.T) {
	forEachMethod(t, func(t *testing.T, data newel.Data, options newel.Options, _ float64) {
		options.MaxParams = 17
		stairs := check(newel.Fit(t.Context(), data, options))(t).Stairs
		if top := stairs[len(stairs)-1]; top.Params > 17 || top.Units == 0 {
			t.Errorf("got %+v, want some units in at most 17 parameters", top)
		}
	})
}

func lowestHeldOut(stairs []newel.Stair) newel.Stair {
	return slices.MinFunc(stairs, func(a, b newel.Stair) int { return cmp.Compare(a.HeldOutMSE, b.HeldOutMSE) })
}

// The validation targets are a plain fit's own predictions, so a method must give up its better fit to the training rows.
func TestEveryMethodChoosesByValidation(t *testing.T) {
	columns := realColumns(1, 120)
	data, plain := tableData(t, columns...), slices.Clone(columns)
	linear := fitModel(t, data, newel.Options{MaxUnits: new(0)})
	plain[2] = dataset.Reals("y", drawn(120, func(i int) float64 {
		return predictOne(t, linear, columns[0].Re[i], columns[1].Re[i])
	}))
	for _, c := range conforming {
		options := c.options
		options.Validation = tableData(t, plain...)
		model := fitModel(t, data, options)
		scores := check(model.Evaluate(t.Context(), options.Validation, newel.EvaluateOptions{AllStairs: true}))(t)
		for i, stair := range model.Stairs() {
			if math.Abs(stair.HeldOutMSE-scores[i].MSE) > 1e-9 {
				t.Errorf("%s, %d units: held-out MSE %g, but %g on the validation rows", options.Method, stair.Units, stair.HeldOutMSE, scores[i].MSE)
			}
		}
		if lowest := lowestHeldOut(model.Stairs()); model.Units() != lowest.Units || lowest.Units >= fitModel(t, data, c.options).Units() {
			t.Errorf("%s chose %d units, of stairs %+v", options.Method, model.Units(), model.Stairs())
		}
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
