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

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/tune"
	"github.com/newel-ml/newel/internal/varpro"
)

var (
	folds, heldParts = tune.Get("folds", 5), tune.Get("parts", 7)
	linear, warping  = tune.Get("linear", 0), tune.Get("warp", 2)
	minSkew, endSkew = tune.Get("minskew", 1), tune.Get("endskew", 0.3)
	maxExpansions    = tune.Get("expansions", 6)
	splitShare       = tune.Get("splitshare", 0.5)
	poolSize         = tune.Get("poolsize", 256)
	wavePool         = tune.Get("wavepool", 2)
	maxSize          = tune.Get("maxsize", 4)
	firstSteps       = tune.Get("first", 5)
	lastSteps        = tune.Get("last", 20)
	polishSteps      = tune.Get("polish", 60)
	adoptSteps       = tune.Get("adopt", 3)
	advanceTolerance = tune.Get("atol", 1e-4)
	polishTolerance  = tune.Get("ptol", 0.01)
	maxEntrants      = tune.Get("entrants", 14)
	heatBudget       = tune.Get("budget", 1e9)
	relaxTo          = tune.Get("relax", 3)
	mendShare        = tune.Get("mend", 0.9)
	maxDrops         = tune.Get("drops", 6)
	followerStarts   = tune.Get("fstarts", 1)
	kneeAt           = tune.Get("knee", 25)
	standardErrors   = tune.Get("se", 0.5)
	groundErrors     = tune.Get("gse", 1.5)
	growth           = tune.Get("growth", 0.25)
	fineCost         = tune.Get("fine", 1e7)
	patience         = tune.Get("patience", 3)
	scoutCost        = tune.Get("scout", 8e6)
	verbose          = tune.Get("v", 0)
)

type racer struct {
	problem search.Problem
	members int
	plan    plan
	warps   []search.Warp
	courses map[family]*course
	solvers parallel.Stock[*varpro.Solver]
	state   state
}

type state struct {
	// Tracks holds the families still in the running, the best first.
	Tracks []track
}

// New returns a race on the problem.
func New(p search.Problem) (search.Search, error) {
	r := &racer{problem: p, members: max(1, p.Ensemble), plan: newPlan(&p), warps: findWarps(p.Rows), courses: map[family]*course{}}
	r.solvers.New = func() *varpro.Solver { return varpro.NewSolver(p.Pool) }
	ctx := context.Background()
	for _, f := range families(&p, r.warps) {
		warps := r.warpsOf(f)
		r.courses[f] = r.plan.course(applyWarps(p.Rows, warps), applyWarps(p.Validation, warps), f.terms(p.Rows.Features()))
		r.state.Tracks = append(r.state.Tracks, track{Family: f, Rungs: []rung{{Lead: r.ground(ctx, r.courses[f].lanes[0], f.Unit)}}})
	}
	r.climb(ctx, &r.state.Tracks[0]).check(1)
	return r, nil
}

func (r *racer) warpsOf(f family) []search.Warp {
	if f.Warped {
		return r.warps
	}
	return nil
}

func (r *racer) ground(ctx context.Context, l *lane, unit network.Kind) foothold {
	return r.polish(ctx, l, &runner{start: start{net: varpro.Net{Unit: unit, Decay: l.data.Uniform(1e-3)}}}, 10)
}

func (r *racer) climb(ctx context.Context, t *track) *climb {
	return &climb{racer: r, ctx: ctx, track: t, course: r.courses[t.Family], draws: 1000 * len(t.Rungs)}
}

func (r *racer) Step(ctx context.Context) (bool, error) {
	tracks := slices.Clone(r.state.Tracks)
	data := r.courses[tracks[0].Family].lanes[0].data
	units := tracks[0].Rungs[len(tracks[0].Rungs)-1].Units
	next := units + 1
	if units >= 16 || data.StepCost(tracks[0].Family.Unit, units) > fineCost {
		next = units + max(1, int(growth*float64(units)))
	}
	if limit := r.problem.MaxUnits; limit >= 0 {
		next = min(next, limit/r.members)
	}
	if next == units {
		return false, nil
	}
	units = next
	r.problem.Pool.For(len(tracks), func(i int) { r.climb(ctx, &tracks[i]).up(next) })
	values := data.Values()
	slices.SortStableFunc(tracks, func(a, b track) int { return cmp.Compare(a.merit(values), b.merit(values)) })
	lead := &tracks[0]
	if verbose > 0 {
		for _, t := range tracks {
			top := t.Rungs[len(t.Rungs)-1].Lead
			fmt.Fprintf(os.Stderr, "   %d %v merit %.3f eff %.1f mse %.3g decay %.2g\n", units, t.Family, t.merit(values), top.Net.Effective, top.Net.Squares/float64(values), top.Net.Decay)
		}
	}
	if units >= 3 {
		best := lead.merit(values)
		tracks = slices.DeleteFunc(tracks, func(t track) bool { return t.merit(values) > best+math.Log(1.5) })
		if data.StepCost(lead.Family.Unit, units) > scoutCost {
			tracks = tracks[:1]
		}
	}
	r.climb(ctx, lead).check(len(lead.Rungs))
	if err := ctx.Err(); err != nil {
		return false, err
	}
	r.state.Tracks = tracks
	chosen, _ := choose(lead.Rungs)
	return !lead.Ended && (r.problem.Exactly || len(lead.Rungs)-1 < chosen+int(patience)) && units < 100, nil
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
	t := r.state.Tracks[0]
	chosen, _ := choose(t.Rungs)
	return search.Verdict{Units: t.Rungs[chosen].Stair.Units, Reason: "x", HeldOutBy: r.plan.description, Warps: r.warpsOf(t.Family)}
}
