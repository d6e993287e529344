package race

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
)

const (
	firstSteps, finalSteps = 5, 20
	// A runner that gains less than this share of its loss in a step has arrived.
	arrived = 1e-4
	// A polish takes the steps that polishBudget operations buy, within these bounds,
	// and up to four times as many while each still gains briskGain.
	fewestPolishSteps, polishSteps, polishBudget = 6, 100, 3e9
	briskGain                                    = 0.05
)

// A foothold is the best that a lane has at one size.
type foothold struct {
	// Net is the least-squares fit. Seed is where to climb on from: the robust fit beside it, for units that have poles.
	Net, Seed varpro.Net
	// Typical is a squared error that the few worst rows do not sway.
	Typical float64
	// Values is how many real numbers it was fitted to, and Poles whether its units have any.
	Poles            bool
	Values           int
	Searches, Pruned int
}

func (f foothold) found() bool { return f.Net.Out.Rows > 0 }

// A runner is a start on its way.
type runner struct {
	start
	score float64
	steps int
}

// heat runs starts against each other by successive halving: a few steps for
// all, and more for the better half. It returns the winner, polished by at most lastSteps.
func (r *racer) heat(ctx context.Context, l *lane, starts []start, lastSteps int) (foothold, []search.Attempt) {
	if len(starts) == 0 {
		return foothold{}, nil
	}
	var attempts []search.Attempt
	record := func(run runner, stop string) {
		attempt := search.Attempt{Units: run.net.Units(), Start: run.name, Steps: run.steps, Stop: stop}
		if math.IsInf(run.score, 1) {
			attempt.Stop = "overflow"
		} else {
			attempt.Loss = run.net.Squares / float64(l.train.Len()*l.train.Outputs())
		}
		attempts = append(attempts, attempt)
	}
	robust := starts[0].net.HasPoles()
	finalists := 1
	if robust {
		finalists = 2
	}
	field := make([]runner, len(starts))
	for i := range field {
		field[i].start = starts[i]
	}
	run := func(steps int) {
		r.problem.Pool.For(len(field), func(i int) { r.advance(ctx, l, &field[i], steps, robust) })
		slices.SortStableFunc(field, func(a, b runner) int { return cmp.Compare(a.score, b.score) })
	}
	for steps := firstSteps; len(field) > finalists; steps += steps * 3 / 5 {
		run(steps)
		kept := max(finalists, len(field)/2)
		for _, beaten := range field[kept:] {
			record(beaten, "beaten")
		}
		field = field[:kept]
	}
	if robust {
		run(finalSteps)
		if len(field) > 1 && field[1].score < field[0].score*(1+1e-3) { // both have found the same fit
			record(field[1], "beaten")
			field = field[:1]
		}
	}
	pruned, results := len(attempts), make([]foothold, len(field))
	r.problem.Pool.For(len(field), func(i int) {
		seed := field[i].net
		results[i] = r.polish(ctx, l, &field[i], lastSteps)
		if robust {
			results[i].Seed = seed
		}
	})
	best := 0
	for i, finalist := range field {
		if record(finalist, "finished"); finalist.score < field[best].score {
			best = i
		}
	}
	results[best].Searches, results[best].Pruned = len(starts), pruned
	return results[best], attempts
}

// advance takes some steps with the decay held still, so that the runners' scores compare.
func (r *racer) advance(ctx context.Context, l *lane, run *runner, steps int, robust bool) {
	s := r.solvers.Take()
	defer r.solvers.Return(s)
	run.score = math.Inf(1)
	if !s.Load(ctx, l.data, run.net) {
		return
	}
	for i := 0; i < steps && ctx.Err() == nil; i++ {
		if robust && !s.Reweigh() {
			return
		}
		run.steps++
		if s.Step(nil) < arrived {
			break
		}
	}
	run.net = s.Net()
	if run.score = run.net.Loss; robust {
		run.score = s.RobustLoss()
	}
}

// polish descends to the least-squares optimum, letting the evidence set the decay.
func (r *racer) polish(ctx context.Context, l *lane, run *runner, steps int) foothold {
	s := r.solvers.Take()
	defer r.solvers.Return(s)
	run.score = math.Inf(1)
	if !s.Load(ctx, l.data, run.net) {
		return foothold{}
	}
	prior := l.prior
	if r.problem.Ridge != nil {
		prior = nil
	}
	// A gain of less than this is a small part of what the parameters get from noise.
	tolerance := 0.05 * float64(len(run.net.Weights)+1) / float64(l.data.Values())
	affordable := int(max(fewestPolishSteps, polishBudget/l.data.StepCost(run.net, run.net.Units())))
	before, slow := math.Inf(1), 0
	for i := 0; i < steps && slow < 2 && ctx.Err() == nil; i++ {
		run.steps++
		gain := s.Step(prior)
		squares := s.Squares()
		if slow++; s.Timid() || gain > tolerance || math.Abs(squares/before-1) > 3*tolerance {
			slow = 0
		}
		if i+1 >= affordable && (i+1 >= 4*affordable || gain < briskGain) {
			break
		}
		before = squares
	}
	run.net = s.Net()
	if !network.Finite(run.net.Loss) {
		return foothold{}
	}
	run.score = run.net.Squares
	return foothold{Net: run.net, Seed: run.net, Typical: s.RobustLoss(), Values: l.data.Values(), Poles: run.net.HasPoles()}
}
