package ssf

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/optimize"
	"github.com/newel-ml/newel/internal/support/parallel"
)

const noise = 0.01

// teacherProblem has rows from a random network of two units, with noise in each plane.
func teacherProblem(f network.Field, outputs int) search.Problem {
	random := rand.New(rand.NewPCG(1, 2))
	fill := func(values []float64, scale float64) {
		for i := range values {
			values[i] = scale * random.NormFloat64()
		}
	}
	rows := network.NewRows(f, 2, outputs, 60)
	for p := int(f); p < rows.X.Rows; p++ {
		fill(rows.X.Row(p), 1/float64(f))
	}
	fill(rows.Y.Data, noise)
	teacher := rows.Layout(network.Sigmoid, 2)
	theta := make([]float64, teacher.Len())
	fill(theta, 3/float64(f*f))
	rows.Y = rows.Residuals(teacher.Blocks(theta))
	return search.Problem{
		Rows: rows, Unit: network.Sigmoid, MaxUnits: 3, Settings: search.Settings{"max-steps": "150", "interval": "10"},
		Pool: parallel.NewPool(1), Progress: func(int, int) {},
	}
}

func begin(t *testing.T, p search.Problem) *climber {
	t.Helper()
	s, err := New(p)
	if err != nil {
		t.Fatal(err)
	}
	return s.(*climber)
}

func step(t *testing.T, s search.Search) bool {
	t.Helper()
	more, err := s.Step(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return more
}

// climb runs a search to its end, and checks that the error never rises.
func climb(t *testing.T, s search.Search) []search.Stair {
	t.Helper()
	for more := true; more; {
		more = step(t, s)
	}
	stairs := s.Stairs()
	for i, stair := range stairs[1:] {
		if stair.Units != i+1 || !(floats.Sum(stair.Errors) <= floats.Sum(stairs[i].Errors)) {
			t.Errorf("the stair of %d units has errors %v, after %v", stair.Units, stair.Errors, stairs[i].Errors)
		}
	}
	return stairs
}

func traced(t *testing.T, p search.Problem) ([]search.Stair, []search.Attempt) {
	t.Helper()
	var trace []search.Attempt
	p.Trace = func(a search.Attempt) { trace = append(trace, a) }
	stairs := climb(t, begin(t, p))
	return stairs, trace
}

func TestReachesTheNoiseAtTheTeachersSize(t *testing.T) {
	for _, f := range []network.Field{network.Real, network.Complex} {
		for _, outputs := range []int{1, 2} {
			stairs := climb(t, begin(t, teacherProblem(f, outputs)))
			floor := float64(f.Len(outputs)) * noise * noise
			if one, two := floats.Sum(stairs[1].Errors), floats.Sum(stairs[2].Errors); one < 2*floor || two > 1.2*floor {
				t.Errorf("field %d, %d outputs: errors of %g and %g, with the floor at %g", f, outputs, one, two, floor)
			}
		}
	}
}

func TestSaddlesAreAsLowAndAsFlatAsTheSolutionBelow(t *testing.T) {
	for _, f := range []network.Field{network.Real, network.Complex} {
		s := begin(t, teacherProblem(f, 2))
		step(t, s)
		step(t, s)
		below, l := s.state.Solutions[:1], s.task.Layout(3)
		want := s.task.Objective(t.Context(), 2).Loss(below[0])
		saddles := s.saddles(l, below)
		if len(saddles) != 3+2*3 {
			t.Errorf("there are %d saddles, want 3 of alpha-beta and 3 of gamma for each unit", len(saddles))
		}
		for _, saddle := range saddles {
			grad := make([]float64, l.Len())
			loss := s.task.Objective(t.Context(), 3).Gradient(saddle.theta, grad)
			if slope := floats.Norm(grad, 2); math.Abs(loss-want) > 1e-12*want || slope > 1e-6 {
				t.Errorf("%s: loss %g, want %g; slope %g", saddle.name, loss, want, slope)
			}
		}
	}
}

func TestVersions(t *testing.T) {
	run := func(settings search.Settings) ([]search.Stair, []search.Attempt) {
		p := teacherProblem(network.Complex, 1)
		maps.Copy(p.Settings, settings)
		return traced(t, p)
	}
	fromRunnerUp := func(units int) func(search.Attempt) bool {
		return func(a search.Attempt) bool { return a.Units == units && strings.HasPrefix(a.Start, "solution 2") }
	}
	plain, trace := run(search.Settings{"version": "1.0"})
	if plain[2].Pruned+plain[3].Pruned > 0 || slices.ContainsFunc(trace, fromRunnerUp(2)) {
		t.Error("version 1.0 prunes, or starts from more than one solution")
	}
	open, all := run(search.Settings{"version": "1.1", "j-r": "2"})
	if open[2].Pruned == 0 || !slices.ContainsFunc(all, fromRunnerUp(2)) || slices.ContainsFunc(all, fromRunnerUp(3)) {
		t.Error("version 1.1 should prune, and start from several solutions up to j-r and no further")
	}
	// With a ceiling, the searches above j-r are the first few of those without.
	_, few := run(search.Settings{"s-max": "5", "j-r": "2"})
	if diff := cmp.Diff(all[:open[1].Searches+open[2].Searches+5], few); diff != "" || open[3].Searches <= 5 {
		t.Errorf("the ceiling changed more than the number of searches, %d:\n%s", open[3].Searches, diff)
	}
}

func TestStartsGoBothWaysInOrderOfCurvature(t *testing.T) {
	s := begin(t, teacherProblem(network.Complex, 1))
	step(t, s)
	starts, objective := s.starts(t.Context(), 2), s.task.Objective(t.Context(), 2)
	for i, from := range starts {
		if from.Value >= 0 || from.Value < starts[max(0, i-1)].Value || from.sign != float64(1-i%2*2) {
			t.Errorf("start %d is %v", i, from)
		}
		const h = 1e-5
		slope := func(step float64) float64 {
			gradient := make([]float64, len(from.theta))
			objective.Gradient(floats.AddScaledTo(make([]float64, len(from.theta)), from.theta, step, from.Vector), gradient)
			return floats.Dot(gradient, from.Vector)
		}
		if curvature := (slope(h) - slope(-h)) / (2 * h); math.Abs(curvature-from.Value) > 1e-3*(1-from.Value) {
			t.Errorf("%v: the curvature is %g", from, curvature)
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	p := teacherProblem(network.Complex, 1)
	wantStairs, wantTrace := traced(t, p)
	for _, threads := range []int{2, 5} {
		p.Pool = parallel.NewPool(threads)
		stairs, trace := traced(t, p)
		if diff := cmp.Diff(wantStairs, stairs) + cmp.Diff(wantTrace, trace); diff != "" {
			t.Errorf("on %d threads:\n%s", threads, diff)
		}
	}
}

func TestCancelledSearchResumesFromItsState(t *testing.T) {
	p := teacherProblem(network.Real, 1)
	want := climb(t, begin(t, p))

	s := begin(t, p)
	step(t, s)
	ctx, cancel := context.WithCancel(t.Context())
	s.task.Progress = func(int, int) { cancel() }
	if _, err := s.Step(ctx); !errors.Is(err, context.Canceled) || len(s.Stairs()) != 2 {
		t.Fatalf("the error is %v, with %d stairs", err, len(s.Stairs()))
	}
	var saved bytes.Buffer
	resumed := begin(t, p)
	if err := errors.Join(gob.NewEncoder(&saved).Encode(s.State()), gob.NewDecoder(&saved).Decode(resumed.State())); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, climb(t, resumed)); diff != "" {
		t.Error(diff)
	}
}

func TestOverflowSpoilsOnlyItsOwnSearch(t *testing.T) {
	p := teacherProblem(network.Real, 1)
	p.Unit, p.MaxUnits = network.Exp, 1
	s := begin(t, p)
	starts := s.starts(t.Context(), 1)
	doomed := starts[0]
	doomed.theta = []float64{0, 1, 1000, 0, 0}
	want := (&sweep{climber: s, units: 1}).run(t.Context(), starts)
	got := (&sweep{climber: s, units: 1}).run(t.Context(), append([]start{doomed}, starts...))
	if diff := cmp.Diff(want, got[1:]); diff != "" || got[0].Stop != optimize.Overflow {
		t.Errorf("the doomed search ended as %q:\n%s", got[0].Stop, diff)
	}
	if stair, _ := s.choose(1, got); !(stair.Errors[0] < s.Stairs()[0].Errors[0]/2) {
		t.Errorf("the error is %v", stair.Errors)
	}
}

func TestStairsStandWhereNothingCanBeGained(t *testing.T) {
	for name, spoil := range map[string]func(network.Rows){
		"constant target":   func(r network.Rows) { r.Y.Clear() },
		"constant inputs":   func(r network.Rows) { r.X.RowRange(1, 2).Clear() },
		"Hessian overflows": func(r network.Rows) { r.X.RowRange(1, 2).Scale(1e200) },
	} {
		p := teacherProblem(network.Real, 1)
		spoil(p.Rows)
		stairs := climb(t, begin(t, p))
		top := search.NewStair(p.Rows, stairs[3].Blocks)
		if top.Units != 3 || !floats.EqualApprox(top.Errors, stairs[0].Errors, 1e-12) {
			t.Errorf("%s: %d units with errors %v, want %v", name, top.Units, top.Errors, stairs[0].Errors)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, change := range map[string]func(*search.Problem){
		"want 1.0, 1.1 or 1.3": func(p *search.Problem) { p.Settings["version"] = "1.2" },
		"q=1,,2: want up to":   func(p *search.Problem) { p.Settings["q"] = "1,,2" },
		"p=NaN: want up to":    func(p *search.Problem) { p.Settings["p"] = "NaN" },
		"each unit takes 4":    func(p *search.Problem) { p.MaxUnits, p.Exactly = math.MaxInt, true },
		"each unit takes 5002": func(p *search.Problem) { p.Rows = network.NewRows(network.Real, 5000, 1, 3) },
	} {
		p := teacherProblem(network.Real, 1)
		change(&p)
		if _, err := New(p); !errors.Is(err, search.ErrOption) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
