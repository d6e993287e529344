package newel_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/export"
	"github.com/newel-ml/newel/spec"
)

func evenly(rows int, from, to float64) []float64 {
	return drawn(rows, func(i int) float64 { return from + (to-from)*float64(i)/float64(rows-1) })
}

func tabulated(t *testing.T, x []float64, f func(float64) float64) newel.Data {
	t.Helper()
	return tableData(t, dataset.Reals("x", x), dataset.Reals("y", drawn(len(x), func(i int) float64 { return f(x[i]) })))
}

func within(limit float64) newel.Options {
	return newel.Options{MaxError: newel.Tolerance{Limit: limit}}
}

func chosenStair(model *newel.Model) *spec.Stair { return model.Spec().Stair(model.Units()) }

// worstOver returns a model's largest error at some inputs, measured as its limit is.
func worstOver(t *testing.T, model *newel.Model, x []float64, f func(float64) float64) (worst float64) {
	t.Helper()
	relative := model.Spec().MaxError.Relative
	for _, x := range x {
		miss := math.Abs(predictOne(t, model, x) - f(x))
		if relative {
			miss /= math.Abs(f(x))
		}
		worst = max(worst, miss)
	}
	return worst
}

func TestMaxErrorHoldsBetweenTheRowsWithFewParameters(t *testing.T) {
	for name, c := range map[string]struct {
		f        func(float64) float64
		from, to float64
		limit    newel.Tolerance
		params   int
	}{
		"a divider":                     {func(r float64) float64 { return 1 / (1/298.15 + math.Log(r/(1-r))/3950) }, 0.02, 0.97, newel.Tolerance{Limit: 0.1}, 9},
		"a share of a negative target":  {func(x float64) float64 { return -x - math.Exp(3*x) }, 0, 3, newel.Tolerance{Limit: 1e-5, Relative: true}, 4},
		"a cubic":                       {func(x float64) float64 { return x*x*x - 0.3*x*x + x }, -1, 1, newel.Tolerance{Limit: 1e-7}, 4},
		"an eccentric wheel":            {func(x float64) float64 { return math.Sin(x+1) + 0.2*math.Sin(4*x) }, 0, 6.3, newel.Tolerance{Limit: 1e-4}, 7},
		"a line, which no log improves": {func(x float64) float64 { return 3*x + 2 }, 1, 100, newel.Tolerance{Limit: 1e-8, Relative: true}, 2},
		"Antoine's law, which one does": {func(x float64) float64 { return math.Exp(16.3 - 3816/(x+227)) }, 0, 200, newel.Tolerance{Limit: 1e-4, Relative: true}, 6},
	} {
		x := evenly(80, c.from, c.to)
		model := fitModel(t, tabulated(t, x, c.f), newel.Options{MaxError: c.limit})
		stair := chosenStair(model)
		if worst := worstOver(t, model, evenly(1000, c.from, c.to), c.f); worst > c.limit.Limit || stair.Params > c.params {
			t.Errorf("%s: a worst error of %g with %d parameters, want at most %d", name, worst, stair.Params, c.params)
		}
		if worst := worstOver(t, model, x, c.f); math.Abs(worst-stair.Worst.Train) > 1e-4*c.limit.Limit {
			t.Errorf("%s: the worst error on the rows is %g, and is reported as %g", name, worst, stair.Worst.Train)
		}
		for _, other := range model.Stairs() {
			if isWithin := other.Worst.Max() <= c.limit.Limit; isWithin != (other.Units == model.Units()) {
				t.Errorf("%s: chose stair %d, of %+v", name, model.Units(), model.Stairs())
			}
		}
	}
}

// The best cubic misses x⁴ on -1 to 1 by 1/8, as Chebyshev showed, and so does the best quadratic. Least squares misses by 8/35.
func TestMaxErrorReachesTheMinimaxPolynomial(t *testing.T) {
	options := within(0.135)
	options.MaxUnits = new(0)
	for _, rows := range []int{101, 5001} {
		stair := chosenStair(fitModel(t, tabulated(t, evenly(rows, -1, 1), func(x float64) float64 { return x * x * x * x }), options))
		if stair.Params != 3 || math.Abs(stair.Worst.Train-0.125) > 0.003 {
			t.Errorf("%d rows: a worst error of %g with %d parameters", rows, stair.Worst.Train, stair.Params)
		}
	}
}

func TestMaxErrorHeedsOneRowAmongMany(t *testing.T) {
	x := evenly(20_000, 0, 1)
	options := within(0.55)
	options.MaxParams, options.Validation = 2, tabulated(t, evenly(9, 0, 1), func(x float64) float64 { return 5 * x })
	model := fitModel(t, tabulated(t, x, func(at float64) float64 { return 5*at + map[float64]float64{x[10_007]: 1}[at] }), options)
	if worst := chosenStair(model).Worst.Train; math.Abs(worst-0.5) > 0.01 {
		t.Errorf("a line misses a spike of 1 by %g", worst)
	}
}

func TestMaxErrorAsksNoFoldToGuessAnEnd(t *testing.T) {
	// Without its last row, a line would miss that by 0.1.
	options := within(0.07)
	options.MaxParams = 2
	model := fitModel(t, tabulated(t, evenly(12, 0, 11), func(x float64) float64 { return x + 0.1*math.Floor(x/11) }), options)
	if held := chosenStair(model).HeldOut; held.Rows != 10 {
		t.Errorf("%d rows were held out", held.Rows)
	}
}

func TestMaxErrorFailsOnNoiseThatOnlyTheTrainingRowsWouldPass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := tabulated(t, evenly(12, 0, 1), func(x float64) float64 { return x + 0.1*(2*random.Float64()-1) })
	options := within(0.01)
	options.Unit = "tanh"
	result, err := newel.Fit(t.Context(), data, options)
	if result != nil || !errors.Is(err, newel.ErrMaxError) || errors.Is(err, newel.ErrOption) {
		t.Fatalf("got %v", err)
	}
	best := check(strconv.ParseFloat(regexp.MustCompile(`([\d.]+) on held-out`).FindStringSubmatch(err.Error())[1], 64))(t)
	if best < 0.03 || best > 0.2 {
		t.Errorf("noise of up to 0.1 gives %q", err)
	}
}

func TestMaxErrorCoversValidationRowsAndEveryTarget(t *testing.T) {
	table := func(x []float64) newel.Data {
		big, small := drawn(len(x), func(i int) float64 { return 1e6 * math.Sqrt(x[i]) }), drawn(len(x), func(i int) float64 { return -1 / (x[i] + 1) })
		return tableData(t, dataset.Reals("x", x), dataset.Reals("big", big), dataset.Reals("small", small))
	}
	held := evenly(33, 1.01, 9.9)
	options := newel.Options{Targets: []string{"big", "small"}, MaxError: newel.Tolerance{Limit: 1e-3, Relative: true}, Validation: table(held)}
	model, worst, y := fitModel(t, table(evenly(40, 1, 10)), options), 0.0, make([]float64, 2)
	for _, x := range held {
		if err := model.Predict(y, []float64{x}); err != nil {
			t.Fatal(err)
		}
		worst = max(worst, math.Abs(y[0]/(1e6*math.Sqrt(x))-1), math.Abs(y[1]*(x+1)+1))
	}
	if reported := chosenStair(model).Worst.HeldOut; worst > 1e-3 || math.Abs(worst-reported) > 1e-9 {
		t.Errorf("the worst error is %g, and is reported as %g", worst, reported)
	}
}

func TestMaxErrorFallsBackOnARaceForAComplexTarget(t *testing.T) {
	x := evenly(60, -1, 1)
	resonance := drawn(len(x), func(i int) complex128 { return cmplx.Exp(complex(0, 3*x[i])) })
	result := check(newel.Fit(t.Context(), tableData(t, dataset.Reals("x", x), dataset.Complexes("y", resonance)), within(1e-3)))(t)
	score := scoreOf(t, result.Model, tableData(t, dataset.Reals("x", x), dataset.Complexes("y", resonance)))
	if worst := score.Targets[0].Max; worst > 1e-3 || math.Abs(worst-chosenStair(result.Model).Worst.Train) > 1e-12 {
		t.Errorf("the worst error is %g, and is reported as %+v", worst, chosenStair(result.Model).Worst)
	}
	if !strings.Contains(strings.Join(result.Notes, "\n"), "least squares") {
		t.Errorf("the notes are %q", result.Notes)
	}
}

func TestMaxErrorChoosesAmongPoles(t *testing.T) {
	f := evenly(60, 0.5, 2)
	resonance := drawn(len(f), func(i int) complex128 { return 1 / complex(1, 5*(f[i]-1/f[i])) })
	model := fitModel(t, tableData(t, dataset.Reals("f", f), dataset.Complexes("z", resonance)), within(1e-6))
	if kinds := kindsOf(model); kinds["pole"] != 2 || chosenStair(model).Worst.Max() > 1e-6 {
		t.Errorf("got %v, with the worst errors %+v", kinds, chosenStair(model).Worst)
	}
}

// Forty rows of six inputs are too few for nets without a race's decay.
func TestMaxErrorFallsBackOnARaceForFewRowsOfManyInputs(t *testing.T) {
	data := inCube(t, 1, 40, 6, 0, func(x []float64) float64 { return math.Abs(x[0]) + x[1]*x[2] + x[3]*x[3] })
	if worst := scoreOf(t, fitModel(t, data, within(0.1)), data).Targets[0].Max; worst > 0.1 {
		t.Errorf("the worst error is %g", worst)
	}
}

func TestSteepExponentialFitsInSinglePrecision(t *testing.T) {
	options := within(1e-3)
	options.Unit = "exp"
	model := fitModel(t, tabulated(t, evenly(300, -1, 1), func(x float64) float64 { return x + math.Exp(120*(x-1)) }), options)
	if err := export.Write(new(bytes.Buffer), model, export.C, export.Options{Float: true}); err != nil || chosenStair(model).Params != 4 {
		t.Errorf("%d parameters, and error %v", chosenStair(model).Params, err)
	}
}

func TestMaxErrorGivesTheSameFileOnAnyThreadsAndWhenResumed(t *testing.T) {
	data, options := tabulated(t, evenly(40, -1, 2), math.Atan), within(0.01)
	var checkpoints []*bytes.Buffer
	watched := options
	watched.Threads = 1
	watched.Monitor.Stair = func(p newel.Progress) error {
		checkpoints = append(checkpoints, new(bytes.Buffer))
		return p.Checkpoint(checkpoints[len(checkpoints)-1])
	}
	want := saved(t, fitModel(t, data, watched))
	options.Threads = 3
	for step, checkpoint := range checkpoints {
		options.Resume = checkpoint
		if !bytes.Equal(saved(t, fitModel(t, data, options)), want) {
			t.Errorf("the file differs when resumed after step %d", step+1)
		}
	}
	if !bytes.Equal(saved(t, check(newel.Load(bytes.NewReader(want)))(t)), want) {
		t.Error("the file differs after loading")
	}
	ctx, cancel := context.WithCancel(t.Context())
	watched.Monitor.Stair = func(newel.Progress) error { cancel(); return nil }
	result, err := newel.Fit(ctx, data, watched)
	if cancel(); !errors.Is(err, context.Canceled) || !strings.Contains(result.Model.Spec().Reason, "not within 0.01") {
		t.Errorf("cancelling gives %v", err)
	}
}

func TestMaxErrorRefusesWhatItCannotDo(t *testing.T) {
	columns := realColumns(1, 30)
	for name, spoil := range map[string]func(*newel.Options, *newel.Data){
		"a negative limit": func(o *newel.Options, _ *newel.Data) { o.MaxError.Limit = -1 },
		"NaN":              func(o *newel.Options, _ *newel.Data) { o.MaxError.Limit = math.NaN() },
		"another method":   func(o *newel.Options, _ *newel.Data) { o.Method = newel.Instant },
		"a signal":         func(o *newel.Options, _ *newel.Data) { o.Signal = new(newel.SignalOptions) },
		"fixed units":      func(o *newel.Options, _ *newel.Data) { o.Units = new(2) },
		"a ridge":          func(o *newel.Options, _ *newel.Data) { o.Ridge = new(0.1) },
		"weights":          func(_ *newel.Options, d *newel.Data) { *d = weighted(t, columns, upToThree) },
		"labels": func(_ *newel.Options, d *newel.Data) {
			*d = tableData(t, columns[0], dataset.Texts("y", drawn(30, func(i int) string { return "ab"[i%2:][:1] })))
		},
	} {
		options, data := within(0.1), tableData(t, columns...)
		spoil(&options, &data)
		if _, err := newel.Fit(t.Context(), data, options); !errors.Is(err, newel.ErrOption) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	share := newel.Options{MaxError: newel.Tolerance{Limit: 0.01, Relative: true}}
	if _, err := newel.Fit(t.Context(), tabulated(t, evenly(9, 0, 1), math.Sin), share); err == nil || !strings.Contains(err.Error(), `"y" is 0`) {
		t.Errorf("a share of 0 gives %v", err)
	}
}

func TestMaxErrorOnTinyTables(t *testing.T) {
	for name, c := range map[string]struct {
		x, y []float64
		want string
	}{
		"one row":         {[]float64{1.5}, []float64{2}, "too few"},
		"two rows":        {[]float64{1.5, 2}, []float64{2, 7}, "the best reached"},
		"constant input":  {[]float64{3, 3, 3, 3}, []float64{1, 2, 4, 5}, "the best reached"},
		"constant target": {[]float64{0.5, 2, 3.5, 7}, []float64{3, 3, 3, 3}, ""},
		"three on a line": {[]float64{0.5, 2, 4}, []float64{1, 4, 8}, ""},
	} {
		_, err := newel.Fit(t.Context(), tableData(t, dataset.Reals("x", c.x), dataset.Reals("y", c.y)), within(0.01))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
