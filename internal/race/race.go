// Package race is the default method. It climbs C-SSF's staircase from both
// papers' starting points, races them by successive halving, and chooses the
// size on held-out rows. docs/race.md explains it.
package race

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/tune"
	"github.com/newel-ml/newel/internal/varpro"
)

var (
	folds, heldParts = tune.Get("folds", 5), tune.Get("parts", 7)
	warping          = tune.Get("warp", 2)
	minSkew, endSkew = tune.Get("minskew", 1), tune.Get("endskew", 0.3)
	maxExpansions    = tune.Get("expansions", 14)
	splitShare       = tune.Get("splitshare", 0.5)
	poolSize         = tune.Get("poolsize", 256)
	wavePool         = tune.Get("wavepool", 2)
	maxSize          = tune.Get("maxsize", 4)
	firstSteps       = tune.Get("first", 5)
	lastSteps        = tune.Get("last", 20)
	polishSteps      = tune.Get("polish", 100)
	polishBudget     = tune.Get("pbudget", 3e9)
	minPolish        = tune.Get("pmin", 6)
	maxTolerance     = tune.Get("maxtol", 1)
	adoptSteps       = tune.Get("adopt", 3)
	advanceTolerance = tune.Get("atol", 1e-4)
	polishTolerance  = tune.Get("ptol", 0.03)
	maxEntrants      = tune.Get("entrants", 14)
	heatBudget       = tune.Get("budget", 1e9)
	relaxTo          = tune.Get("relax", 3)
	mendShare        = tune.Get("mend", 0.9)
	maxDrops         = tune.Get("drops", 6)
	followerStarts   = tune.Get("fstarts", 1)
	kneeAt           = tune.Get("knee", 25)
	standardErrors   = tune.Get("se", 0.25)
	groundErrors     = tune.Get("gse", 2)
	growth           = tune.Get("growth", 0.25)
	fineCost         = tune.Get("fine", 1.2e7)
	patience         = tune.Get("patience", 3)
	scoutCost        = tune.Get("scout", 1.5e7)
	slightGain       = tune.Get("slight", 0.88)
	slightErrors     = tune.Get("sse", 2.5)
	farPatience      = tune.Get("far", 2.5)
	poleFactor       = tune.Get("polef", 2)
	verbose          = tune.Get("v", 0)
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
}

// New returns a race on the problem.
func New(p search.Problem) (search.Search, error) {
	if err := p.Settings.Apply(nil); err != nil {
		return nil, err
	}
	r := &racer{problem: p, members: max(1, p.Ensemble), plan: newPlan(&p), courses: map[family]*course{}}
	r.warps = findWarps(p.Rows)
	if err := r.checkSize(); err != nil {
		return nil, err
	}
	r.solvers.New = func() *varpro.Solver { return varpro.NewSolver(p.Pool) }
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
	next := state{Tracks: slices.Clone(r.state.Tracks), Climbed: true, Capped: r.state.Capped}
	for i := range next.Tracks {
		next.Tracks[i].Rungs = slices.Clone(next.Tracks[i].Rungs)
	}
	sampled := r.problem.Total > r.problem.Rows.Len()
	var attempts []search.Attempt
	if r.state.Climbed {
		if err := r.climb(ctx, &next.Tracks[0]).measureAll(ctx); err != nil {
			return false, err
		}
	} else if r.worthClimbing(next.Tracks) {
		attempts = r.climbAll(ctx, &next)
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

// climbAll adds a rung to every track that has room for one, and drops those that have fallen behind.
func (r *racer) climbAll(ctx context.Context, s *state) (attempts []search.Attempt) {
	var climbs []*climb
	size := r.nextSize(&s.Tracks[0])
	for i := range s.Tracks {
		t := &s.Tracks[i]
		if limit, _ := r.limit(t.Family); t.top().Units < min(size, limit) {
			t.Rungs = append(t.Rungs, rung{Units: min(size, limit)})
			climbs = append(climbs, r.climb(ctx, t))
		}
	}
	if climbs == nil {
		return nil
	}
	// The best track is likely to stay so. Its followers grow meanwhile, which keeps the threads busy.
	var grown, below []varpro.Net
	best := climbs[0]
	if best.track == &s.Tracks[0] {
		below = best.track.Rungs[len(best.track.Rungs)-2].Followers
		grown = make([]varpro.Net, len(below))
	}
	family, units, tasks := best.track.Family, best.track.top().Units, len(climbs)+len(grown)
	var done atomic.Int64
	r.problem.Pool.For(tasks, func(i int) {
		if follower := i - len(climbs); follower < 0 {
			climbs[i].up()
		} else {
			grown[follower] = best.growFollower(below[follower], units, follower)
		}
		r.problem.Progress(int(done.Add(1)), tasks)
	})
	if ctx.Err() != nil {
		return nil
	}
	for _, c := range climbs {
		attempts = append(attempts, c.attempts...)
	}
	s.Tracks = r.thinField(s.Tracks, size)
	leader := &s.Tracks[0]
	if leader.Family != family {
		grown = nil
	}
	if r.climb(ctx, leader).check(grown); ctx.Err() == nil {
		limit, asked := r.limit(leader.Family)
		worth := r.worthClimbing(s.Tracks)
		s.Climbed = !worth || leader.top().Units == limit
		s.Capped = s.Climbed && worth && !asked
	}
	return attempts
}

// thinField ranks the tracks. After the first few sizes it drops those well
// behind the best, and all the others once they are costly to keep.
func (r *racer) thinField(tracks []track, size int) []track {
	const trialUnits, behind = 3, 2.5
	data := r.courses[tracks[0].Family].lanes[0].data
	merit := func(t track) float64 { return t.merit(data.Values(), 2*len(r.warpsOf(t.Family))) }
	slices.SortStableFunc(tracks, func(a, b track) int { return cmp.Compare(merit(a), merit(b)) })
	if verbose > 0 {
		for _, t := range tracks {
			top := t.top().Lead
			fmt.Fprintf(os.Stderr, "   %d %v merit %.3f eff %.1f mse %.3g decay %.2g\n", size, t.Family, merit(t), top.Net.Effective, top.Net.Squares/float64(data.Values()), top.Net.Decay)
		}
	}
	if size < trialUnits {
		return tracks
	}
	best := tracks[0]
	return slices.DeleteFunc(tracks, func(t track) bool {
		costly := size >= singleUnits || r.courses[t.Family].lanes[0].data.StepCost(t.Family.Unit, size) > scoutCost
		return t.Family != best.Family && (costly || merit(t) > merit(best)+math.Log(behind))
	})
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
	t := &r.state.Tracks[0]
	c := choose(t.Rungs)
	chosen := &t.Rungs[c.chosen]
	v := search.Verdict{Units: chosen.Stair.Units, HeldOutBy: r.plan.description, Warps: r.warpsOf(t.Family)}
	switch {
	case len(chosen.Held) == 0:
		v.Reason = "there are too few distinct rows to test anything larger"
	case isExact(chosen, &t.Rungs[0]):
		v.Reason = "it fits the rows exactly"
	case c.chosen == c.lowest:
		v.Reason = "it has the lowest held-out error"
	default:
		v.Reason = "no larger one is clearly better on the held-out rows"
	}
	if len(chosen.Stair.Blocks) == 1 && len(t.Rungs) > 1 && !r.problem.Exactly {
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
