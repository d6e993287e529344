// Package instant draws a hidden layer from the data and solves for the output
// weights by ridge regression, in memory that does not depend on the number of
// rows. docs/instant.md explains it.
package instant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/validate"
)

const (
	// Unless a size is asked for, the layer starts with firstUnits and grows by this factor.
	firstUnits, growth = 128, 4
	// A state gets at least spareUnits, for the rows that are still to come.
	spareUnits = 512
	// The layer stops growing at a held-out loss of enoughLoss, where the targets' variance is 1.
	enoughLoss = 1e-12
	// Factored sums cost little below this many multiplications.
	cheapWork = 1e8
	// A fold that is summed by itself uses at most this many rows.
	mostFoldRows = 1 << 15
	// A fold holds out not many more than mostHeld rows, and shapes its layer on at most so many.
	mostHeld = 4096
)

// A Keeper is a search that leaves a state, to which rows can be added later.
type Keeper interface {
	search.Judge
	// Kept returns the state behind the stairs, or nil if it does not yet have all the rows.
	Kept() *State
}

type learner struct {
	search.Problem
	plan  *validate.Plan
	blank Layer
	store *store
	// top is the most units that the layer may have.
	top      int
	progress progress
}

// progress is what Step changes.
type progress struct {
	Design  *design
	Stairs  []search.Stair
	Verdict search.Verdict
	// Units is the size of the last layer, and State is nil unless that was fitted to all the rows and is to be kept.
	Units int
	State *State
}

// New returns a search of the problem, which is a [Keeper].
func New(p search.Problem) (search.Search, error) {
	if err := checkOptions(&p); err != nil {
		return nil, err
	}
	l := &learner{Problem: p, store: newStore()}
	var err error
	if l.blank, l.top, err = blankLayer(&p); err != nil {
		return nil, err
	}
	// Many inputs or outputs make each fold dear.
	const foldWork = 1 << 26
	width := l.blank.Width()
	l.plan = p.Plan(validate.Limits{Folds: max(2, foldWork/(width*width*min(width, p.Total))), HeldRows: mostHeld})
	if l.plan.Held.Len() == 0 && p.KeepState {
		return nil, errors.New("the rows are all of one group or have the same inputs, so none can be held out to shape a state; give more rows, or validation data")
	}
	l.progress.Stairs = []search.Stair{search.Ground(p.Rows)}
	l.progress.Verdict.Reason = "the fit was stopped before it had any other"
	return l, nil
}

func checkOptions(p *search.Problem) error {
	if p.Ensemble > 1 {
		return search.Refuse("method instant has no ensemble, since its units are random already: ask for more units, or for method race")
	}
	return p.Settings.Apply(nil)
}

func (l *learner) Stairs() []search.Stair  { return l.progress.Stairs }
func (l *learner) Verdict() search.Verdict { return l.progress.Verdict }
func (l *learner) State() any              { return &l.progress }
func (l *learner) Kept() *State            { return l.progress.State }

// Step fits a larger layer than the last, and replaces all the stairs.
func (l *learner) Step(ctx context.Context) (bool, error) {
	if l.plan.Held.Len() == 0 {
		l.progress.Verdict.Reason = search.TooFewRows
		return false, nil
	}
	d := l.progress.Design
	if d == nil {
		chosen, err := l.design(ctx)
		if err != nil {
			return false, err
		}
		d = &chosen
	}
	units, streaming := l.top, l.Rows.Len() < l.Total
	if first := l.progress.Design == nil; !l.Exactly && (first || !streaming) {
		units = min(l.top, max(firstUnits, growth*l.progress.Units))
	}
	if units > firstUnits && 2*units >= l.top { // so small a last step is not worth a fit of its own
		units = l.top
	}
	// Data that is not in memory is read just once more, for the largest layer.
	sampled := streaming && units < l.top
	next, err := l.fit(ctx, *d, units, sampled)
	if err != nil {
		return false, err
	}
	l.progress = next
	spare := l.KeepState && units < spareUnits
	return units < l.top && (sampled || spare || 2*next.Verdict.Units > units && next.Design.Score.Loss > enoughLoss), nil
}

// fit draws a layer and fits it to all the rows, or to the sample.
func (l *learner) fit(ctx context.Context, d design, units int, sampled bool) (progress, error) {
	// The pilot, and then the last layer's ridge, show whether the data is clean enough to need every digit.
	rows := float64(l.Total)
	delicate := d.Delicate && d.Score.Ridge < safeRidge*float64(min(l.Rows.Len(), pilotRows))
	if l.Ridge != nil {
		delicate = *l.Ridge < safeRidge*rows
	}
	e, blocks := l.draw(d, 0, units), l.scan(ctx)
	var fingerprint uint64
	if sampled {
		blocks = oneBlock(l.Rows)
	} else if l.KeepState {
		blocks = Fingerprints{}.take(blocks, &fingerprint)
	}
	all, err := e.sum(ctx, l.Pool, blocks, delicate || l.KeepState || rows*float64(e.Width()*e.Width()) < cheapWork)
	if err != nil {
		return progress{}, err
	}
	p, err := l.panel(ctx, d, e, all, delicate)
	if err != nil {
		return progress{}, err
	}
	d.Score = l.chooseRidge(ctx, p, d.Score, units)
	if err := ctx.Err(); err != nil {
		return progress{}, err
	}
	residuals := p.residuals(d.Score.Ridge)
	solved, ok := all.solve(l.Pool, e.Layer, d.Score.Ridge, l.store.square(e.Width()))
	if !ok || residuals == nil || math.IsInf(d.Score.Loss, 0) {
		return progress{}, errOverflow
	}

	unweigh(residuals, l.plan.Held.Weights)
	stairs := solved.stairs(l.Pool, all, p.sizes)
	chosen, verdict := len(stairs)-1, search.Verdict{Reason: reasonAsked, HeldOutBy: l.plan.Description}
	if choice := choose(&l.Problem, l.plan, stairs, residuals); !l.Exactly {
		chosen, verdict.Reason = choice, ""
	}
	verdict.Units = stairs[chosen].Units
	verdict.Notes = l.notes(d, chosen == 0, sampled, units == l.top && verdict.Units == units)
	next := progress{Design: &d, Stairs: descending(stairs, chosen), Verdict: verdict, Units: units}
	if l.KeepState && !sampled {
		next.State = &State{Sums: all, Fingerprints: Fingerprints{fingerprint}, Basis: Basis{
			Layer: e.Layer, Recipe: l.recipe(d, 0, units), Ridge: d.Score.Ridge, Chosen: int(p.sizes[chosen]),
			RidgeAsked: l.Ridge != nil, SizeAsked: l.Exactly,
			ChosenOn: all.Rows, Repeats: float64(l.Rows.Len()) / float64(l.Specimens.Count),
		}}
		if held := stairs[chosen].HeldOut; held != nil {
			shrinkage := 1 / stretch(stairs[chosen], stairs[0], d.Score.Ridge, all)
			next.State.Basis.Calibration = stretched(held.Classified.Calibration, shrinkage, l.Loss.Shares)
		}
	}
	return next, nil
}

// unweigh takes the rows' factors, if they have any, out of some residuals.
func unweigh(residuals []simd.Mat, factors []float64) {
	for _, planes := range residuals {
		for p := range planes.Rows {
			for row, factor := range factors {
				planes.Row(p)[row] /= factor
			}
		}
	}
}

// chooseRidge tunes the ridge for a layer of the given size, from the score of the last one.
func (l *learner) chooseRidge(ctx context.Context, p panel, last score, units int) score {
	if l.Exactly {
		p.sizes = p.sizes[len(p.sizes)-1:]
	} else if units > usualUnits && l.Ridge == nil && l.progress.Units >= fewestUnits {
		// A search would now be most of the work. A ridge in step with the units smooths as the last one did.
		last.Ridge *= float64(units) / float64(l.progress.Units)
		return last
	}
	starts := []notch{last.Notch, last.Notch + 2}
	if units <= firstUnits { // linear terms alone may want quite another ridge than the pilot did
		starts = append(starts, -36, -6, 0, 6)
	}
	best := p.tune(ctx, starts...)
	if l.Loss.Shares != nil {
		return p.stiffen(ctx, best, l.GroundLoss())
	}
	return best
}

// recipe returns a fold's for a layer of the given size.
//
// A classifier with more units than the pilot spends them on steeper ones, since the edges of classes are
// sharp, and on directions that its rows did not need, since rows from a new source may.
func (l *learner) recipe(d design, fold, units int) Recipe {
	r := d.Recipes[fold]
	if l.Loss.Shares != nil && units > pilotUnits {
		surplus := float64(units) / pilotUnits
		r.Scale, r.Stray = r.Scale*math.Pow(surplus, 1.0/6), r.Stray*math.Pow(surplus, 2.0/3)
	}
	return r
}

// draw returns a fold's layer. The first fold's is the model's.
func (l *learner) draw(d design, fold, units int) evaluator {
	return l.recipe(d, fold, units).grow(&l.Problem, d.Blank, units, validate.Thin(l.plan.Train(fold), mostHeld)).evaluator(l.store)
}

// scan reads all the rows, and reports its progress.
func (l *learner) scan(ctx context.Context) Blocks {
	return func(yield func(network.Rows, error) bool) {
		done := 0
		for rows, err := range l.Scan(ctx) {
			if !yield(rows, err) {
				return
			}
			done += rows.Len()
			l.Progress(done, l.Total)
		}
	}
}

// folds counts validation rows as one.
func (l *learner) folds() int { return max(1, len(l.plan.Folds)) }

// panel returns the trials of a layer's size, given the first fold's layer and its sums on all the rows.
func (l *learner) panel(ctx context.Context, d design, first evaluator, all Sums, delicate bool) (panel, error) {
	p := panel{pool: l.Pool, store: l.store, sizes: sizes(first.Units()), fixed: l.Ridge, floor: safeRidge, trials: make([]trial, l.folds())}
	if delicate {
		p.floor = leastRidge
	}
	// Beyond the sample there may be more rows of a held-out specimen, which could not be taken out.
	separable := all.Rows == l.Rows.Len() || l.Specimens.By == ""
	failures := make([]error, l.folds())
	l.Pool.For(l.folds(), func(i int) {
		e := first
		if i > 0 {
			e = l.draw(d, i, first.Units())
		}
		t := trial{layer: e.Layer, held: e.planesOf(l.Pool, l.plan.HeldBy(i), simd.Mat{})}
		switch {
		case l.Validation.Len() > 0:
			t.sums = all
		case i == 0 && separable && !delicate:
			t.sums = all.without(l.Pool, t.held, l.store)
		default:
			t.sums, failures[i] = e.sum(ctx, l.Pool, oneBlock(l.Rows.Select(validate.Thin(l.plan.Train(i), mostFoldRows))), delicate)
		}
		p.trials[i] = t
	})
	return p, cmp.Or(failures...)
}

func (l *learner) notes(d design, constant, sampled, atTop bool) []string {
	var notes []string
	if constant {
		notes = append(notes, l.plan.WhyConstant(l.Loss))
	} else if l.Ridge == nil {
		notes = append(notes, fmt.Sprintf("the ridge is %.3g, chosen on held-out rows", d.Score.Ridge*l.MeanWeight))
	}
	if sampled {
		notes = append(notes, fmt.Sprintf("the stairs are fitted to an even sample of %d rows", l.Rows.Len()))
	}
	if atTop && l.top >= fewestUnits && l.top < l.Total && l.MaxUnits < 0 && l.MaxParams == 0 {
		notes = append(notes, "the error was still falling at the largest size tried; asking for more units may lower it")
	}
	return notes
}
