// Package halving races starting points by successive halving (Jamieson and Talwalkar, 2016):
// a few steps for all, and more for the better half.
package halving

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/support/parallel"
)

const (
	// All starts take firstSteps. Finalists under the heavy-tailed loss take finalSteps more.
	firstSteps, finalSteps = 5, 20
	// A start that gains less than this share of its loss in a step has converged.
	converged = 1e-4
	// A polish takes the steps that polishBudget operations buy, but at least fewestPolishSteps,
	// and up to four times as many while each still gains briskGain.
	fewestPolishSteps, polishBudget, briskGain = 6, 3e9, 0.05
)

// A Start is a net to search from.
type Start struct {
	Name string
	Net  varpro.Net
}

// An Optimum is the best net that a race found.
type Optimum struct {
	// Net is the least-squares fit. Seed is where to grow from: for units that have poles, the heavy-tailed fit beside it.
	Net, Seed varpro.Net
	// Typical is a squared error that the few worst rows do not sway.
	Typical          float64
	Searches, Pruned int
}

// Found reports whether there is a net. There is none if every start overflowed.
func (o Optimum) Found() bool { return o.Net.Out.Rows > 0 }

// A Race is some data, and the means to fit nets to it.
type Race struct {
	Pool    *parallel.Pool
	Solvers *parallel.Stock[*varpro.Solver]
	Data    *varpro.Data
	// Prior, unless nil, lets the evidence set the decay in a polish.
	Prior *varpro.Prior
}

// A run is a start on its way.
type run struct {
	Start
	score float64
	steps int
}

// Run returns the best of the starts, polished by at most lastSteps, and how each ended.
func (r Race) Run(ctx context.Context, starts []Start, lastSteps int) (best Optimum, attempts []search.Attempt) {
	if len(starts) == 0 {
		return Optimum{}, nil
	}
	// One row beside a pole can hold a least-squares search in a poor minimum.
	robust := starts[0].Net.HasPoles()
	finalists, beaten := r.halve(ctx, starts, robust)
	optima := parallel.Map(r.Pool, len(finalists), func(i int) Optimum {
		seed := finalists[i].Net
		optimum := r.polish(ctx, &finalists[i], lastSteps)
		if robust {
			optimum.Seed = seed
		}
		return optimum
	})
	for _, loser := range beaten {
		attempts = append(attempts, r.describe(loser, "beaten"))
	}
	for i, finalist := range finalists {
		attempts = append(attempts, r.describe(finalist, "finished"))
		if optima[i].Found() && (!best.Found() || optima[i].Net.Squares < best.Net.Squares) {
			best = optima[i]
		}
	}
	best.Searches, best.Pruned = len(starts), len(beaten)
	return best, attempts
}

// halve keeps one finalist, or under the heavy-tailed loss two, since that may rank them otherwise than least squares will.
func (r Race) halve(ctx context.Context, starts []Start, robust bool) (field, beaten []run) {
	for _, start := range starts {
		field = append(field, run{Start: start})
	}
	advanceAll := func(steps int) {
		r.Pool.For(len(field), func(i int) { r.advance(ctx, &field[i], steps, robust) })
		slices.SortStableFunc(field, func(a, b run) int { return cmp.Compare(a.score, b.score) })
	}
	keep := func(count int) { field, beaten = field[:count], append(beaten, field[count:]...) }
	finalists := 1
	if robust {
		finalists = 2
	}
	for steps := firstSteps; len(field) > finalists; steps += steps * 3 / 5 {
		advanceAll(steps)
		keep(max(finalists, len(field)/2))
	}
	if robust {
		advanceAll(finalSteps)
		if len(field) > 1 && field[1].score < field[0].score*(1+1e-3) { // both have found the same fit
			keep(1)
		}
	}
	return field, beaten
}

func (r Race) describe(ended run, stop string) search.Attempt {
	attempt := search.Attempt{Units: ended.Net.Units(), Start: ended.Name, Steps: ended.steps, Stop: "overflow"}
	if !math.IsInf(ended.score, 1) {
		attempt.Stop, attempt.Loss = stop, ended.Net.Squares/float64(ended.Net.Field.Count(r.Data.Values()))
	}
	return attempt
}

// advance takes some steps with the decay held still, so that the runs' scores compare.
func (r Race) advance(ctx context.Context, run *run, steps int, robust bool) {
	s := r.Solvers.Take()
	defer r.Solvers.Return(s)
	run.score = math.Inf(1)
	if !s.Load(ctx, r.Data, run.Net) {
		return
	}
	for i := 0; i < steps && ctx.Err() == nil; i++ {
		if robust && !s.Reweigh() {
			return
		}
		run.steps++
		if s.Step(nil) < converged {
			break
		}
	}
	run.Net = s.Net()
	run.score = run.Net.Loss
	if robust {
		run.score = s.TypicalError()
	}
}

// Polish descends from a net to the least-squares optimum, in at most so many steps.
func (r Race) Polish(ctx context.Context, net varpro.Net, steps int) Optimum {
	return r.polish(ctx, &run{Net: net}, steps)
}

func (r Race) polish(ctx context.Context, run *run, steps int) Optimum {
	s := r.Solvers.Take()
	defer r.Solvers.Return(s)
	run.score = math.Inf(1)
	if !s.Load(ctx, r.Data, run.Net) {
		return Optimum{}
	}
	units := run.Net.Units()
	// A gain of less than this is a small part of what the parameters get from noise.
	tolerance := 0.05 * float64(len(run.Net.Weights)+1) / float64(r.Data.Values())
	affordable := int(max(fewestPolishSteps, polishBudget/r.Data.StepCost(run.Net, units)))
	before, slow := math.Inf(1), 0
	for taken := 1; taken <= steps && slow < 2 && ctx.Err() == nil; taken++ {
		run.steps++
		gain := s.Step(r.Prior)
		slow++
		if s.Timid() || gain > tolerance || math.Abs(s.Squares()/before-1) > 3*tolerance {
			slow = 0
		}
		if taken >= affordable && (taken >= 4*affordable || gain < briskGain) {
			break
		}
		before = s.Squares()
	}
	run.Net = s.Net()
	if !network.Finite(run.Net.Loss) {
		return Optimum{}
	}
	run.score = run.Net.Squares
	return Optimum{Net: run.Net, Seed: run.Net, Typical: s.TypicalError()}
}
