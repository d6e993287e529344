package race

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// On a signal, terms compete with units. A rung's size counts terms, and each
// unit as the terms that cost as much, so the best net of a size is the one that
// removes the most error for its parameters.

const (
	// Unasked, a signal's race stops at usualSize. Past maxSize it refuses.
	usualSize, maxSize = 200, 800
	// One of signalParts is held out.
	signalParts = 6
	// The decay is precision times the last rung's mean squared error, as if weights were expected to be about 0.3.
	precision = 10
	// A form of unit has not had its chance until there is room for this many of it.
	trialUnits = 3
)

// A signalRace is a race on a signal. Its one track has the best of all the contenders at each size.
type signalRace struct {
	*racer
	// train is the rows that the search sees, held the others, and starts where train's runs begin.
	train, held network.Rows
	starts      []int
	// dictionary is made by the first Step, which can be cancelled.
	dictionary *varpro.Dictionary
	spent      parallel.Stock[*varpro.Data]
}

// A signalState is what only a signal's race has in its state.
type signalState struct {
	// Contenders are those still in the running, the one without units first.
	Contenders []contender
	// Squares is the sum of |error|² of the best of them.
	Squares float64
}

// NewSignal returns a race on a problem that is a signal.
func NewSignal(p search.Problem) (search.Search, error) {
	switch err := p.Settings.Apply(nil); {
	case err != nil:
		return nil, err
	case p.Ensemble > 1:
		return nil, search.Refuse("a signal's models cannot be averaged into an ensemble")
	case p.Exactly && p.MaxUnits > maxSize:
		return nil, search.Refuse("a signal's model has at most %d units, not %d", maxSize, p.MaxUnits)
	}
	r := &signalRace{racer: &racer{problem: p, members: 1}, held: p.Validation}
	r.solvers.New = func() *varpro.Solver { return varpro.NewSolver(p.Pool, 3e-4) } // a thousandth of a dB
	r.spent.New = func() *varpro.Data { return nil }
	r.plan.description = p.ValidationDescription()
	train := network.Span(0, p.Rows.Len())
	if p.Validation.Len() == 0 {
		folds := p.Specimens.Folds(1, min(p.Specimens.Count, signalParts), p.Random(0, 0))
		r.plan.description = p.Specimens.Describe(folds)
		train, r.held = folds[0].Train, p.Rows.Select(folds[0].Held)
	}
	train = r.enough(train)
	r.train = p.Rows.Select(train)
	for i, row := range train {
		if i == 0 || p.Signal.Samples[row] != p.Signal.Samples[train[i-1]]+1 {
			r.starts = append(r.starts, i)
		}
	}
	ground := r.rung(0, func(rows network.Rows) []network.Block { return search.Ground(rows).Blocks })
	ground.Spread = metric.Sum(ground.Stair.Errors)
	r.state.Tracks = []track{{Rungs: []rung{ground}}}
	return r, nil
}

// enough keeps runs of the rows, evenly, up to as many as a search for the largest size can learn from.
func (r *signalRace) enough(rows []int) (kept []int) {
	const run, fewestRuns, rowsPerTerm = 512, 32, 400
	limit, _ := r.sizeLimit()
	runs := slices.Collect(slices.Chunk(rows, run))
	for _, i := range thin(network.Span(0, len(runs)), max(fewestRuns, limit*rowsPerTerm/run)) {
		kept = append(kept, runs[i]...)
	}
	return kept
}

// rung measures a net that is fitted to all the rows and, if the held ones are among those, a twin that does not see them.
func (r *signalRace) rung(size int, fit func(network.Rows) []network.Block) rung {
	p, fitted := &r.problem, []network.Rows{r.problem.Rows}
	if p.Validation.Len() == 0 {
		fitted = append(fitted, r.train)
	}
	nets := parallel.Map(p.Pool, len(fitted), func(i int) []network.Block { return fit(fitted[i]) })
	measured := rung{Units: size, Stair: search.NewStair(p.Rows, nets[0])}
	measured.Stair.Units = size
	measured.test(p, r.held.Residuals(nets[len(nets)-1]), r.held.Y)
	return measured
}

// sizeLimit returns the largest size allowed, and whether the user set that.
func (r *signalRace) sizeLimit() (size int, asked bool) {
	p := &r.problem
	if size = maxSize; p.MaxUnits >= 0 {
		size = min(size, p.MaxUnits)
	}
	if p.MaxParams > 0 && !p.Exactly {
		size = min(size, (p.MaxParams-p.Signal.Params)/p.Rows.Y.Rows-r.given())
	}
	if p.MaxUnits < 0 && p.MaxParams == 0 {
		return usualSize, false
	}
	return size, true
}

// given returns 1 if every net has the constant, which then does not count in its size.
func (r *signalRace) given() int {
	if r.problem.Signal.Centred {
		return 1
	}
	return 0
}

// nextSignalSize climbs by about a quarter, through round numbers. It skips one that is nearly the limit.
func nextSignalSize(size, limit int) int {
	for decade := 1; ; decade *= 10 {
		for _, tenths := range []int{10, 12, 16, 20, 25, 32, 40, 50, 64, 80} {
			if next := tenths * decade / 10; 6*next > 5*limit {
				return limit
			} else if next > size {
				return next
			}
		}
	}
}

func (r *signalRace) Step(ctx context.Context) (bool, error) {
	return r.step(ctx, func(next *state) (attempts []search.Attempt) {
		t := &next.Tracks[0]
		limit, asked := r.sizeLimit()
		if t.top().Units < limit {
			next.Signal, attempts = r.climbTo(ctx, t, nextSignalSize(t.top().Units, limit))
			worth := r.worthGrowing(t)
			next.Climbed = !worth || t.top().Units == limit
			next.Capped = next.Climbed && worth && !asked
		}
		return attempts
	}, func(_ *track, above, below *rung) { r.keepDescending(above, below) })
}

// climbTo adds a rung of the given size to the track, and returns what the race's state would then be.
func (r *signalRace) climbTo(ctx context.Context, t *track, size int) (_ signalState, attempts []search.Attempt) {
	p, saved := &r.problem, r.state.Signal
	if r.dictionary == nil {
		dictionary := varpro.NewDictionary(ctx, p.Pool, r.train, r.starts, p.Signal.Terms)
		if ctx.Err() != nil {
			return saved, nil
		}
		r.dictionary = dictionary
	}
	if saved.Contenders == nil {
		saved.Contenders, saved.Squares = contenders(p), r.train.Y.SumSquares()
	}
	decay := precision * saved.Squares / float64(r.train.Len()*r.train.Outputs())
	if p.Ridge != nil {
		decay = *p.Ridge
	}
	var done atomic.Int64
	bouts := parallel.Map(p.Pool, len(saved.Contenders), func(i int) *bout {
		b := r.newBout(ctx, saved.Contenders[i], size, decay)
		b.run(saved.Contenders[0].Terms)
		p.Progress(int(done.Add(1)), len(saved.Contenders))
		return b
	})
	if ctx.Err() != nil {
		return saved, nil
	}
	winner := slices.MinFunc(bouts, func(a, b *bout) int { return cmp.Compare(a.best.Net.Loss, b.best.Net.Loss) })
	top := r.rung(size, winner.blocks)
	before := saved.Squares
	saved.Contenders, saved.Squares = nil, winner.best.Net.Squares
	for i, b := range bouts {
		// One that is a whole rung behind seldom catches up.
		if i == 0 || b == winner || size < trialUnits*b.unitSize() || b.best.Net.Squares < before && b.hasUnits() {
			saved.Contenders = append(saved.Contenders, b.contender)
		}
		attempts = append(attempts, b.attempts...)
		top.Stair.Searches, top.Stair.Pruned = top.Stair.Searches+b.searches, top.Stair.Pruned+b.pruned
	}
	r.keepDescending(&top, t.top())
	t.Rungs = append(t.Rungs, top)
	return saved, attempts
}

// keepDescending gives a rung its full size, and no more error than the one below, if need be with idle terms.
func (r *signalRace) keepDescending(above, below *rung) {
	if !(metric.Sum(above.Stair.Errors) <= metric.Sum(below.Stair.Errors)) {
		above.standIn(below)
	}
	width := r.problem.Rows.Y.Rows
	size := network.CountParams(r.problem.Rows.Field, above.Stair.Blocks)/width - r.given()
	idle := network.Block{Basis: network.Basis{Kind: network.Linear, Reads: r.problem.Signal.Near(0, 0)[:1]}, Out: make([]float64, width)}
	above.Stair.Blocks = slices.Concat(above.Stair.Blocks, slices.Repeat([]network.Block{idle}, max(0, above.Units-size)))
}

// worthGrowing reports whether larger nets than the track's are likely to be chosen.
func (r *signalRace) worthGrowing(t *track) bool {
	const patience = 10
	reach := t.Rungs[r.choose(t.Rungs).chosen].Units
	return r.problem.Exactly || !isExact(t.top(), &t.Rungs[0]) && t.top().Units < max(reach+patience, 2*reach)
}

// choose goes on from the held-out choice to any larger rung that the training rows
// vouch for and the held ones do not refute. With thousands of samples to a weight, the
// training error tells of smaller gains. Each term must then remove more
// of it than the best of the dictionary would by chance (Foster and George, 1994).
func (r *signalRace) choose(rungs []rung) choice {
	const standardErrors = 2
	c, p := choose(rungs), &r.problem
	if c.chosen == 0 || p.Validation.Len() > 0 || isExact(&rungs[c.chosen], &rungs[0]) {
		return c
	}
	price := 2 * math.Log(float64(len(p.Signal.Terms))) / float64(p.Rows.Field.Len(p.Rows.Len()))
	merit := func(i int) float64 {
		return math.Log(metric.Sum(rungs[i].Stair.Errors)) + price*float64(rungs[i].Units)
	}
	losses := softenedLosses(rungs)
	for i := c.chosen + 1; i < len(rungs); i++ {
		if merit(i) < merit(c.chosen) && !clearlyWorse(losses[i], losses[c.lowest], standardErrors) && !isExact(&rungs[c.chosen], &rungs[0]) {
			c.chosen = i
		}
	}
	return c
}

func (r *signalRace) Verdict() search.Verdict { return r.verdict(r.choose(r.state.Tracks[0].Rungs)) }
