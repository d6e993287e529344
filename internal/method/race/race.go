// Package race is the default method. It climbs C-SSF's staircase from both
// papers' starting points, races them by successive halving, and chooses the
// size on held-out rows. docs/race.md explains it.
package race

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/support/parallel"
)

type racer struct {
	problem search.Problem
	// members is the size of the ensemble, or 1.
	members int
	plan    plan
	warps   []search.Warp
	courses map[family]*course
	solvers parallel.Stock[*varpro.Solver]
	state   state
}

type state struct {
	// Tracks holds the families still in the running, the best first. Only that one is sure to be checked.
	Tracks []track
	// Climbed says that no more rungs will be added, and Capped that only the usual limit stopped them.
	Climbed, Capped bool
	Signal          signalState
}

// New returns a race on the problem.
func New(p search.Problem) (search.Search, error) {
	keepWild := false
	if err := p.Settings.Apply(map[string]search.Parser{"wild": func(text string) error {
		if keepWild = text == "keep"; !keepWild && text != "drop" {
			return errors.New("want keep or drop")
		}
		return nil
	}}); err != nil {
		return nil, err
	}
	r, err := newRacer(p)
	switch {
	case err != nil:
		return nil, err
	case keepWild || p.Classes != nil:
		return r, nil
	}
	return sift(r)
}

func newRacer(p search.Problem) (*racer, error) {
	r := &racer{problem: p, members: max(1, p.Ensemble), plan: newPlan(&p), courses: map[family]*course{}}
	r.warps = findWarps(p.Rows)
	if err := r.checkSize(); err != nil {
		return nil, err
	}
	r.solvers.New = func() *varpro.Solver { return varpro.NewSolver(p.Pool, 1e-6) }
	for _, f := range families(&p, r.warps) {
		r.courses[f] = r.plan.course(f, applyWarps(p.Rows, r.warpsOf(f)), applyWarps(p.Validation, r.warpsOf(f)))
		t := track{Family: f}
		t.Rungs = []rung{{Lead: r.climb(context.Background(), &t).ground(r.courses[f].lanes[0])}}
		r.state.Tracks = append(r.state.Tracks, t)
	}
	r.climb(context.Background(), &r.state.Tracks[0]).check(nil)
	return r, nil
}

func (r *racer) warpsOf(f family) []search.Warp {
	if f.Warped {
		return r.warps
	}
	return nil
}

func (r *racer) climb(ctx context.Context, t *track) *climb {
	return &climb{racer: r, ctx: ctx, track: t, course: r.courses[t.Family], draws: 1000 * len(t.Rungs)}
}

func (r *racer) Step(ctx context.Context) (bool, error) {
	return r.step(ctx, func(next *state) []search.Attempt {
		if !r.worthClimbing(next.Tracks) {
			return nil
		}
		return r.climbAll(ctx, next)
	}, func(t *track, above, below *rung) { r.climb(ctx, t).keepDescending(above, below) })
}

// step has climb work on a copy of the state, which it keeps unless ctx ends. Once the
// climb is over, a race on a sample takes one more step to measure its rungs on all the rows.
func (r *racer) step(ctx context.Context, climb func(*state) []search.Attempt, keepDescending func(t *track, above, below *rung)) (bool, error) {
	next := state{Tracks: slices.Clone(r.state.Tracks), Climbed: true, Capped: r.state.Capped, Signal: r.state.Signal}
	for i := range next.Tracks {
		next.Tracks[i].Rungs = slices.Clone(next.Tracks[i].Rungs)
	}
	sampled := r.problem.Total > r.problem.Rows.Len()
	var attempts []search.Attempt
	if t := &next.Tracks[0]; !r.state.Climbed {
		attempts = climb(&next)
	} else {
		if err := r.measureAll(ctx, t); err != nil {
			return false, err
		}
		for i := 1; i < len(t.Rungs); i++ {
			keepDescending(t, &t.Rungs[i], &t.Rungs[i-1])
		}
	}
	if err := ctx.Err(); err != nil {
		return false, err
	}
	for i := 0; i < len(attempts) && r.problem.Trace != nil; i++ {
		r.problem.Trace(attempts[i])
	}
	more := !next.Climbed || sampled && !r.state.Climbed
	r.state = next
	return more, nil
}

func (r *racer) Stairs() []search.Stair {
	var stairs []search.Stair
	for _, rung := range r.state.Tracks[0].Rungs {
		stairs = append(stairs, rung.Stair)
	}
	return stairs
}

func (r *racer) State() any { return &r.state }

func (r *racer) Verdict() search.Verdict {
	rungs := r.state.Tracks[0].Rungs
	return r.verdict(choose(rungs).leanLarger(rungs))
}

func (r *racer) verdict(c choice) search.Verdict {
	t := &r.state.Tracks[0]
	chosen := &t.Rungs[c.chosen]
	v := search.Verdict{Units: chosen.Stair.Units, HeldOutBy: r.plan.description, Warps: r.warpsOf(t.Family)}
	switch {
	case len(chosen.Held) == 0:
		v.Reason = "there are too few distinct rows to test anything larger"
	case isExact(chosen, &t.Rungs[0]):
		v.Reason = "it fits the rows exactly"
	case c.chosen == c.lowest && slices.ContainsFunc(t.Rungs, func(r rung) bool { return r.heldOutError() < chosen.heldOutError() }):
		v.Reason = "no other size is clearly better on the held-out rows"
	case c.chosen == c.lowest:
		v.Reason = "it has the lowest held-out error"
	case c.chosen > c.lowest:
		v.Reason = "it fits the training rows clearly better than smaller ones, and the held-out rows about as well as any"
	default:
		v.Reason = "no larger one is clearly better on the held-out rows"
	}
	if p := &r.problem; p.Classes == nil && chosen.heldOutError() > t.Rungs[0].Spread/2 && swamped(p.Rows.Y) {
		v.Notes = append(v.Notes, "beside a few far values, the target does not vary; if those mark missing values, leave their cells empty")
	} else if c.chosen == 0 && len(chosen.Stair.Blocks) == 1 && len(t.Rungs) > 1 && !r.problem.Exactly {
		v.Notes = append(v.Notes, "nothing predicts the held-out rows clearly better than their mean, so the model is a constant: the target looks like noise")
	}
	if r.state.Capped && c.lowest == len(t.Rungs)-1 {
		v.Notes = append(v.Notes, "the held-out error was still falling at the largest size tried; a higher --max-units may do better")
	}
	if p := &r.problem; p.Total > p.Rows.Len() {
		v.Notes = append(v.Notes, fmt.Sprintf("the weights were fitted to an even sample of %d of the %d rows", p.Rows.Len(), p.Total))
	}
	return v
}
