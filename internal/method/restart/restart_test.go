package restart

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
)

var methods = map[string]func(search.Problem) (search.Search, error){"bfgs": NewBFGS, "bp": NewBP}

// oneUnit is a problem that one tanh unit fits exactly.
func oneUnit(threads int) search.Problem {
	rows := network.NewRows(network.Real, 1, 1, 40)
	for i := range rows.Len() {
		x := float64(i-20) / 8
		rows.X.Set(1, i, x)
		rows.Y.Set(0, i, 0.5-2*math.Tanh(1.5*x+0.3))
	}
	return search.Problem{
		Rows: rows, Unit: network.Tanh, MaxUnits: 2, Settings: search.Settings{"restarts": "6", "max-steps": "1000"},
		Pool: parallel.NewPool(threads), Progress: func(int, int) {},
	}
}

func climb(ctx context.Context, method string, p search.Problem) ([]search.Stair, error) {
	s, err := methods[method](p)
	if err != nil {
		return nil, err
	}
	for more := true; more && err == nil; {
		more, err = s.Step(ctx)
	}
	return s.Stairs(), err
}

func TestFitsAlikeOnAnyThreads(t *testing.T) {
	for method := range methods {
		p, starts := oneUnit(1), map[string]bool{}
		p.Trace = func(a search.Attempt) { starts[a.Start] = true }
		want, err := climb(t.Context(), method, p)
		if err != nil || len(want) != 3 || want[1].Errors[0] > 1e-20 || want[2].Searches != 6 || len(starts) != 6 {
			t.Fatalf("%s: stairs %v from starts %v, error %v", method, want, starts, err)
		}
		got, err := climb(t.Context(), method, oneUnit(5))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s on 5 threads: %v\n%s", method, err, diff)
		}
	}
}

func TestDropsStartsThatOverflow(t *testing.T) {
	p, overflows := oneUnit(1), 0
	p.Unit, p.MaxUnits, p.Settings["spread"], p.Settings["restarts"] = network.Exp, 1, "300", "20"
	p.Trace = func(a search.Attempt) {
		if a.Stop == "overflow" && a.Loss == 0 {
			overflows++
		}
	}
	stairs, err := climb(t.Context(), "bfgs", p)
	if err != nil || overflows == 0 || stairs[1].Errors[0] > 1.001*stairs[0].Errors[0] {
		t.Errorf("%d overflows, stairs %v, error %v", overflows, stairs, err)
	}
	p.Settings["spread"], p.Settings["restarts"] = "1e9", "1"
	p.Rows.X.RowRange(1, 1).Scale(1e6)
	if _, err := climb(t.Context(), "bfgs", p); err == nil || !strings.Contains(err.Error(), "overflowed") {
		t.Errorf("when every start overflows, the error is %v", err)
	}
}

func TestCancellingAddsNoStair(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := oneUnit(2)
	p.Progress = func(int, int) { cancel() }
	if stairs, err := climb(ctx, "bfgs", p); !errors.Is(err, context.Canceled) || len(stairs) != 1 {
		t.Errorf("%d stairs, error %v", len(stairs), err)
	}
}
