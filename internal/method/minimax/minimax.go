// Package minimax finds the model of the fewest parameters whose worst error is within a limit, on held-out rows too.
// It raises a budget of parameters a little at a time, and spends it on any mix of units. docs/calibration.md explains it.
package minimax

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/race"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

type searcher struct {
	search.Problem
	usual   func(search.Problem) (search.Search, error)
	plan    *validate.Plan
	kinds   []network.Kind
	solvers parallel.Stock[*varpro.Solver]
	state   state
}

type state struct {
	// Budget is the most parameters that a net may have so far, and Gained the last budget at which an error clearly fell.
	Budget, Gained int
	// Lowest has the worst error and the held-out RMSE, each as of when it last did so.
	Lowest [2]float64
	// Ladders has one for each fold, and then the model's.
	Ladders []ladder
	Stairs  []search.Measured
	// Climbed says that no more nets will be tried.
	Climbed bool
	// ByRace is the verdict of the race that gave the stairs, if one did.
	ByRace *search.Verdict
}

// Before returns a way to start a search for a problem that has a MaxError. It falls back on the usual one, which must be a Judge.
func Before(usual func(search.Problem) (search.Search, error)) func(search.Problem) (search.Search, error) {
	return func(p search.Problem) (search.Search, error) {
		s, err := newSearcher(p, validate.Limits{})
		if err != nil {
			return nil, err
		}
		s.usual = usual
		return s, nil
	}
}

func newSearcher(p search.Problem, limits validate.Limits) (*searcher, error) {
	if p.Rows.Features() == 1 { // a fold that lacks a curve's end must guess beyond its rows
		p.Specimens = p.Specimens.Along(p.Rows.X.Row(p.Rows.Field.Len(1)))
	}
	s := &searcher{Problem: p, plan: p.Plan(limits), kinds: kindsFor(&p)}
	if s.plan.Held.Len() == 0 {
		return nil, errors.New("there are too few distinct rows to hold any out, so a maximum error cannot be checked")
	}
	s.solvers.New = func() *varpro.Solver { return varpro.NewSolver(p.Pool, 1e-6) }
	s.state = state{Ladders: make([]ladder, len(s.plan.Folds)+1), Lowest: [2]float64{math.Inf(1), math.Inf(1)}}
	if err := s.climb(context.Background(), &s.state); err != nil {
		return nil, err
	}
	if s.state.Stairs == nil {
		return nil, errors.New("a held-out target is 0, or too far from the others, so its error cannot be measured")
	}
	return s, nil
}

// kindsFor returns the kinds of unit to mix. It has none where only a race can fit the problem.
func kindsFor(p *search.Problem) []network.Kind {
	switch {
	case p.Rows.Field == network.Complex || p.Unit == race.KernelUnits || p.Rows.Features() == 0:
		return nil
	case p.Unit != "":
		return []network.Kind{p.Unit}
	}
	return tuning.kinds
}

// Step raises the budget. If that has stopped helping, its last step runs a race, whose decay and kernel units suit noise and many inputs.
func (s *searcher) Step(ctx context.Context) (more bool, err error) {
	next, step := s.state, s.climb
	if s.kinds != nil && s.isMet(&next) {
		return false, nil
	}
	more = !next.Climbed
	if !more {
		step = s.race
	}
	if err := cmp.Or(step(ctx, &next), ctx.Err()); err != nil {
		return false, err
	}
	s.state = next
	return more && !s.isMet(&next), nil
}

// climb takes every ladder to the next budget. The model's may start from the folds' nets, but no fold from the model's.
func (s *searcher) climb(ctx context.Context, next *state) error {
	from, folds := next.Budget, len(s.plan.Folds)
	next.Budget = s.nextBudget(from)
	var done atomic.Int64
	raise := func(i int, rows network.Rows, offered []net) (ladder, []search.Attempt) {
		defer func() {
			if from > 0 {
				s.Progress(int(done.Add(1)), folds+1)
			}
		}()
		c := climber{searcher: s, ctx: ctx, rows: rows, from: from, to: next.Budget, random: s.Random(next.Budget, i)}
		return c.raise(next.Ladders[i], offered)
	}
	ladders := parallel.Map(s.Pool, folds, func(fold int) ladder {
		raised, _ := raise(fold, s.Rows.Select(s.plan.Train(fold)), nil)
		return raised
	})
	var offered []net
	for _, l := range ladders {
		offered = append(offered, l.Nets...)
	}
	own, attempts := raise(folds, s.Rows, offered)
	if err := ctx.Err(); err != nil {
		return err
	}
	next.Ladders = slices.Concat(ladders, []ladder{own})
	stair := s.Measure(s.plan, search.Trial{Net: own.Best, Fold: func(fold int) encode.Net { return next.Ladders[fold].Best }})
	stair.Searches = len(attempts)
	measured, err := s.withWorst(ctx, []search.Measured{stair})
	if err != nil {
		return err
	}
	if measured != nil {
		s.review(next, measured[0])
	}
	next.Climbed = !s.worthClimbing(next)
	s.TraceAll(attempts)
	return nil
}

// nextBudget starts with the constant. A step is then less than any unit costs.
func (s *searcher) nextBudget(budget int) int {
	if budget == 0 {
		return s.Rows.Y.Rows
	}
	return min(budget+s.Rows.Features(), s.mostParams())
}

// mostParams leaves room for the warps' numbers, which a stair counts too.
func (s *searcher) mostParams() int {
	most := s.Rows.Len() * s.Rows.Outputs()
	switch {
	case s.MaxParams > 0:
		return min(most, s.MaxParams-s.WarpParams)
	case s.MaxUnits >= 0:
		return most
	}
	return min(most, tuning.mostParams)
}

// review notes whether a stair gains on those before, and puts it in place of any that have as many units, unless they are better.
func (s *searcher) review(next *state, stair search.Measured) {
	for i, size := range [2]float64{stair.Worst.Max(), math.Sqrt(metric.Sum(stair.HeldOut.Errors))} {
		if size < next.Lowest[i]*(1-tuning.clearGain) {
			next.Lowest[i], next.Gained = size, next.Budget
		}
	}
	below, _ := slices.BinarySearchFunc(next.Stairs, stair.Units, func(m search.Measured, units int) int { return m.Units - units })
	if !slices.ContainsFunc(next.Stairs[below:], func(m search.Measured) bool { return m.Worst.Max() <= stair.Worst.Max() }) {
		next.Stairs = append(slices.Clone(next.Stairs[:below]), stair)
	}
}

func (s *searcher) worthClimbing(next *state) bool {
	patience := tuning.patience * unitCost(s.Rows)
	return s.kinds != nil && next.Budget < s.mostParams() && next.Budget < next.Gained+patience
}

// unitCost returns the parameters of a usual unit.
func unitCost(rows network.Rows) int { return 1 + rows.Features() + rows.Outputs() }

// race runs the usual search, and takes its stairs if they come nearer to the limit.
func (s *searcher) race(ctx context.Context, next *state) error {
	racer, err := s.usual(s.Problem)
	for more := err == nil; more; {
		more, err = racer.Step(ctx)
	}
	if errors.Is(err, search.ErrOption) && s.kinds != nil { // the table is too wide for a race
		return nil
	} else if err != nil {
		return err
	}
	var stairs []search.Measured
	for _, stair := range racer.Stairs() {
		stairs = append(stairs, search.Measured{Stair: stair})
	}
	if stairs, err = s.withWorst(ctx, stairs); err != nil || stairs == nil {
		return err
	}
	if s.kinds == nil || s.choose(stairs).Worst.Max() < s.choose(next.Stairs).Worst.Max() {
		next.Stairs, next.ByRace = stairs, new(racer.(search.Judge).Verdict())
	}
	return nil
}

// A standing is what decides between stairs.
type standing struct {
	worst  float64
	params int
}

func (s *searcher) standingOf(m search.Measured) standing {
	return standing{m.Worst.Max(), s.Params(m.Net)}
}

// compare prefers the fewest parameters among those within the limit, and otherwise the lowest worst error.
func (s *searcher) compare(a, b standing) int {
	limit := s.MaxError.Limit
	return cmp.Or(cmp.Compare(max(limit, a.worst), max(limit, b.worst)), a.params-b.params, cmp.Compare(a.worst, b.worst))
}

func (s *searcher) choose(stairs []search.Measured) search.Measured {
	return slices.MinFunc(stairs, func(a, b search.Measured) int { return s.compare(s.standingOf(a), s.standingOf(b)) })
}

func (s *searcher) isMet(st *state) bool { return s.choose(st.Stairs).Worst.Max() <= s.MaxError.Limit }

func (s *searcher) Stairs() []search.Stair { return search.StairsOf(s.state.Stairs) }

func (s *searcher) State() any { return &s.state }

func (s *searcher) Verdict() search.Verdict {
	v := search.Verdict{Units: s.choose(s.state.Stairs).Units, HeldOutBy: s.plan.Description}
	v.Reason = fmt.Sprintf("it is the smallest whose worst error is within %s", s.MaxError)
	if !s.isMet(&s.state) {
		v.Reason = fmt.Sprintf("its worst error is the lowest so far, though not within %s", s.MaxError)
	}
	if byRace := s.state.ByRace; byRace != nil {
		why := "no fit towards the worst error came within the limit"
		if s.kinds == nil {
			why = "complex models and kernel units have no fit towards the worst error"
		}
		v.HeldOutBy, v.Notes = byRace.HeldOutBy, []string{why + ", so these stairs were fitted by least squares"}
	}
	return v
}
