// Package race is the default method. It climbs C-SSF's staircase from both papers' starting points,
// and races them by successive halving. Kernel units, blends and taught nets compete with those nets
// on the same held-out rows. docs/race.md explains it.
package race

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/kernel"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

type racer struct {
	search.Problem
	// members is the size of the ensemble, or 1.
	members int
	wild    wildSetting
	plan    *validate.Plan
	// quantities is the rows without the factors, which only kernels read.
	quantities network.Rows
	lattices   []lattice
	solvers    parallel.Stock[*varpro.Solver]
	// target is what the nets are fitted to, and samples has each family's training sets of it.
	target  *target
	samples map[family][]*sample
	// latest is the size that the last step worked on.
	latest int
	// kernelLadders, unless nil, has each sample's, as far as the state has come.
	kernelLadders []*kernel.Ladder
	state         state
}

type state struct {
	Stage stage
	// Staircases has one for each family of nets that is still in the running, the best first. Only that one is sure to be measured.
	Staircases []staircase
	Kernels    kernels
	// Others are the stairs that come of both: blends, and small ones that a larger has taught.
	Others []entry
	// Climb is the nets'.
	search.Climb
	// Stairs is the best of them all at each size.
	Stairs []search.Measured
	Choice validate.Choice
	// Outliers are rows of no weight. Plain is the race that was run with them, once there are any.
	Outliers []int
	Plain    *state
}

// A stage is what the next step does.
type stage int

const (
	// A race starts with climbNets, and breaks off for the first two, so that the nets can stop once they are plainly behind.
	tuneKernels stage = iota
	startKernels
	climbNets
	finishKernels
	combine
	measureOnAll
	finished
)

// New returns a race on the problem.
func New(p search.Problem) (search.Search, error) {
	r := &racer{Problem: p, members: max(1, p.Ensemble), quantities: withoutFactors(p.Rows, p.Factors)}
	r.lattices = findLattices(r.quantities)
	if err := cmp.Or(p.Settings.Apply(map[string]search.Parser{"wild": r.wild.parse}), r.checkSize()); err != nil {
		return nil, err
	}
	limits := validate.Limits{HeldRows: tuning.heldRows}
	worth := p.RowWorth()
	limits.Worth = worth
	if worth*float64(p.Rows.Len()) > float64(tuning.manyRows) && p.Specimens.Count > tuning.manySpecimens {
		limits.Folds = 1
	}
	r.plan = p.Plan(limits)
	r.solvers.New = func() *varpro.Solver { return varpro.NewSolver(p.Pool, 1e-6) }
	r.state = r.begin(context.Background(), nil)
	return r, nil
}

// begin returns a race that has only the stair of no units.
func (r *racer) begin(ctx context.Context, outliers []int) state {
	r.weigh(outliers)
	r.kernelLadders = nil
	first := state{Stage: climbNets, Outliers: outliers}
	for _, f := range r.families() {
		s := staircase{Family: f, Sizes: []int{0}, Stairs: make([]entry, 1), Ladders: make([]ladder, r.ladders())}
		r.climber(ctx, &s, 0).extend()
		first.Staircases = append(first.Staircases, s)
	}
	r.measure(ctx, &first.Staircases[0])
	if ctx.Err() == nil {
		r.merge(&first)
	}
	return first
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
	switch next.Stage {
	case tuneKernels:
		r.tuneKernels(ctx, &next.Kernels)
	case startKernels, finishKernels:
		r.growKernels(ctx, &next.Kernels)
		r.latest = next.Kernels.size()
	case climbNets:
		attempts = r.climb(ctx, &next)
		r.latest = next.Staircases[0].size() * r.members
	case combine:
		r.combine(ctx, &next)
		next.Stage = measureOnAll
	default:
		next.Stairs = slices.Clone(next.Stairs)
		err = r.MeasureOnAll(ctx, next.Stairs)
		next.Stage = finished
	}
	if ctx.Err() == nil && next.Stage != finished {
		r.proceed(ctx, &next)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		r.kernelLadders = nil
		return false, err
	}
	r.TraceAll(attempts)
	r.state = next
	return next.Stage != finished, nil
}

// proceed passes the stages that have no more to do, and merges the stairs. After the last it looks for outliers, and may begin again.
func (r *racer) proceed(ctx context.Context, s *state) {
	k := &s.Kernels
	if s.Stage <= startKernels {
		s.Stage = climbNets
		// Kernel units that stay within reach of the nets may still blend with them.
		if r.worthGrowing(k, r.champion(s).HeldOutLoss()/tuning.decisiveShare) && (r.kernelWork(k) <= tuning.firstWork || k.size() < tuning.fairCentres) {
			s.Stage = startKernels
		}
	}
	if r.needsKernels(s) {
		s.Stage = tuneKernels
	}
	if s.Stage == climbNets && s.Climbed {
		s.Stage = finishKernels
	}
	if s.Stage == finishKernels && !r.worthGrowing(k, r.champion(s).HeldOutLoss()) {
		s.Stage, r.kernelLadders = combine, nil
		if k.Stairs == nil {
			s.Stage = measureOnAll
		}
	}
	r.merge(s)
	if s.Stage == measureOnAll {
		if r.Total == r.Rows.Len() {
			s.Stage = finished
		}
		r.reviewOutliers(ctx, s)
	}
}

// counter returns a function that reports one more of a step's tasks as done.
func (r *racer) counter(tasks int) func() {
	var done atomic.Int64
	return func() { r.Progress(int(done.Add(1)), tasks) }
}

func (r *racer) Stairs() []search.Stair { return search.StairsOf(r.state.Stairs) }

// Latest implements search.Mixed.
func (r *racer) Latest() int { return r.latest }

func (r *racer) State() any { return &r.state }

func (r *racer) Verdict() search.Verdict {
	r.weigh(r.state.Outliers)
	s := &r.state
	v := r.Conclude(r.plan, s.Stairs, s.Choice, r.rule(), s.Capped)
	r.noteOutliers(&v, &s.Stairs[s.Choice.Chosen])
	return v
}
