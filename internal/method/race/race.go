// Package race is the default method. It climbs C-SSF's staircase from both
// papers' starting points, races them by successive halving, and chooses the
// size on held-out rows. docs/race.md explains it.
package race

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

type racer struct {
	search.Problem
	// members is the size of the ensemble, or 1.
	members  int
	wild     wildSetting
	plan     *validate.Plan
	warps    []search.Warp
	lattices []lattice
	solvers  parallel.Stock[*varpro.Solver]
	// target is what the nets are fitted to, and samples has each family's training sets of it.
	target  *target
	samples map[family][]*sample
	state   state
}

type state struct {
	// Staircases has one for each family that is still in the running, the best first. Only that one is sure to be measured.
	Staircases []staircase
	search.Climb
	// Outliers are rows of no weight. Plain is the staircase that was climbed with them, once there are any.
	Outliers []int
	Plain    *staircase
}

// New returns a race on the problem.
func New(p search.Problem) (search.Search, error) {
	r := &racer{Problem: p, members: max(1, p.Ensemble), warps: findWarps(p.Rows), lattices: findLattices(p.Rows)}
	if err := cmp.Or(p.Settings.Apply(map[string]search.Parser{"wild": r.wild.parse}), r.checkSize()); err != nil {
		return nil, err
	}
	limits := validate.Limits{HeldRows: tuning.heldRows}
	if p.Rows.Len() > tuning.manyRows && p.Specimens.Count > tuning.manySpecimens {
		limits.Folds = 1
	}
	r.plan = p.Plan(limits)
	r.solvers.New = func() *varpro.Solver { return varpro.NewSolver(p.Pool, 1e-6) }
	r.state.Staircases = r.begin(context.Background(), nil)
	return r, nil
}

// begin returns each family's staircase of no units.
func (r *racer) begin(ctx context.Context, outliers []int) (staircases []staircase) {
	r.weigh(outliers)
	for _, f := range r.families() {
		s := staircase{Family: f, Sizes: []int{0}, Stairs: make([]search.Measured, 1), Ladders: make([]ladder, r.ladders())}
		r.climber(ctx, &s, 0).extend()
		staircases = append(staircases, s)
	}
	r.measure(ctx, &staircases[0])
	return staircases
}

// Step works on a copy of the state, which it keeps unless ctx ends.
func (r *racer) Step(ctx context.Context) (more bool, err error) {
	r.weigh(r.state.Outliers)
	next := r.state
	next.Staircases = slices.Clone(next.Staircases)
	for i := range next.Staircases {
		next.Staircases[i] = next.Staircases[i].clone()
	}
	var attempts []search.Attempt
	if next.Climbed {
		err = r.measureAll(ctx, &next.Staircases[0])
	} else {
		attempts = r.climb(ctx, &next)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return false, err
	}
	more, r.state = r.EndStep(r.state.Climb, next.Climb, attempts), next
	return more, nil
}

// climb adds a stair if one is worth it. At the top, it looks for outliers, and may begin again.
func (r *racer) climb(ctx context.Context, s *state) (attempts []search.Attempt) {
	if r.worthClimbing(&s.Staircases[0]) {
		attempts = r.addStairs(ctx, s)
	}
	if ctx.Err() != nil {
		return nil
	}
	best := &s.Staircases[0]
	limit, asked := r.limit(best.Family)
	s.Climb = search.Stop(r.worthClimbing(best), best.size() >= limit, asked)
	if s.Climbed {
		r.reviewOutliers(ctx, s)
	}
	return attempts
}

// addStairs adds a stair to every staircase that has room for one, and drops those that have fallen behind.
func (r *racer) addStairs(ctx context.Context, s *state) (attempts []search.Attempt) {
	var climbers []*climber
	size := r.nextSize(&s.Staircases[0])
	for i := range s.Staircases {
		c := &s.Staircases[i]
		if limit, _ := r.limit(c.Family); c.size() < min(size, limit) {
			c.Sizes, c.Stairs = append(c.Sizes, min(size, limit)), append(c.Stairs, search.Measured{})
			climbers = append(climbers, r.climber(ctx, c, 0))
		}
	}
	// The best family is likely to stay so. Its folds climb meanwhile, which keeps the threads busy.
	for l := 1; l < r.ladders() && !r.carries(l); l++ {
		climbers = append(climbers, r.climber(ctx, &s.Staircases[0], l))
	}
	var done atomic.Int64
	r.Pool.For(len(climbers), func(i int) {
		climbers[i].extend()
		r.Progress(int(done.Add(1)), len(climbers))
	})
	if ctx.Err() != nil {
		return nil
	}
	for _, c := range climbers {
		if c.index == 0 {
			attempts = append(attempts, c.attempts...)
		}
	}
	s.Staircases = r.rank(ctx, s.Staircases, size)
	r.measure(ctx, &s.Staircases[0])
	return attempts
}

// rank sorts the staircases. After the first few sizes it drops those well
// behind the best, and all the others once they are costly to keep.
func (r *racer) rank(ctx context.Context, staircases []staircase, size int) []staircase {
	merits := map[family]float64{}
	for i := range staircases {
		merits[staircases[i].Family] = r.merit(ctx, &staircases[i])
	}
	slices.SortStableFunc(staircases, func(a, b staircase) int { return cmp.Compare(merits[a.Family], merits[b.Family]) })
	if size < tuning.trialUnits {
		return staircases
	}
	best := staircases[0].Family
	return slices.DeleteFunc(staircases, func(s staircase) bool {
		costly := size >= tuning.singleUnits || r.stepCost(&s, size) > tuning.costlyStep
		return s.Family != best && (costly || merits[s.Family] > merits[best]*tuning.behindFactor)
	})
}

// merit compares families by their best stairs. Between the values of a
// sweep only held-out rows can show it. Otherwise it is a typical training error, with Schwarz's price for parameters.
func (r *racer) merit(ctx context.Context, s *staircase) float64 {
	best := math.Inf(1)
	if r.Specimens.Swept != nil {
		r.measure(ctx, s)
		for _, stair := range s.Stairs {
			best = min(best, stair.HeldOutLoss())
		}
		return best
	}
	values := r.samples[s.Family][0].Data.Values()
	for _, optimum := range s.Ladders[0].Optima {
		best = min(best, validate.Penalised(optimum.Typical, math.Log(float64(values)), optimum.Net.Effective, values))
	}
	return best
}

func (r *racer) Stairs() []search.Stair { return search.StairsOf(r.state.Staircases[0].Stairs) }

func (r *racer) State() any { return &r.state }

func (r *racer) Verdict() search.Verdict {
	r.weigh(r.state.Outliers)
	s := &r.state.Staircases[0]
	v := r.Conclude(r.plan, s.Stairs, r.rule(), r.state.Capped)
	v.Warps = r.warpsOf(s.Family)
	r.noteOutliers(&v, &s.Stairs[r.choose(s.Stairs).Chosen])
	return v
}
