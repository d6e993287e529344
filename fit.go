package newel

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A Result is a fitted model, and an account of the fit.
type Result struct {
	Model *Model
	// Stairs is Model.Stairs with the work that each took.
	Stairs []Stair
	// Notes says what the user should know about the fit, beyond the [Plan]'s notes.
	Notes []string
	// State is set if [Options.KeepState] was, unless the fit was stopped before it had summed all the rows.
	State *State
}

// Fit grows a staircase of networks on the data and chooses a stair.
//
// If ctx is cancelled after the data has been read, Fit returns the stairs
// finished so far together with ctx's error. A panic on any of its goroutines is an error too.
func Fit(ctx context.Context, data Data, options Options) (_ *Result, err error) {
	defer parallel.Recover(&err)
	began := time.Now()
	if err := options.check(); err != nil {
		return nil, err
	}
	j, err := prepare(ctx, data, options)
	if err != nil {
		return nil, err
	}
	return j.run(ctx, began)
}

// run climbs for as long as the options allow, and makes a model.
func (j *job) run(ctx context.Context, began time.Time) (*Result, error) {
	limited := ctx
	if limit := j.options.Time; limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, began.Add(limit))
		defer cancel()
	}
	err := j.climb(limited)
	stopped := err != nil && errors.Is(err, limited.Err())
	if err != nil && !stopped {
		return nil, err
	}
	result, failure := j.result(stopped)
	switch {
	case failure != nil:
		return nil, failure
	case stopped && ctx.Err() != nil:
		return result, ctx.Err()
	case stopped:
		top := result.Stairs[len(result.Stairs)-1]
		result.Notes = append(result.Notes, fmt.Sprintf("time ran out after the stair of %d units", top.Units))
	}
	return result, nil
}

// climb steps the search until it ends.
func (j *job) climb(ctx context.Context) error {
	for !j.finished {
		if err := ctx.Err(); err != nil {
			return err
		}
		began := time.Now()
		more, err := j.search.Step(ctx)
		if err != nil {
			return err
		}
		stairs := j.search.Stairs()
		j.times[stairs[len(stairs)-1].Units] += time.Since(began)
		j.finished = !more || j.farEnough()
		if report := j.options.Monitor.Stair; report != nil {
			if err := report(Progress{Stairs: j.summarise(stairs), Checkpoint: j.checkpoint}); err != nil {
				return err
			}
		}
	}
	return nil
}

// farEnough ends a search that has no rule of its own, and no size to reach,
// once a few stairs in a row have failed to be chosen.
func (j *job) farEnough() bool {
	const patience = 3
	if _, ok := j.search.(search.Judge); ok || j.options.limit() >= 0 {
		return false
	}
	stairs := j.search.Stairs()
	return stairs[len(stairs)-1].Units >= j.verdict().Units+patience
}
