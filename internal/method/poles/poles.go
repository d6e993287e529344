// Package poles fits a frequency response by stable poles that all outputs share. docs/responses.md explains it.
package poles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

// A Climb is a search for poles. The model and each fold grow ladders of their own, and a stair's size is its order.
type Climb struct {
	search.Problem
	plan *validate.Plan
	// samples has the model's rows, and then each fold's.
	samples []*sample
	solvers parallel.Stock[*solver]
	// limit is the highest order, and asked says that a higher one cannot be had by asking.
	limit int
	asked bool
	state state
}

type state struct {
	// Order is how far the ladders have been grown, and Ladders has one for each sample.
	Order   int
	Ladders []ladder
	// Idle has the rungs that do no better than a stair below them. They are kept so as not to be measured again.
	Stairs, Idle []stair
	Choice       validate.Choice
	search.Climb
	// Conjugated says that the targets' conjugates are far easier to fit.
	Conjugated bool
}

// New returns a search for the poles of a problem's response.
func New(p search.Problem) (search.Search, error) { return NewClimb(p) }

// NewClimb is New, with the type.
func NewClimb(p search.Problem) (*Climb, error) {
	c := &Climb{Problem: p, plan: p.Plan(validate.Limits{Parts: tuning.folds})}
	c.solvers.New = newSolver
	c.samples = []*sample{newSample(&p, network.Span(0, p.Rows.Len()))}
	for _, fold := range c.plan.Folds {
		c.samples = append(c.samples, newSample(&p, fold.Train))
	}
	if err := cmp.Or(p.Settings.Apply(nil), c.setLimit()); err != nil {
		return nil, err
	}
	if p.Response.Passive {
		if err := c.samples[0].checkPassive(); err != nil {
			return nil, err
		}
	}
	ctx := context.Background()
	for i := range c.samples {
		s := c.solver(i)
		c.state.Ladders = append(c.state.Ladders, ladder{s.polish(ctx, nil, 0)})
		c.solvers.Return(s)
	}
	c.measure(ctx, &c.state)
	return c, nil
}

// solver lends one for a sample, which must be returned to the stock.
func (c *Climb) solver(sample int) *solver {
	s := c.solvers.Take()
	s.sample = c.samples[sample]
	return s
}

func (c *Climb) setLimit() error {
	// A frequency gives an output two values, and a pole takes one for its residue and up to one for itself.
	c.limit = tuning.mostOrder
	for _, s := range c.samples {
		c.limit = min(c.limit, len(s.distinct)-1)
	}
	if c.limit < 1 {
		return errors.New("a fold is left with only one frequency; give more groups or stretches of time")
	}
	if c.Exactly && c.MaxUnits > c.limit {
		return search.Refuse("at most %d poles can be fitted to these frequencies, not %d", c.limit, c.MaxUnits)
	}
	c.asked = c.MaxUnits >= 0 || c.MaxParams > 0 || c.limit <= tuning.usualOrder
	if !c.asked {
		c.limit = tuning.usualOrder
	}
	if c.MaxUnits >= 0 {
		c.limit = min(c.limit, c.MaxUnits)
	}
	if !c.Exactly {
		c.limit = max(0, min(c.limit, c.affordable(true)))
	}
	return nil
}

// affordable returns the highest order within the limit on parameters, with or without shared residues.
func (c *Climb) affordable(shared bool) int {
	if c.MaxParams == 0 {
		return math.MaxInt
	}
	return network.RationalOrder(c.MaxParams, c.samples[0].outputs(shared))
}

// Step works on a copy of the state, which it keeps unless ctx ends.
func (c *Climb) Step(ctx context.Context) (more bool, err error) {
	next, limit := c.state, c.limit
	if own := c.affordable(false); next.Order < own && !c.Exactly { // the last order with residues for every output gets a stair
		limit = min(limit, own)
	}
	pairs := max(1, int(math.Round(tuning.growth*float64(next.Order)/2)))
	next.Order = min(limit, next.Order+2*pairs)
	var done atomic.Int64
	next.Ladders = parallel.Map(c.Pool, len(c.samples), func(i int) ladder {
		defer func() { c.Progress(int(done.Add(1)), len(c.samples)) }()
		s := c.solver(i)
		defer c.solvers.Return(s)
		return s.grow(ctx, c.state.Ladders[i], next.Order, limit, c.Exactly)
	})
	c.borrow(ctx, next.Ladders)
	c.measure(ctx, &next)
	next.Climb = search.Stop(c.worthClimbing(&next), next.Order >= c.limit, c.asked)
	if next.Climbed {
		next.Conjugated = c.seemsConjugated(ctx, &next)
	}
	if next.Climbed && c.Total > c.Rows.Len() {
		err = c.measureOnAll(ctx, next.Stairs)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return false, err
	}
	c.state = next
	return !next.Climbed, nil
}

// borrow offers the model the poles of the fold that has found most, if that is more than it has. No fold ever takes the model's.
func (c *Climb) borrow(ctx context.Context, ladders []ladder) {
	s := c.solver(0)
	defer c.solvers.Return(s)
	own := ladders[0].top()
	best, least := own, s.meanSquare(own)
	for i, l := range ladders[1:] {
		if top := l.top(); c.samples[1+i].meanSquare(top) < least {
			s.project(s.trial, top.Poles, poleSet{}, own.Squares)
			if onAll := s.meanSquare(&s.trial.fit); onAll < least {
				best, least = top, onAll
			}
		}
	}
	if best != own {
		ladders[0] = ladders[0].with(s.polish(ctx, best.Poles, own.Squares))
	}
}

// worthClimbing reports whether a higher order is likely to be chosen.
func (c *Climb) worthClimbing(s *state) bool {
	allExact := true
	for i, l := range s.Ladders {
		allExact = allExact && c.samples[i].isExact(l.top())
	}
	if c.Exactly || allExact || c.plan.Held.Len() == 0 {
		return c.Exactly
	}
	model, chosen := c.samples[0], &s.Stairs[s.Choice.Chosen]
	// Higher orders would have to share residues that differ by more than the error.
	if s.Order >= c.affordable(false) && model.asymmetry >= chosen.Loss*float64(len(model.omega)) {
		return false
	}
	reach := max(chosen.Units, s.Stairs[s.Choice.Lowest].Units)
	return s.Order < reach+patienceAt(reach)
}

// patienceAt returns how many poles beyond some order may still change the picture.
func patienceAt(order int) int { return max(tuning.patience, order/3) }

// Stairs implements search.Search.
func (c *Climb) Stairs() []search.Stair { return search.StairsOf(measuredOf(c.state.Stairs)) }

// State implements search.Search.
func (c *Climb) State() any { return &c.state }

// Latest implements search.Mixed.
func (c *Climb) Latest() int { return c.state.Order }

// Verdict implements search.Judge.
func (c *Climb) Verdict() search.Verdict {
	v := c.Conclude(c.plan, measuredOf(c.state.Stairs), c.state.Choice, c.rule(), c.state.Capped)
	if c.state.Conjugated {
		v.Notes = append(v.Notes, "stable poles fit far better with the sign of the imaginary parts changed; if the file has -Im, or the convention exp(-iωt), change that sign")
	}
	if used := len(c.samples[0].omega); used < c.Rows.Len() {
		v.Notes = append(v.Notes, fmt.Sprintf("the poles and residues were fitted to %d rows spread over the band", used))
	}
	return v
}

func (c *Climb) rule() validate.Rule {
	model := c.samples[0]
	return validate.Rule{Values: c.Rows.Len() * c.Rows.Y.Rows, Exact: tuning.exactFactor * model.floor() / float64(len(model.omega))}
}
