// Package plain holds what C-SSF and its baselines share. They all fit one
// layer of holomorphic units by least squares, with many descents at each size.
package plain

import (
	"context"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/optimize"
)

// maxParams is the most real parameters in a network. Memory grows as its
// square, and the time for the Hessian's eigenvectors as its cube.
const maxParams = 1000

// A Task is a problem whose Unit is holomorphic and whose MaxUnits is set, with the limits on a descent.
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
	needed := min(1, t.MaxUnits)
	if t.Exactly {
		needed = t.MaxUnits
	}
	if needed > maxParams || t.Layout(needed).Len() > maxParams {
		return nil, search.Refuse("this method fits at most %d real parameters, and on this data each unit takes %d; use fewer units or inputs, or the default method",
			maxParams, t.Layout(1).Len()-t.Layout(0).Len())
	}
	return t, nil
}

// Layout returns the layout of the network with the given number of units.
func (t *Task) Layout(units int) network.Layout { return t.Rows.Layout(t.Unit, units) }

// Allows reports whether a network of the given size is within the limits.
func (t *Task) Allows(units int) bool {
	return units <= t.MaxUnits && t.Layout(units).Len() <= maxParams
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
