package ssf

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel/internal/method/plain"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/optimize"
)

func through(thetas ...[]float64) *route {
	var points []plain.Outcome
	for _, theta := range thetas {
		points = append(points, plain.Outcome{Theta: theta})
	}
	r := new(route)
	r.set(points)
	return r
}

// mergesByLeastSquares is equations 7 to 12 as they are written.
func mergesByLeastSquares(t *testing.T, v0, v1, r0, r1 []float64, epsilon float64) bool {
	t.Helper()
	lines, gap := mat.NewDense(len(v0), 2, nil), mat.NewVecDense(len(v0), nil)
	for m := range v0 {
		d := 1.0
		if math.Abs(v0[m]) > 1 {
			d = math.Abs(1 / v0[m])
		}
		lines.SetRow(m, []float64{d * (r1[m] - r0[m]), -d * (v1[m] - v0[m])})
		gap.SetVec(m, d*(v0[m]-r0[m]))
	}
	var a, segment mat.VecDense
	if err := a.SolveVec(lines, gap); err != nil {
		t.Fatal(err)
	}
	segment.MulVec(lines, &a)
	segment.SubVec(&segment, gap)
	return mat.Min(&a) >= 0 && mat.Max(&a) <= 1 && mat.Norm(&segment, math.Inf(1)) < epsilon
}

func TestMergesFollowsThePapersEquations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	merged := 0
	for range 3000 {
		var ends [4][]float64
		for _, centre := range []float64{0, 0.5, -3, 20} {
			for i := range ends {
				ends[i] = append(ends[i], centre+(0.3+math.Abs(centre)/4)*random.NormFloat64())
			}
		}
		want := mergesByLeastSquares(t, ends[0], ends[1], ends[2], ends[3], 0.3)
		if merges(through(ends[:2]...).points(), []*route{through(ends[2:]...)}, 0.3) != want {
			t.Fatalf("for %v, want %v", ends, want)
		}
		if want {
			merged++
		}
	}
	if merged < 100 {
		t.Errorf("only %d cases merged", merged)
	}
}

// Timing decides what a search sees of its elders. Whatever it saw, settling must give one result.
func TestSettlingUndoesWhatASearchSaw(t *testing.T) {
	s := begin(t, teacherProblem(network.Complex, 1))
	step(t, s)
	ctx, starts := t.Context(), s.starts(t.Context(), 2)

	var want []plain.Outcome
	var routes []*route
	for i, from := range starts { // the paper's way
		routes = append(routes, new(route))
		want = append(want, (&sweep{climber: s, units: 2}).descend(ctx, from, routes[i], routes[:i]))
	}
	for _, stop := range []optimize.Stop{pruned, optimize.Converged} {
		if !slices.ContainsFunc(want, func(o plain.Outcome) bool { return o.Stop == stop }) {
			t.Fatalf("no search ended as %q", stop)
		}
	}
	for name, seen := range map[string]func(i int) []*route{
		"too little": func(int) []*route { return nil },
		"too much":   func(i int) []*route { return routes[i+1:] },
	} {
		w := &sweep{climber: s, units: 2}
		for i, from := range starts {
			own := new(route)
			got := w.settle(ctx, from, own, w.descend(ctx, from, own, seen(i)))
			if diff := cmp.Diff(want[i], got); diff != "" {
				t.Fatalf("search %d saw %s:\n%s", i, name, diff)
			}
		}
	}
}
