// Package layer holds what C-SSF and its baselines share. They all fit one
// layer of holomorphic units by least squares, with many descents at each size.
package layer

import (
	"context"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/optimize"
	"github.com/newel-ml/newel/internal/search"
)

// MaxParams is the most real parameters in a network. Memory grows as its
// square, and the time for the Hessian's eigenvectors as its cube.
const MaxParams = 1000

// A Task is a problem that has been checked, with its unit chosen.
type Task struct {
	search.Problem
	Limits optimize.Limits
}

// NewTask checks a problem and applies its settings: those that end a
// descent, and the method's own, whose parsers are given.
func NewTask(p search.Problem, parsers map[string]search.Parser) (*Task, error) {
	t := &Task{p, optimize.Limits{MaxSteps: 10000, MinStep: 1e-16}}
	parsers["max-steps"] = search.Int(&t.Limits.MaxSteps, 1, 1e6)
	parsers["min-step"] = search.Float(&t.Limits.MinStep, 0, 1)
	if err := p.Settings.Apply(parsers); err != nil {
		return nil, err
	}
	if t.Unit == "" {
		t.Unit = network.Tanh
		if p.Rows.Field == network.Complex {
			t.Unit = network.Sigmoid
		}
	}
	return t, t.check()
}

func (t *Task) check() error {
	needed := min(1, t.MaxUnits)
	if t.Exactly || t.MaxUnits < 0 {
		needed = max(1, t.MaxUnits)
	}
	switch unit := t.Unit.Unit(); {
	case unit == nil || !unit.Holomorphic():
		return search.Refuse("this method has no %s units: use sigmoid, tanh or exp, or the method race", t.Unit)
	case t.Ridge != nil && *t.Ridge != 0:
		return search.Refuse("this method has no ridge: leave it out, or use the method race")
	case t.Ensemble > 1:
		return search.Refuse("this method makes no ensemble: leave it out, or use the method race")
	case needed > MaxParams || t.Layout(needed).Len() > MaxParams:
		return search.Refuse("this method fits at most %d real parameters, and each unit takes %d on this data: use fewer units or inputs, or the method instant",
			MaxParams, t.Layout(1).Len()-t.Layout(0).Len())
	}
	return nil
}

// Layout returns the layout of the network with the given number of units.
func (t *Task) Layout(units int) network.Layout { return t.Rows.Layout(t.Unit, units) }

// Allows reports whether a network of the given size is within every limit.
func (t *Task) Allows(units int) bool {
	params := t.Layout(units).Len()
	return (t.MaxUnits < 0 || units <= t.MaxUnits) && (t.MaxParams == 0 || params <= t.MaxParams) && params <= MaxParams
}

// Objective returns a new objective for one thread's use.
func (t *Task) Objective(ctx context.Context, units int) *network.Objective {
	return network.NewObjective(ctx, t.Layout(units), t.Rows)
}

// Stair measures the network with the given size and parameters.
func (t *Task) Stair(units int, theta []float64) search.Stair {
	return search.NewStair(t.Rows, t.Layout(units).Blocks(theta))
}

// Counter returns a function for each of a stair's searches to call as it ends, which reports progress.
func (t *Task) Counter(searches int) func() {
	var done atomic.Int64
	return func() { t.Progress(int(done.Add(1)), searches) }
}

// Record adds a search to the trace. Its loss is the objective's, a sum.
func (t *Task) Record(units int, start string, o Outcome) {
	if t.Trace == nil {
		return
	}
	a := search.Attempt{Units: units, Start: start, Steps: o.Steps, Stop: string(o.Stop)}
	if o.Stop != optimize.Overflow {
		a.Loss = o.Loss / float64(t.Rows.Len()*t.Rows.Outputs())
	}
	t.Trace(a)
}
