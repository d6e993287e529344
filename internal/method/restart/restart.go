// Package restart holds the C-SSF paper's baselines, which train each size of
// network afresh from many random starts. So a stair can be worse than the one below.
package restart

import (
	"context"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/method/plain"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/optimize"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// NewBFGS returns the paper's C-BFGS.
func NewBFGS(p search.Problem) (search.Search, error) {
	// Without this a start that runs off along an endless valley takes every step it is allowed, to gain nothing.
	const minGain = 1e-9
	return newSearch(p, optimize.NewBFGS, minGain)
}

// NewBP returns the paper's C-BP: batch back-propagation with a line search.
func NewBP(p search.Problem) (search.Search, error) {
	return newSearch(p, optimize.NewGradientDescent, 0)
}

type method func(params int, limits optimize.Limits) *optimize.Descent

type restarter struct {
	task     *plain.Task
	method   method
	restarts int
	spread   float64
	stairs   []search.Stair
}

func newSearch(p search.Problem, m method, minGain float64) (search.Search, error) {
	r := &restarter{method: m, restarts: 100, spread: 1}
	var err error
	r.task, err = plain.NewTask(p, map[string]search.Parser{
		"restarts": search.Int(&r.restarts, 1, 10000),
		"min-gain": search.Float(&minGain, 0, 1),
		"spread":   search.Float(&r.spread, 1e-9, 1e9),
	})
	if err != nil {
		return nil, err
	}
	r.task.Limits.MinGain = minGain
	r.stairs = []search.Stair{search.Ground(p.Rows)}
	return r, nil
}

func (r *restarter) Stairs() []search.Stair { return r.stairs }

func (r *restarter) State() any { return &r.stairs }

func (r *restarter) Step(ctx context.Context) (more bool, err error) {
	units := len(r.stairs)
	if !r.task.Allows(units) {
		return false, nil
	}
	count := r.task.Counter(r.restarts)
	outcomes := parallel.Map(r.task.Pool, r.restarts, func(i int) plain.Outcome {
		if ctx.Err() != nil {
			return plain.Outcome{}
		}
		defer count()
		return r.descend(ctx, units, i)
	})
	if err := ctx.Err(); err != nil {
		return true, err
	}
	for i, o := range outcomes {
		r.task.Record(units, fmt.Sprint("restart ", i+1), o)
	}
	best := plain.Best(outcomes, 1)
	if len(best) == 0 {
		return true, fmt.Errorf("all %d starts with %d units overflowed: let the data be scaled, or set a smaller spread", r.restarts, units)
	}
	stair := r.task.Stair(units, best[0].Theta)
	stair.Searches = r.restarts
	r.stairs = append(slices.Clip(r.stairs), stair)
	return r.task.Allows(units + 1), nil
}

func (r *restarter) descend(ctx context.Context, units, restart int) plain.Outcome {
	theta := Start(&r.task.Problem, units, restart, r.spread)
	d := r.method(len(theta), r.task.Limits)
	d.Start(r.task.Objective(ctx, units), theta)
	return plain.Snapshot(d, d.Finish(ctx))
}

// Start returns the first weights of one restart, each part drawn evenly from (-spread, spread).
func Start(p *search.Problem, units, restart int, spread float64) []float64 {
	random := p.Random(units, restart)
	theta := make([]float64, p.Rows.Layout(p.Unit, units).Len())
	for i := range theta {
		theta[i] = spread * (2*random.Float64() - 1)
	}
	return theta
}
