package instant_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// generate draws inputs from (-1, 1), and gives each row as many times as repeats, with fresh noise.
func generate(seed uint64, rows, repeats, inputs int, noise float64, f func([]float64) float64) (x, y [][]float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range rows {
		row := make([]float64, inputs)
		for i := range row {
			row[i] = 2*random.Float64() - 1
		}
		for range repeats {
			x, y = append(x, row), append(y, []float64{f(row) + noise*random.NormFloat64()})
		}
	}
	return x, y
}

func function(seed uint64, rows, inputs int, noise float64, f func([]float64) float64) newel.Data {
	return must(newel.FromRows(generate(seed, rows, 1, inputs, noise, f)))
}

func wave(x []float64) float64 { return math.Sin(3*x[0]) * x[1] }

func fit(t *testing.T, data newel.Data, options newel.Options) *newel.Result {
	t.Helper()
	options.Method = newel.Instant
	result, err := newel.Fit(t.Context(), data, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mse(t *testing.T, model *newel.Model, data newel.Data) float64 {
	return must(model.Evaluate(t.Context(), data, newel.EvaluateOptions{}))[0].MSE
}

func estimate(model *newel.Model) float64 { return model.Spec().Stair(model.Units()).HeldOut.MSE[0] }

func saved(model *newel.Model) string {
	var file strings.Builder
	must(0, model.Save(&file))
	return file.String()
}

func TestStairsReportTheirErrorsAndDescend(t *testing.T) {
	train := function(1, 600, 4, 0.1, wave)
	result := fit(t, train, newel.Options{MaxUnits: new(128)})
	test := mse(t, result.Model, function(2, 2000, 4, 0.1, wave))
	if estimate := estimate(result.Model); test > 0.013 || math.Abs(estimate/test-1) > 0.2 {
		t.Errorf("the test MSE is %g and its estimate %g, with noise of 0.01", test, estimate)
	}
	for i, stair := range result.Stairs {
		if want := mse(t, must(result.Model.WithUnits(stair.Units)), train); math.Abs(stair.TrainMSE/want-1) > 1e-8 {
			t.Errorf("%d units: the training MSE is %g, want %g", stair.Units, stair.TrainMSE, want)
		}
		if i > 0 && stair.TrainMSE > result.Stairs[i-1].TrainMSE {
			t.Errorf("the training MSE rises at %d units", stair.Units)
		}
	}
}

func TestNoiseGivesAConstant(t *testing.T) {
	constants := 0
	for seed := range uint64(12) {
		data := function(seed, []int{20, 100, 400}[seed%3], 1+int(seed), 1, func([]float64) float64 { return 0 })
		if result := fit(t, data, newel.Options{MaxUnits: new(48)}); result.Stairs[0].Params == 1 && result.Model.Units() == 0 &&
			strings.Contains(result.Notes[0], "a constant") {
			constants++
		}
	}
	if constants < 11 {
		t.Errorf("a constant on %d of 12 draws", constants)
	}
}

// Each specimen has its own offset, which a fit can remember but not predict.
func TestRepeatsAndGroupsDoNotFoolTheEstimate(t *testing.T) {
	rough := func(x []float64) float64 { return x[0] + 0.4*math.Sin(1e6*x[1]) }
	x, y := generate(1, 90, 6, 3, 0.01, rough)
	random, columns := rand.New(rand.NewPCG(2, 0)), make([]dataset.Column, 5)
	for c, name := range []string{"x1", "x2", "x3", "specimen", "y1"} {
		columns[c] = dataset.Reals(name, nil)
		for row := range x {
			columns[c].Re = append(columns[c].Re, slices.Concat(x[row], []float64{float64(row / 6)}, y[row])[c])
		}
	}
	for row := range x {
		columns[2].Re[row] += 1e-4 * random.NormFloat64()
	}
	test := function(3, 2000, 3, 0.01, rough)
	for name, model := range map[string]*newel.Model{
		"repeats": fit(t, must(newel.FromRows(x, y)), newel.Options{MaxUnits: new(128)}).Model,
		"groups":  fit(t, newel.Data{Source: must(dataset.NewTable("t", columns...))}, newel.Options{MaxUnits: new(128), Group: "specimen"}).Model,
	} {
		if got := mse(t, model, test); got > 0.1 || math.Abs(estimate(model)/got-1) > 0.3 {
			t.Errorf("%s: the test MSE is %g and its estimate %g, where 0.08 is the best possible", name, got, estimate(model))
		}
	}
}

// NIST's Wampler 1: every coefficient of the polynomial is 1.
func TestPlainLeastSquaresKeepsItsDigits(t *testing.T) {
	var x, y [][]float64
	for v := 0.0; v <= 20; v++ {
		row := []float64{v, v * v, v * v, v * v * v, math.Pow(v, 4), math.Pow(v, 5), 7}
		x, y = append(x, row), append(y, []float64{1 + v + row[1] + row[3] + row[4] + row[5]})
	}
	model, got := fit(t, must(newel.FromRows(x, y)), newel.Options{Units: new(0), Ridge: new(0.0)}).Model, []float64{0}
	if err := model.Predict(got, []float64{1, 0, 0, 0, 0, 0, 7}); err != nil || math.Abs(got[0]-2) > 1e-8 {
		t.Errorf("the first two coefficients sum to %.12f (%v)", got[0], err)
	}
}

func TestFitsComplexDataThatIsNotHolomorphic(t *testing.T) {
	draw := func(seed uint64) newel.Data {
		parts, _ := generate(seed, 1000, 1, 2, 0, wave)
		var x, y [][]complex128
		for _, p := range parts {
			z := complex(p[0], p[1])
			x, y = append(x, []complex128{z}), append(y, []complex128{z*cmplx.Conj(z)*z + 1i*cmplx.Conj(z)})
		}
		return must(newel.FromRows(x, y))
	}
	if got := mse(t, fit(t, draw(1), newel.Options{Units: new(40)}).Model, draw(2)); got > 1e-4 {
		t.Errorf("the test MSE is %g", got)
	}
}

// Units that stray from the two directions are wasted on the other fourteen.
func TestUnitsTurnTowardsTheFewDirectionsThatMatter(t *testing.T) {
	ridges := func(x []float64) float64 { return math.Sin(2*(x[0]+x[5]-x[9])) * (x[1] - x[2] + x[12]) }
	model := fit(t, function(1, 4000, 16, 0.01, ridges), newel.Options{Units: new(192)}).Model
	if got := mse(t, model, function(2, 2000, 16, 0.01, ridges)); got > 0.025 {
		t.Errorf("the test MSE is %g, where the variance is 0.5", got)
	}
}

func TestSortedDataBeyondTheSampleFitsAsWell(t *testing.T) {
	x, y := generate(1, 150_000, 1, 2, 0.1, wave)
	test, options := function(2, 3000, 2, 0.1, wave), newel.Options{Units: new(32)}
	shuffled := mse(t, fit(t, must(newel.FromRows(x, y)), options).Model, test)
	for i := range x {
		x[i] = append(x[i], y[i][0])
	}
	slices.SortFunc(x, func(a, b []float64) int { return int(math.Copysign(1, a[2]-b[2])) })
	for i := range x {
		x[i], y[i] = x[i][:2], x[i][2:]
	}
	train := must(newel.FromRows(x, y))
	result := fit(t, train, options)
	if sorted := mse(t, result.Model, test); sorted > 1.05*shuffled {
		t.Errorf("the test MSE is %g sorted, and %g shuffled", sorted, shuffled)
	}
	if got, want := result.Stairs[len(result.Stairs)-1].TrainMSE, mse(t, result.Model, train); math.Abs(got/want-1) > 1e-6 {
		t.Errorf("the training MSE is %g, but that of all the rows is %g", got, want)
	}
}

func TestHonoursItsOptions(t *testing.T) {
	data := function(1, 300, 3, 0.05, wave)
	for name, c := range map[string]struct {
		options newel.Options
		holds   func(m *newel.Model, top newel.Stair) bool
	}{
		"units":      {newel.Options{Units: new(13)}, func(m *newel.Model, top newel.Stair) bool { return m.Units() == 13 && top.Units == 13 }},
		"max units":  {newel.Options{MaxUnits: new(21)}, func(_ *newel.Model, top newel.Stair) bool { return top.Units == 21 }},
		"max params": {newel.Options{MaxParams: 58}, func(_ *newel.Model, top newel.Stair) bool { return top.Params == 54 }},
		"unit":       {newel.Options{Units: new(9), Unit: "gated"}, func(m *newel.Model, _ newel.Stair) bool { return m.Spec().Unit() == "gated" }},
		"ridge": {newel.Options{Units: new(30), Ridge: new(1e9)}, func(_ *newel.Model, top newel.Stair) bool {
			return top.TrainMSE > 0.15
		}},
		"validation": {newel.Options{MaxUnits: new(32), Validation: function(2, 77, 3, 0.05, wave)}, func(m *newel.Model, _ newel.Stair) bool {
			return math.Abs(estimate(m)/mse(t, m, function(2, 77, 3, 0.05, wave))-1) < 1e-8
		}},
	} {
		if result := fit(t, data, c.options); !c.holds(result.Model, result.Stairs[len(result.Stairs)-1]) {
			t.Errorf("%s: got %+v", name, result.Stairs)
		}
	}
	for _, options := range []newel.Options{{Ensemble: 3}, {Units: new(100_000)}, {Settings: map[string]string{"scale": "2"}}} {
		options.Method = newel.Instant
		if _, err := newel.Fit(t.Context(), data, options); !errors.Is(err, newel.ErrOption) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}

func TestThreadsAndResumingChangeNothing(t *testing.T) {
	data := function(1, 6000, 5, 0.001, func(x []float64) float64 { return wave(x) * wave(x[2:]) })
	options := newel.Options{Method: newel.Instant, MaxUnits: new(160), KeepState: true, Threads: 1}
	want := saved(fit(t, data, options).Model)

	var checkpoint bytes.Buffer
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Threads, options.Monitor.Stair = 5, func(p newel.Progress) error {
		cancel()
		return p.Checkpoint(&checkpoint)
	}
	if result, err := newel.Fit(ctx, data, options); !errors.Is(err, context.Canceled) || result.Model.Units() != 128 {
		t.Fatalf("cancelling gave %v", err)
	}
	options.Resume, options.Monitor.Stair = &checkpoint, nil
	if result := fit(t, data, options); saved(result.Model) != want || result.State.Units() != 160 {
		t.Error("the models differ")
	}
}

func TestAutoLeavesWideDataToInstant(t *testing.T) {
	testkit.Long(t)
	var plan newel.Plan
	line := func(x []float64) float64 { return x[0] - x[2099] }
	options := newel.Options{MaxUnits: new(64), Monitor: newel.Monitor{Start: func(p newel.Plan) { plan = p }}}
	result := must(newel.Fit(t.Context(), function(1, 2500, 2100, 0.01, line), options))
	if plan.Method != newel.Instant || !strings.Contains(fmt.Sprint(plan.Notes), "the method is instant, because") {
		t.Errorf("the plan is %s, with notes %q", plan.Method, plan.Notes)
	}
	if got := mse(t, result.Model, function(2, 300, 2100, 0.01, line)); got > 1e-3 {
		t.Errorf("the test MSE is %g", got)
	}
}
