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
	"github.com/newel-ml/newel/internal/support/parallel"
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
	// expansion has that many nodes. It runs ahead of progress, which takes its measured stairs one by one.
	expansion *Expansion
	nodes     int
	ahead     []measured
	progress  progress
	scratches parallel.Stock[*network.Scratch]
}

// progress is what Step changes.
type progress struct {
	Nodes  int
	Stairs []search.Stair
	// Worst is the top stair's.
	Worst float64
}

// then returns the progress with one stair more.
func (p progress) then(m measured) progress {
	return progress{Nodes: m.stair.Units, Stairs: append(slices.Clip(p.Stairs), m.stair), Worst: m.worst}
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
	l.progress = progress{}.then(l.measure([]int{0})[0])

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

// Step adds the next stair.
func (l *learner) Step(ctx context.Context) (bool, error) {
	for !l.done() {
		if len(l.ahead) == 0 {
			sizes, err := l.climb(ctx)
			if err != nil {
				l.expansion, l.nodes = newExpansion(l.inverted, l.Pool), 0
				return false, err
			}
			if sizes == nil {
				return false, nil
			}
			l.ahead = l.measure(sizes)
		}
		next := l.ahead[0]
		l.ahead = l.ahead[1:]
		// After resuming or cancelling, the expansion grows through the earlier stairs again.
		if next.stair.Units > l.progress.Nodes {
			l.progress = l.progress.then(next)
			break
		}
	}
	return !l.done(), nil
}

// climb doubles the nodes, or adds them until the tolerance is met, and returns the sizes of the stairs that it reached.
// Whole batches then pass through the factorisation, and the stairs share the evaluation of their nodes.
func (l *learner) climb(ctx context.Context) (sizes []int, err error) {
	first, last := l.nodes, l.nodes
	for last <= 2*first && last < l.top {
		last = min(l.top, last+max(1, last/everyStair))
		sizes = append(sizes, last)
	}
	met := false
	enough := func() bool {
		met = !l.Exactly && l.expansion.missedSquares() <= l.tolerable && l.expectedWorst() <= l.tolerance
		return met
	}
	for l.nodes < last && !met {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		added := l.expansion.growBatch(last-l.nodes, l.Random(l.nodes, 0), enough)
		if added == 0 {
			break
		}
		l.nodes += added
		l.Progress(l.nodes-first, last-first)
	}
	if l.nodes == first {
		return nil, nil
	}
	below, _ := slices.BinarySearch(sizes, l.nodes)
	return append(sizes[:below], l.nodes), nil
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
