package race

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
)

// A climber is the work of one step on one ladder.
type climber struct {
	*racer
	*ladder
	ctx       context.Context
	staircase *staircase
	index     int
	sample    *sample
	attempts  []search.Attempt
	// draws counts the pools drawn, so that no two are the same.
	draws int
}

func (r *racer) climber(ctx context.Context, s *staircase, index int) *climber {
	return &climber{racer: r, ladder: &s.Ladders[index], ctx: ctx, staircase: s, index: index, sample: r.samples[s.Family][index/r.members]}
}

// extend finds a net for each stair that lacks one. Only the main search races many starts for it.
func (c *climber) extend() {
	for at := len(c.Optima); at < len(c.staircase.Stairs) && c.ctx.Err() == nil; at++ {
		c.Optima, c.Loose = append(c.Optima, halving.Optimum{}), append(c.Loose, halving.Optimum{})
		switch {
		case at == 0:
			c.Optima[0] = c.fitTerms(c.ctx, c.staircase.Family, c.sample)
		case c.index == 0:
			c.search(at)
		default:
			c.stepUp(at, 1)
		}
	}
}

// fitTerms fits a net of no units.
func (r *racer) fitTerms(ctx context.Context, f family, s *sample) halving.Optimum {
	const steps = 10
	net := varpro.Net{Layer: f.layer(s.rows), Decay: s.Data.Uniform(1), Squares: r.target.variance*float64(s.Data.Rows()) + 1e-300}
	return s.Polish(ctx, r.relax(s, net, tuning.growthDecay), steps)
}

// search races many starts for a stair. It then steps down, for as long as dropping a unit mends the
// stair below, and climbs again from the lowest that was mended.
func (c *climber) search(top int) {
	if c.staircase.Overfits {
		c.stepUp(top, 1)
		return
	}
	mostStarts := math.MaxInt
	if c.index > 0 && !c.Optima[0].Net.HasPoles() {
		mostStarts = tuning.foldStarts
	}
	c.stepUp(top, mostStarts)
	lowest := top
	for lowest > 1 && c.stepDown(lowest) {
		lowest--
	}
	for above := lowest + 1; above <= top; above++ {
		c.stepUp(above, mostStarts)
	}
}

// affordable returns how many starts a race at this size can have.
func (s *sample) affordable(from varpro.Net, units int) int {
	starts := min(tuning.mostStarts, tuning.startBudget/(tuning.stepsEach*s.Data.StepCost(from, units)))
	if from.HasPoles() {
		starts = min(tuning.poleFactor*tuning.mostStarts, tuning.poleFactor*tuning.poleFactor*starts)
	}
	return int(max(1, starts))
}

func (c *climber) random(units int) *rand.Rand {
	c.draws++
	return c.Random(units, (c.index*1000+len(c.staircase.Stairs))*1000+c.draws)
}

// stepUp offers a stair the best of at most so many ways to grow the net below it.
func (c *climber) stepUp(to, mostStarts int) {
	below, units := c.Optima[to-1], c.staircase.Sizes[to]
	winner, attempts := c.grow(c.sample, c.relax(c.sample, below.Seed, tuning.growthDecay), units, mostStarts)
	c.offer(to, winner, attempts)
	if !c.Optima[to].Found() { // every start overflowed
		c.Optima[to] = below
	}
	squares := c.Optima[to].Net.Squares
	if squares > tuning.stalledShare*below.Net.Squares && c.mixes() && mostStarts > 1 {
		c.addRadials(to, below.Seed)
	}
	if squares > tuning.stalledShare*c.Optima[0].Net.Squares && c.Ridge == nil && !c.staircase.Overfits {
		c.growLoose(to, mostStarts)
	}
}

// growLoose adds to a chain of nets that have next to no decay, and offers a stair its last. A unit that explains
// only a small part of a curve looks like noise to the evidence, which shuts it. Several together do not.
func (c *climber) growLoose(to, mostStarts int) {
	loose, below := *c.sample, c.Optima[to-1].Seed
	loose.Prior = nil
	if c.Loose[to-1].Found() {
		below = c.Loose[to-1].Net
	}
	winner, attempts := c.grow(&loose, c.relax(&loose, below, tuning.weakDecay), c.staircase.Sizes[to], mostStarts)
	c.Loose[to] = winner
	if winner.Found() {
		c.offer(to, c.sample.Polish(c.ctx, winner.Net, tuning.polishSteps), attempts)
	}
}

// mixes reports whether the family's units can fit only what is holomorphic, and others may join them.
func (c *climber) mixes() bool {
	return c.Rows.Field == network.Complex && c.Unit == "" && c.staircase.Family.Unit.Unit().Holomorphic() && !hasWaves(c.quantities)
}

// addRadials offers a stair the net below it with radial units added.
func (c *climber) addRadials(to int, below varpro.Net) {
	const count = 4
	units := c.staircase.Sizes[to]
	starts := c.sample.startsFrom(c.ctx, c.relax(c.sample, below, tuning.growthDecay), func(s *varpro.Solver) []halving.Start {
		return radialStarts(s, c.sample, units-below.Units(), count, c.random(units))
	})
	winner, attempts := c.sample.Run(c.ctx, starts, tuning.polishSteps)
	c.offer(to, winner, attempts)
}

// grow returns the best net of the given size that a race of at most so many starts finds from a smaller one.
func (c *climber) grow(wide *sample, below varpro.Net, units, mostStarts int) (halving.Optimum, []search.Attempt) {
	race := func(on *sample, below varpro.Net, mostStarts int) (halving.Optimum, []search.Attempt) {
		return on.Run(c.ctx, on.startsFrom(c.ctx, below, func(s *varpro.Solver) []halving.Start {
			return startsAbove(c.ctx, s, on, units-below.Units(), min(mostStarts, on.affordable(below, units)), c.random(units))
		}), tuning.polishSteps)
	}
	n, ok := narrow(c.ctx, wide, below)
	if !ok {
		return race(wide, below, mostStarts)
	}
	best, attempts := race(n.sample(wide), n.project(below), max(2, mostStarts))
	if !best.Found() {
		return best, attempts
	}
	widened := halving.Start{Name: "the best narrow net, widened", Net: below.With(n.widen(best.Net, below))}
	winner, last := wide.Run(c.ctx, []halving.Start{widened}, tuning.polishSteps)
	winner.Searches, winner.Pruned = winner.Searches+best.Searches, best.Pruned
	return winner, append(attempts, last...)
}

// startsFrom calls find with a solver that holds the net, unless that overflows.
func (s *sample) startsFrom(ctx context.Context, net varpro.Net, find func(*varpro.Solver) []halving.Start) []halving.Start {
	solver := s.Solvers.Take()
	defer s.Solvers.Return(solver)
	if !solver.Load(ctx, s.Data, net) {
		return nil
	}
	return find(solver)
}

// relax eases the decay to some multiple of the noise before a net grows, so that an input which has not mattered yet can come to.
func (r *racer) relax(s *sample, net varpro.Net, multiple float64) varpro.Net {
	if r.Ridge != nil {
		net.Decay = s.Data.Uniform(*r.Ridge)
		return net
	}
	limit := multiple * s.Data.Noise(net)
	net.Decay.Inputs = slices.Clone(net.Decay.Inputs)
	for i, decay := range net.Decay.Inputs {
		net.Decay.Inputs[i] = min(decay, limit/math.Pow(max(1, s.prior.TypicalWeight), 2))
	}
	net.Decay.Units = min(net.Decay.Units, limit)
	return net
}

func (c *climber) stepDown(from int) (mended bool) {
	above, below, units := c.Optima[from], c.Optima[from-1], c.staircase.Sizes[from-1]
	count := min(c.sample.affordable(above.Seed, units)/2, tuning.mostDrops)
	// Unless the new unit made a real difference, the net without it is the one below.
	if above.Seed.Units() != units+1 || count < 2 || above.Net.Squares > tuning.betterShare*below.Net.Squares {
		return false
	}
	starts := c.sample.startsFrom(c.ctx, above.Seed, func(s *varpro.Solver) []halving.Start { return startsBelow(s, count) })
	winner, attempts := c.sample.Run(c.ctx, starts, tuning.polishSteps)
	return c.offer(from-1, winner, attempts)
}

// offer gives a stair to a race's winner, if it is the first or is clearly better.
func (c *climber) offer(at int, winner halving.Optimum, attempts []search.Attempt) (taken bool) {
	c.attempts = append(c.attempts, attempts...)
	held := &c.Optima[at]
	winner = c.slowest(winner)
	searches, pruned := held.Searches+winner.Searches, held.Pruned+winner.Pruned
	taken = winner.Found() && (!held.Found() || winner.Net.Squares < tuning.betterShare*held.Net.Squares)
	if taken {
		*held, c.Measured = winner, min(c.Measured, at)
	}
	held.Searches, held.Pruned = searches, pruned
	return taken
}
