package minimax

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/method/race"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// A ladder is the search on one set of training rows.
type ladder struct {
	// Nets are the least-squares winners of the last few budgets, from which larger ones grow.
	Nets []net
	// Best has the lowest Worst error on those rows so far.
	Best  encode.Net
	Worst float64
}

// A net is some units, and a polynomial of some Degree in each feature.
type net struct {
	network.Layer
	Degree int
	// MeanSquare is that of its weighted errors.
	MeanSquare float64
}

// A climber raises one ladder from one budget to the next.
type climber struct {
	*searcher
	ctx      context.Context
	rows     network.Rows
	from, to int
	random   *rand.Rand
}

// raise returns the ladder with the best nets that the new budget buys, and how each start ended.
// It tries any of the offered nets that are of that size too.
func (c climber) raise(below ladder, offered []net) (above ladder, attempts []search.Attempt) {
	if c.from == 0 {
		return c.ground(), nil
	}
	above = below
	above.Nets = slices.DeleteFunc(slices.Clone(below.Nets), func(n net) bool { return c.params(n)+c.dearestMove() <= c.to })
	few := c.rows.Select(validate.Thin(network.Span(0, c.rows.Len()), max(tuning.searchRows, tuning.rowsPerParam*c.to)))
	var winners []net
	for _, degree := range c.degrees(slices.Concat(below.Nets, offered)) {
		t := c.newTask(few, degree)
		contest := halving.Race{Pool: c.Pool, Solvers: &c.solvers, Data: t.data}
		best, tried := contest.Run(c.ctx, c.starts(t, below.Nets, offered), tuning.polishSteps)
		attempts = append(attempts, tried...)
		if best.Found() {
			winners = append(winners, net{best.Net.Layer, degree, best.Net.Squares / float64(few.Len())})
		}
	}
	slices.SortStableFunc(winners, func(a, b net) int { return cmp.Compare(a.MeanSquare, b.MeanSquare) })
	for rank, winner := range winners {
		// A polynomial alone costs little to keep, and may win at a higher degree.
		if rank >= tuning.kept && winner.Units() > 0 {
			continue
		}
		above.Nets = append(above.Nets, winner)
		if rank >= tuning.kept {
			continue
		}
		if model, worst := c.level(winner); worst < above.Worst {
			above.Best, above.Worst = model, worst
		}
	}
	return above, attempts
}

// degrees returns those that some nets have or could grow to. Only a curve's go past 1: powers without their products seldom pay.
func (c climber) degrees(nets []net) (degrees []int) {
	highest := 1
	if c.rows.Features() == 1 && c.Unit == "" {
		highest = network.MaxPower + 1
	}
	for _, n := range nets {
		degrees = append(degrees, n.Degree, min(n.Degree+1, highest))
	}
	slices.Sort(degrees)
	return slices.Compact(degrees)
}

// ground returns the ladder of a constant.
func (c climber) ground() ladder {
	constant := net{Layer: network.NewLayer(c.rows.Field, network.Tanh, network.Span(0, 1+c.rows.Features()), nil), MeanSquare: 1}
	l := ladder{Nets: []net{constant}, Best: search.Ground(c.rows).Net, Worst: math.Inf(1)}
	if c.kinds == nil {
		return l
	}
	if model, worst := c.level(constant); worst < l.Worst {
		l.Best, l.Worst = model, worst
	}
	return l
}

// starts returns the ways to spend the new budget on a task: raise a net's degree, or add a unit.
func (c climber) starts(t task, parents, offered []net) (starts []halving.Start) {
	meanSquare := math.Inf(1)
	for _, parent := range parents {
		meanSquare = min(meanSquare, parent.MeanSquare)
	}
	decay := t.decay(meanSquare * float64(t.rows.Len()))
	add := func(name string, layer network.Layer) {
		starts = append(starts, halving.Start{Name: name, Net: varpro.Net{Layer: layer, Decay: decay}})
	}
	solver := c.solvers.Take()
	defer c.solvers.Return(solver)
	for _, parent := range parents {
		if parent.Degree+1 == t.degree && c.isNew(net{Layer: parent.Layer, Degree: t.degree}) {
			add("raise the degree", parent.Layer)
		}
		kinds := slices.DeleteFunc(slices.Clone(c.kinds), func(kind network.Kind) bool {
			return !c.isNew(net{Layer: parent.Join(t.idleUnit(kind)), Degree: parent.Degree})
		})
		if parent.Degree != t.degree || len(kinds) == 0 || !solver.Load(c.ctx, t.data, varpro.Net{Layer: parent.Layer, Decay: decay}) {
			continue
		}
		for _, kind := range kinds {
			fresh := race.BestUnits(solver, t.rows, t.data, kind, tuning.startsEach, c.random)
			for j := range fresh.Units() {
				add(fmt.Sprintf("new %s unit", kind), parent.Join(t.bounded(fresh.Slice(j, 1))))
			}
		}
	}
	for _, other := range offered {
		if other.Degree == t.degree && c.isNew(other) {
			add("a fold's net", other.Layer)
		}
	}
	return starts
}

// isNew reports whether the new budget buys a net, and the last did not.
func (c climber) isNew(n net) bool {
	params := c.params(n)
	return c.from < params && params <= c.to && (c.MaxUnits < 0 || n.Units() <= c.MaxUnits)
}

// params counts no bias in an exponential, which the model will not have.
func (c climber) params(n net) int {
	outputs := c.rows.Outputs()
	count := outputs * len(terms(n.Degree, c.rows))
	for _, unit := range n.Bases() {
		count += network.CountParams(n.Field, []network.Block{{Basis: unit, Out: make([]float64, outputs)}})
		if unit.Kind == network.Exp {
			count--
		}
	}
	return count
}

// dearestMove returns the most parameters that a unit or a degree adds.
func (c climber) dearestMove() int {
	params := c.rows.Features() * c.rows.Outputs()
	for _, kind := range c.kinds {
		params = max(params, network.NewLayer(c.rows.Field, kind, network.Span(0, 1+c.rows.Features()), nil).UnitParams(c.rows.Outputs()))
	}
	return params
}
