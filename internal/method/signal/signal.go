// Package signal is the race for samples in time, where terms compete with units. A stair's size counts terms,
// and each unit as the terms that cost as much. The best net of a size is then the one that removes the most
// error for its parameters. docs/signals.md explains it.
package signal

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

const (
	// One of this many parts of the record is held out.
	parts = 6
	// The decay is precision times the last stair's mean squared error, as if weights were expected to be about 0.3.
	precision = 10
	// A form of unit has not had its chance until there is room for this many of it.
	trialUnits = 3
)

type racer struct {
	search.Problem
	plan *validate.Plan
	rule validate.Rule
	// train is the rows that the search sees, and starts where its runs begin.
	train  network.Rows
	starts []int
	// dictionary is made by the first Step, which can be cancelled.
	dictionary *varpro.Dictionary
	// emphasised takes its place if the errors have an emphasis.
	emphasised *emphasised
	solvers    parallel.Stock[*varpro.Solver]
	spent      parallel.Stock[*varpro.Data]
	state      state
}

type state struct {
	search.Climb
	// Stairs has the best of all the forms at each size.
	Stairs []search.Measured
	// Forms are those still in the running, the one without units first. Squares is the sum of |error|² of the best.
	Forms   []form
	Squares float64
}

// New returns a race on a problem that is a signal.
func New(p search.Problem) (search.Search, error) {
	switch err := p.Settings.Apply(nil); {
	case err != nil:
		return nil, err
	case p.Ensemble > 1:
		return nil, search.Refuse("a signal's models cannot be averaged into an ensemble")
	case p.Exactly && p.MaxUnits > maxSize:
		return nil, search.Refuse("a signal's model has at most %d units, not %d", maxSize, p.MaxUnits)
	}
	r := &racer{Problem: p, plan: p.Plan(validate.Limits{Folds: 1, Parts: parts})}
	r.solvers.New = func() *varpro.Solver { return varpro.NewSolver(p.Pool, 3e-4) } // a thousandth of a dB
	r.spent.New = func() *varpro.Data { return nil }
	train := r.enough(r.plan.Train(0))
	r.train = p.Rows.Select(train)
	for i, row := range train {
		if i == 0 || p.Signal.Samples[row] != p.Signal.Samples[train[i-1]]+1 {
			r.starts = append(r.starts, i)
		}
	}
	ground := r.measure(0, func(rows network.Rows) []network.Block { return search.Ground(rows).Blocks })
	r.rule = p.Rule(ground.Loss)
	r.rule.Finest = true // amplifier models are compared in hundredths of a dB
	r.state = state{Stairs: []search.Measured{ground}, Forms: forms(&p), Squares: r.train.Y.SumSquares()}
	return r, nil
}

// enough keeps runs of the rows, evenly, up to as many as a search for the largest size can learn from.
func (r *racer) enough(rows []int) (kept []int) {
	const run, fewestRuns, rowsPerTerm = 512, 32, 400
	limit, _ := r.limit()
	runs := slices.Collect(slices.Chunk(rows, run))
	for _, i := range validate.Thin(network.Span(0, len(runs)), max(fewestRuns, limit*rowsPerTerm/run)) {
		kept = append(kept, runs[i]...)
	}
	return kept
}

// measure measures a net that is fitted to all the rows and, if the held ones are among those, a twin that does not see them.
func (r *racer) measure(size int, fit func(network.Rows) []network.Block) search.Measured {
	fitted := []network.Rows{r.Rows}
	if r.Validation.Len() == 0 {
		fitted = append(fitted, r.train)
	}
	nets := parallel.Map(r.Pool, len(fitted), func(i int) []network.Block { return fit(fitted[i]) })
	var score func(simd.Mat, network.Rows, []int) []float64
	if r.Signal.Emphasis != nil {
		score = r.emphasisedScores
	}
	measured := r.Measure(r.plan, search.Trial{
		Net: encode.Net{Blocks: nets[0]}, Fold: func(int) encode.Net { return encode.Net{Blocks: nets[len(nets)-1]} },
		Params: float64(network.CountParams(r.Rows.Field, nets[0])), Score: score,
	})
	measured.Units = size
	return measured
}

// Step works on a copy of the state, which it keeps unless ctx ends.
func (r *racer) Step(ctx context.Context) (more bool, err error) {
	next := r.state
	next.Stairs = slices.Clone(next.Stairs)
	var attempts []search.Attempt
	if next.Climbed {
		err = r.MeasureOnAll(ctx, next.Stairs)
		for at := 1; at < len(next.Stairs); at++ {
			r.keepDescending(next.Stairs, at)
		}
	} else {
		attempts = r.climb(ctx, &next)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return false, err
	}
	r.TraceAll(attempts)
	// Once the climb is over, a race on a sample takes one more step to measure its stairs on all the rows.
	more = !next.Climbed || r.Total > r.Rows.Len() && !r.state.Climbed
	r.state = next
	return more, nil
}

func (r *racer) climb(ctx context.Context, s *state) (attempts []search.Attempt) {
	limit, asked := r.limit()
	if size := s.Stairs[len(s.Stairs)-1].Units; size < limit && r.Signal.Emphasis != nil {
		r.addEmphasisedStair(ctx, s, nextSize(size, limit))
	} else if size < limit {
		attempts = r.addStair(ctx, s, nextSize(size, limit))
	}
	s.Climb = search.Stop(r.worthClimbing(s.Stairs), s.Stairs[len(s.Stairs)-1].Units >= limit, asked)
	return attempts
}

// addStair grows every form to a size, and drops those that have fallen behind.
func (r *racer) addStair(ctx context.Context, s *state, size int) (attempts []search.Attempt) {
	if r.dictionary == nil {
		dictionary := varpro.NewDictionary(ctx, r.Pool, r.train, r.starts, r.Signal.Terms)
		if ctx.Err() != nil {
			return nil
		}
		r.dictionary = dictionary
	}
	decay := r.decay(s)
	var done atomic.Int64
	growers := parallel.Map(r.Pool, len(s.Forms), func(i int) *grower {
		g := r.newGrower(ctx, s.Forms[i], size, decay)
		g.run(s.Forms[0].Terms)
		r.Progress(int(done.Add(1)), len(s.Forms))
		return g
	})
	if ctx.Err() != nil {
		return nil
	}
	winner := slices.MinFunc(growers, func(a, b *grower) int { return cmp.Compare(a.best.Net.Loss, b.best.Net.Loss) })
	top, before := r.measure(size, winner.blocks), s.Squares
	s.Forms, s.Squares = nil, winner.best.Net.Squares
	for i, g := range growers {
		// One that is a whole stair behind seldom catches up.
		if i == 0 || g == winner || size < trialUnits*g.unitSize() || g.best.Net.Squares < before && g.hasUnits() {
			s.Forms = append(s.Forms, g.form)
		}
		attempts = append(attempts, g.attempts...)
		top.Searches, top.Pruned = top.Searches+g.searches, top.Pruned+g.pruned
	}
	s.Stairs = append(s.Stairs, top)
	r.keepDescending(s.Stairs, len(s.Stairs)-1)
	return attempts
}

// decay returns that of the next stair, for a fit to all the rows.
func (r *racer) decay(s *state) float64 {
	if r.Ridge != nil {
		return *r.Ridge
	}
	return precision * s.Squares / float64(r.train.Len()*r.train.Outputs())
}

// keepDescending gives a stair no more error than the one below, and its full size, if need be with idle terms.
func (r *racer) keepDescending(stairs []search.Measured, at int) {
	stair, width := &stairs[at], r.Rows.Y.Rows
	stair.KeepBelow(&stairs[at-1])
	size := network.CountParams(r.Rows.Field, stair.Blocks)/width - r.given()
	idle := network.Block{Kind: network.Linear, Reads: r.Signal.Near(0, 0)[:1], Out: make([]float64, width)}
	stair.Blocks = slices.Concat(stair.Blocks, slices.Repeat([]network.Block{idle}, max(0, stair.Units-size)))
}

func (r *racer) Stairs() []search.Stair { return search.StairsOf(r.state.Stairs) }

func (r *racer) State() any { return &r.state }

func (r *racer) Verdict() search.Verdict {
	v := r.Conclude(r.plan, r.state.Stairs, search.Choose(r.plan, r.state.Stairs, r.rule), r.rule, r.state.Capped)
	if r.Signal.Emphasis != nil {
		v.Reason = cmp.Or(v.Reason, "held-out samples support it, with errors outside the signal's band counting for more")
	}
	return v
}
