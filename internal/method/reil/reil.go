// Package reil is Chen and Luo's rank expansion with instant learning, which
// fits N distinct rows of rank r exactly with at most N - r - 1 hidden nodes.
// docs/reil.md explains it.
package reil

import (
	"context"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

const (
	// MaxRows is the most real rows, or twice the most complex ones. Memory grows as its square and time as its cube.
	MaxRows = 3000
	// Precision is the paper's: how far inside tanh's range the targets stay.
	Precision = 1e-3
	// defaultTolerance is the error that ends the growth, as a share of half a target's range.
	defaultTolerance = 1e-6
	// Every size has a stair up to everyStair, and then each stair is larger by a part in that many.
	everyStair = 8
)

type learner struct {
	search.Problem
	links     links
	tolerance float64
	// tolerable is the most that the squares of the sums' misses can add up to within the tolerance.
	tolerable float64
	// goal is the distinct rows, and inverted the same with the inverse activation applied.
	goal, inverted network.Rows
	clashes        [][]int
	top            int
	// expansion has that many nodes. It is grown again if they are not progress's.
	expansion *Expansion
	nodes     int
	progress  progress
	scratches parallel.Stock[*network.Scratch]
}

// progress is what Step changes.
type progress struct {
	Nodes  int
	Stairs []search.Stair
	// Worst is the top stair's largest error, as a share of half its target's range.
	Worst float64
}

// New returns a search of the problem.
func New(p search.Problem) (search.Search, error) {
	l, precision := &learner{Problem: p, tolerance: -1}, Precision
	err := p.Settings.Apply(map[string]search.Parser{"precision": search.Float(&precision, 1e-12, 0.9), "tolerance": search.Float(&l.tolerance, 0, 1)})
	f := p.Rows.Field
	switch {
	case err != nil:
		return nil, err
	case p.Unit != "" && p.Unit != network.Tanh || p.Ensemble > 1 || p.Ridge != nil && *p.Ridge > 0:
		return nil, search.Refuse("method reil has only tanh units, no ensemble and no ridge; use method instant")
	case f.Len(p.Total) > MaxRows:
		return nil, fmt.Errorf("method reil takes at most %d rows, since its memory grows as their square, and the data has %d; use method instant", f.Count(MaxRows), p.Total)
	}
	if l.tolerance < 0 {
		l.tolerance = min(defaultTolerance, precision)
	}
	l.scratches.New = func() *network.Scratch { return new(network.Scratch) }
	l.goal, l.clashes = distinct(p.Rows)
	l.links = findLinks(p.Rows, precision)
	l.inverted = network.Rows{Field: f, X: l.goal.X, Y: l.goal.Y.Clone()}
	l.links.invert(l.inverted.Y)
	l.tolerable = tolerableSquares(l.inverted.Y, l.tolerance)
	l.expansion = newExpansion(l.inverted, p.Pool)
	l.progress = l.measure()

	l.top = l.expansion.Room()
	if p.MaxUnits >= 0 {
		l.top = min(l.top, p.MaxUnits)
	}
	if p.MaxParams > 0 && !p.Exactly {
		base := network.CountParams(f, l.progress.Stairs[0].Blocks) + search.CountLinkParams(f, l.links)
		l.top = min(l.top, max(0, p.MaxParams-base)/(p.Rows.X.Rows+p.Rows.Y.Rows))
	}
	return l, nil
}

func (l *learner) Stairs() []search.Stair { return l.progress.Stairs }
func (l *learner) State() any             { return &l.progress }

// Step adds nodes up to the next stair, or until the tolerance is met.
func (l *learner) Step(ctx context.Context) (bool, error) {
	if l.done() {
		return false, nil
	}
	first := l.progress.Nodes
	if l.nodes != first { // resumed, or cancelled part way
		l.expansion, l.nodes = newExpansion(l.inverted, l.Pool), 0
		for _, stair := range l.progress.Stairs[:len(l.progress.Stairs)-1] {
			if _, err := l.climb(ctx, stair.Units); err != nil {
				return false, err
			}
		}
	}
	stuck, err := l.climb(ctx, first)
	if err != nil {
		return false, err
	}
	if l.nodes > first {
		l.progress = l.measure()
	}
	return !stuck && !l.done(), nil
}

// climb grows the expansion from the stair of the given size to the next.
func (l *learner) climb(ctx context.Context, first int) (stuck bool, err error) {
	next, met := min(l.top, first+max(1, first/everyStair)), false
	enough := func() bool {
		met = !l.Exactly && l.expansion.missedSquares() <= l.tolerable && l.expectedWorst() <= l.tolerance
		return met
	}
	for l.nodes < next && !met && !stuck {
		if err := ctx.Err(); err != nil {
			l.nodes = -1
			return false, err
		}
		added := l.expansion.growBatch(next-l.nodes, l.Random(l.nodes, 0), enough)
		l.nodes, stuck = l.nodes+added, added == 0
		l.Progress(l.nodes-first, next-first)
	}
	return stuck, nil
}

func (l *learner) done() bool {
	return l.progress.Nodes == l.top || !l.Exactly && l.progress.Worst <= l.tolerance
}

// expectedWorst returns the largest error according to the factorisation.
func (l *learner) expectedWorst() float64 {
	outputs := l.inverted.Y.Clone()
	outputs.AddScaled(-1, l.expansion.misses())
	l.links.apply(outputs)
	outputs.AddScaled(-1, l.goal.Y)
	return l.links.worst(outputs)
}

// measure returns the progress with a stair for the expansion as it stands, evaluated as a prediction would be.
func (l *learner) measure() progress {
	blocks := l.expansion.Blocks()
	sum := network.Compile(l.Rows.Field, len(l.links), blocks)
	residuals := l.residuals(sum, l.Rows)
	stair := search.Stair{Units: l.nodes, Blocks: blocks, Errors: network.MeanSquares(residuals)}
	if l.Validation.Len() > 0 {
		stair.HeldOut, _ = validate.Summarise(l.Loss, nil, l.Validation, l.residuals(sum, l.Validation), simd.Mat{})
	}
	if l.goal.Len() < l.Rows.Len() {
		residuals = l.residuals(sum, l.goal)
	}
	return progress{Nodes: l.nodes, Stairs: append(slices.Clip(l.progress.Stairs), stair), Worst: l.links.worst(residuals)}
}

// residuals returns f - y for a network on some rows.
func (l *learner) residuals(sum *network.Sum, rows network.Rows) simd.Mat {
	const piece = 240
	outputs := simd.NewMat(rows.Y.Rows, rows.Len())
	l.Pool.For((rows.Len()+piece-1)/piece, func(i int) {
		part, scratch := rows.Slice(i*piece, piece), l.scratches.Take()
		defer l.scratches.Return(scratch)
		sum.Evaluate(outputs.ColRange(i*piece, part.Len()), part.X, scratch)
	})
	l.links.apply(outputs)
	outputs.AddScaled(-1, rows.Y)
	return outputs
}

// Verdict chooses the top stair, unless there are validation rows.
func (l *learner) Verdict() search.Verdict {
	v := search.Verdict{Units: l.progress.Nodes, Reason: "it fits every distinct row within the tolerance", Links: l.links}
	v.Notes = []string{"method reil memorises the rows, and may be far out between them; method instant is the one that generalises"}
	if l.progress.Worst > l.tolerance {
		v.Reason = "it is the largest"
		v.Notes = append(v.Notes, fmt.Sprintf("the largest stair still misses a row by %.2g of half its target's range, and the tolerance is %g", l.progress.Worst, l.tolerance))
	}
	if l.clashes != nil {
		v.Notes = append(v.Notes, describeClashes(l.clashes))
	}
	if l.Validation.Len() > 0 {
		l.ChooseByValidation(&v, l.progress.Stairs)
	}
	return v
}
