package newel_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/testkit"
)

// These tests hold an estimate against the error on new rows, where it is easily wrong.

func normals(random *rand.Rand, rows int) []float64 {
	return drawn(rows, func(int) float64 { return random.NormFloat64() })
}

// fitNoting returns the notes from before and after the fit.
func fitNoting(t *testing.T, data newel.Data, options newel.Options) (model *newel.Model, notes string) {
	t.Helper()
	options.Monitor.Start = func(s newel.Plan) { notes = strings.Join(s.Notes, "\n") }
	result := check(newel.Fit(t.Context(), data, options))(t)
	return result.Model, notes + strings.Join(result.Notes, "\n")
}

func curve(t *testing.T, rows int, noise float64, f func(x float64) float64) newel.Data {
	t.Helper()
	random, x := rand.New(rand.NewPCG(1, 20)), drawn(rows, func(i int) float64 { return float64(i) / float64(rows-1) })
	return tableData(t, dataset.Reals("x", x), dataset.Reals("y", drawn(rows, func(i int) float64 { return f(x[i]) + noise*random.NormFloat64() })))
}

func forBothDefaults(t *testing.T, test func(t *testing.T, options newel.Options)) {
	for _, method := range []newel.Method{newel.Race, newel.Instant} {
		t.Run(string(method), func(t *testing.T) { test(t, newel.Options{Method: method}) })
	}
}

// A fold that had seen its own rows would beat the mean on some stair, since these nets can memorise them.
func TestNoStairPromisesToPredictNoise(t *testing.T) {
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		for seed := range uint64(6) {
			random, columns := rand.New(rand.NewPCG(seed, 21)), []dataset.Column(nil)
			for _, name := range []string{"a", "b", "c", "d", "e", "y"} {
				columns = append(columns, dataset.Complexes(name, drawn(40, func(int) complex128 { return complex(random.NormFloat64(), random.NormFloat64()) })))
			}
			model := fitModel(t, tableData(t, columns...), options)
			for _, stair := range model.Stairs() {
				if stair.HeldOutMSE < 0.8*model.Stairs()[0].HeldOutMSE || model.Units() != 0 {
					t.Errorf("seed %d: chose %d units, of stairs %+v", seed, model.Units(), model.Stairs())
				}
			}
		}
	})
}

func TestAConstantTargetHasNoOutliers(t *testing.T) {
	if _, notes := fitNoting(t, curve(t, 60, 0, func(float64) float64 { return 3 }), newel.Options{}); strings.Contains(notes, "far from") {
		t.Error(notes)
	}
}

func TestRowsThatDriftAreHeldOutInStretches(t *testing.T) {
	testkit.Long(t)
	random := rand.New(rand.NewPCG(2, 22))
	drift := func(name string) dataset.Column {
		level := random.NormFloat64()
		return dataset.Reals(name, drawn(1500, func(int) float64 { level = 0.99*level + 0.141*random.NormFloat64(); return level }))
	}
	data := tableData(t, drift("a"), drift("b"), drift("c"), drift("d"), drift("y"))
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		if model, notes := fitNoting(t, data, options); math.Abs(heldOutRMSE(model)-1) > 0.35 || !strings.Contains(notes, "the rows are ordered") {
			t.Errorf("estimated %g for a target of deviation 1 that the inputs say nothing of; notes: %s", heldOutRMSE(model), notes)
		}
	})
}

func TestAnOrderColumnFindsTheTimeInShuffledRows(t *testing.T) {
	testkit.Long(t)
	const rows = 600
	random := rand.New(rand.NewPCG(3, 23))
	days := random.Perm(rows)
	wave := func(name string, period float64) dataset.Column {
		return dataset.Reals(name, drawn(rows, func(i int) float64 { return math.Sin(float64(days[i]) / period) }))
	}
	dates := drawn(rows, func(i int) string { return time.Date(2020, 1, days[i], 0, 0, 0, 0, time.UTC).Format(time.DateOnly) })
	numbers := drawn(rows, func(i int) float64 { return float64(days[i]) })
	for _, when := range []dataset.Column{dataset.Texts("when", dates), dataset.Reals("when", numbers)} {
		data := tableData(t, when, wave("a", 101), wave("b", 173), wave("y", 9))
		model := fitModel(t, data, newel.Options{Order: "when", MaxUnits: new(6)})
		if m := model.Spec(); heldOutRMSE(model) < 0.6 || !strings.Contains(m.HeldOutBy, "stretches of time") || len(m.Schema.Inputs) != 2 {
			t.Errorf("estimated %g by %s, from %v", heldOutRMSE(model), m.HeldOutBy, m.Schema.Inputs)
		}
	}
	dates[4] = "01/02/2020"
	_, err := newel.Fit(t.Context(), tableData(t, dataset.Texts("when", dates), wave("a", 101), wave("y", 9)), newel.Options{Order: "when"})
	if err == nil || !strings.Contains(err.Error(), `row 5, column "when": "01/02/2020"`) {
		t.Errorf("an ambiguous date gave %v", err)
	}
}

// A unit that turns once more between two swept values fits the grid as well as the right one.
func TestASweepIsJudgedBetweenItsValues(t *testing.T) {
	testkit.Long(t)
	draw := func(settings ...float64) newel.Data {
		const points = 200
		f := drawn(points*len(settings), func(i int) float64 { return float64(i%points) / points })
		length := drawn(len(f), func(i int) float64 { return settings[i/points] })
		s := drawn(len(f), func(i int) complex128 { return cmplx.Exp(complex(0, -3*f[i]*length[i])) / complex(1, f[i]) })
		return tableData(t, dataset.Reals("f", f), dataset.Reals("length", length), dataset.Complexes("s", s))
	}
	for seed := range uint64(4) {
		model, notes := fitNoting(t, draw(1, 1.25, 1.5, 1.75, 2), newel.Options{MaxUnits: new(6), Seed: seed})
		rmse := scoreOf(t, model, draw(1.1, 1.4, 1.6, 1.9)).RMSE
		if rmse > 0.03 || heldOutRMSE(model) < rmse/3 || !strings.Contains(notes, "whole inner values of length") {
			t.Errorf("seed %d: RMSE %g between the values, estimated %g; notes: %s", seed, rmse, heldOutRMSE(model), notes)
		}
	}
}

func TestCleanCurvesAreFittedInEveryRow(t *testing.T) {
	testkit.Long(t)
	for name, c := range map[string]struct {
		rows        int
		noise, rmse float64
		f           func(x float64) float64
	}{
		"parabola":     {15, 0, 1e-3, func(x float64) float64 { return (x - 0.5) * (x - 0.5) }},
		"sine":         {50, 0, 1e-2, func(x float64) float64 { return math.Sin(6 * math.Pi * x) }},
		"a noisy sine": {168, 0.17, 0.2, func(x float64) float64 { return math.Sin(16 * math.Pi * x) }},
		"peak":         {201, 0.02, 0.2, func(x float64) float64 { return 1 + x + 20/(1+square((x-0.4)/0.002)) }},
		"two knees":    {21, 0, 0.01, func(x float64) float64 { return 3.2 + x/6 - 0.7*math.Exp(-30*x) + math.Exp(60*(x-1))/4 }},
	} {
		data := curve(t, c.rows, c.noise, c.f)
		model, notes := fitNoting(t, data, newel.Options{})
		if rmse := scoreOf(t, model, data).RMSE; rmse > c.rmse || strings.Contains(notes, "far from") {
			t.Errorf("%s: RMSE %g with %d units, want %g; notes: %s", name, rmse, model.Units(), c.rmse, notes)
		}
	}
}

func TestAHeavyTailCountsInTheEstimate(t *testing.T) {
	draw := func(seed uint64, rows int) newel.Data {
		random := rand.New(rand.NewPCG(seed, 24))
		x := normals(random, rows)
		y := drawn(rows, func(i int) float64 { return 10*x[i] + random.NormFloat64() })
		for i := 0; i < rows; i += 66 {
			y[i] += 2000 + 3000*random.Float64()
		}
		return tableData(t, dataset.Reals("x", x), dataset.Reals("y", y))
	}
	model := fitModel(t, draw(1, 1000), newel.Options{})
	if rmse := scoreOf(t, model, draw(2, 10_000)).RMSE; math.Abs(heldOutRMSE(model)/rmse-1) > 0.2 {
		t.Errorf("estimated %g, for %g", heldOutRMSE(model), rmse)
	}
}

func TestRareClaimsAreNotNoiseAndTheirIntervalHolds(t *testing.T) {
	const rows = 6000
	draw := func(seed uint64) (x, y []float64) {
		random := rand.New(rand.NewPCG(seed, 25))
		x, y = normals(random, rows), make([]float64, rows)
		for i := range y {
			if random.Float64() < 0.005*math.Exp(x[i]) {
				y[i] = 4000 + 900*random.NormFloat64()
			}
		}
		return x, y
	}
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		x, y := draw(1)
		model, notes := fitNoting(t, tableData(t, dataset.Reals("x", x), dataset.Reals("y", y)), options)
		x, y = draw(2)
		radius, covered := check(model.Interval(0.95))(t)[0], 0.0
		for i := range x {
			if math.Abs(predictOne(t, model, x[i])-y[i]) <= radius {
				covered++
			}
		}
		if covered < 0.93*rows || strings.Contains(notes, "constant") {
			t.Errorf("covered %g; notes: %s", covered/rows, notes)
		}
	})
}

// A slope of 0.1 in 2,000 rows has p near 1e-5, and lowers the held-out error by only 1%.
func TestAWeakTrendIsKept(t *testing.T) {
	testkit.Long(t)
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		for seed := range uint64(4) {
			random := rand.New(rand.NewPCG(seed, 26))
			a, b := normals(random, 2000), normals(random, 2000)
			y := drawn(2000, func(i int) float64 { return 0.12*a[i] + random.NormFloat64() })
			model := fitModel(t, tableData(t, dataset.Reals("a", a), dataset.Reals("b", b), dataset.Reals("y", y)), options)
			if model.Spec().Stair(model.Units()).Params == 1 {
				t.Errorf("seed %d: a constant", seed)
			}
		}
	})
}

func TestTheReasonIsTrueOfTheStairs(t *testing.T) {
	reasons := map[bool]int{}
	forBothDefaults(t, func(t *testing.T, options newel.Options) {
		for seed := range uint64(8) {
			model := fitModel(t, tableData(t, realColumns(seed, 60)...), options)
			m, lowest := model.Spec(), lowestHeldOut(model.Stairs())
			want := "it has the lowest held-out error"
			if lowest.HeldOutMSE < m.Stair(m.Chosen).HeldOut.MSE[0] {
				want = fmt.Sprintf("of stair %d, which is %.2g%% lower", lowest.Units, 100*(1-math.Sqrt(lowest.HeldOutMSE)/heldOutRMSE(model)))
			}
			if reasons[lowest.Units == m.Chosen]++; !strings.Contains(m.Reason, want) {
				t.Errorf("seed %d: the reason is %q, want %q", seed, m.Reason, want)
			}
		}
	})
	if len(reasons) != 2 {
		t.Errorf("the draws test only one kind of reason: %v", reasons)
	}
}

func square(x float64) float64 { return x * x }
