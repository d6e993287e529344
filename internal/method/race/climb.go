package race

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
)

const (
	// A heat has as many starts as heatBudget operations buy, up to maxEntrants.
	maxEntrants, heatBudget = 14, 1e9
	// A net replaces another of its size if it has less than this share of the error.
	mendShare = 0.9
	maxDrops  = 6
	// Where holomorphic units leave more than stalledShare of the error below, radialEntrants starts try radial ones.
	stalledShare, radialEntrants = 0.6, 2
)

// A climb is the work of one step on one track.
type climb struct {
	*racer
	ctx      context.Context
	track    *track
	course   *course
	attempts []search.Attempt
	// draws counts the pools drawn, so that no two are the same.
	draws int
}

// entrants returns how many starts a heat at this size can afford.
func (c *climb) entrants(l *lane, from varpro.Net, units int) int {
	const stepsEach = 15
	cost := stepsEach * l.data.StepCost(from, units)
	if from.HasPoles() { // they part the loss into many more basins
		return int(max(1, min(2*maxEntrants, 4*heatBudget/cost)))
	}
	return int(max(1, min(maxEntrants, heatBudget/cost)))
}

// up finds the lead of a new top rung. It then steps down, for as long as dropping a unit mends the
// rung below, and climbs again from the lowest that was mended.
func (c *climb) up() {
	t := c.track
	top := len(t.Rungs) - 1
	c.stepUp(top)
	lowest := top
	for lowest > 1 && c.stepDown(lowest) {
		lowest--
	}
	for above := lowest + 1; above <= top; above++ {
		c.stepUp(above)
	}
}

func (c *climb) stepUp(to int) {
	below, units := c.track.Rungs[to-1], c.track.Rungs[to].Units
	c.draws++
	winner, attempts := c.grow(c.course.lanes[0], below.Lead.Seed, units, math.MaxInt, -c.draws)
	c.offer(to, winner, attempts)
	if lead := &c.track.Rungs[to].Lead; !lead.found() { // every start overflowed
		*lead = below.Lead
	}
	if c.mixes() && winner.Net.Squares > stalledShare*below.Lead.Net.Squares {
		c.addRadials(to, below.Lead.Seed)
	}
}

// mixes reports whether the track's units can fit only what is holomorphic, and others may join them.
func (c *climb) mixes() bool {
	p := &c.problem
	return p.Rows.Field == network.Complex && p.Unit == "" && c.track.Family.Unit.Unit().Holomorphic() && !hasWaves(p.Rows)
}

// addRadials offers a rung the net below it with radial units added.
func (c *climb) addRadials(to int, below varpro.Net) {
	l, units, s := c.course.lanes[0], c.track.Rungs[to].Units, c.solvers.Take()
	var starts []start
	if s.Load(c.ctx, l.data, c.relax(l, below)) {
		starts = radialStarts(s, l, units-below.Units(), radialEntrants, c.problem.Random(units, -c.draws))
	}
	c.solvers.Return(s)
	winner, attempts := c.heat(c.ctx, l, starts, polishSteps)
	c.offer(to, winner, attempts)
}

// grow returns the best net of the given size that a heat of at most so many starts finds from a smaller one.
func (c *climb) grow(l *lane, below varpro.Net, units, most, key int) (foothold, []search.Attempt) {
	n, ok := narrow(c.ctx, l, below)
	if !ok {
		return c.heat(c.ctx, l, c.starts(l, below, units, most, key), polishSteps)
	}
	slim := n.lane(l)
	best, attempts := c.heat(c.ctx, slim, c.starts(slim, n.project(below), units, max(2, most), key), polishSteps)
	if !best.found() {
		return best, attempts
	}
	widened := c.relax(l, below).With(n.widen(best.Net, below))
	winner, last := c.heat(c.ctx, l, []start{{"the best narrow net, widened", widened}}, polishSteps)
	winner.Searches, winner.Pruned = winner.Searches+best.Searches, best.Pruned
	return winner, append(attempts, last...)
}

func (c *climb) starts(l *lane, below varpro.Net, units, most, key int) []start {
	s := c.solvers.Take()
	defer c.solvers.Return(s)
	if !s.Load(c.ctx, l.data, c.relax(l, below)) {
		return nil
	}
	return startsAbove(c.ctx, s, l, units-below.Units(), min(most, c.entrants(l, below, units)), c.problem.Random(units, key))
}

// relax eases the decay before a net grows, so that an input which has not mattered yet can come to.
func (r *racer) relax(l *lane, net varpro.Net) varpro.Net {
	if r.problem.Ridge != nil {
		net.Decay = l.data.Uniform(*r.problem.Ridge)
		return net
	}
	const precision = 3
	limit := precision * net.Squares / float64(l.data.Values())
	net.Decay.Inputs = slices.Clone(net.Decay.Inputs)
	for i, decay := range net.Decay.Inputs {
		net.Decay.Inputs[i] = min(decay, limit/math.Pow(max(1, l.prior.TypicalWeight), 2))
	}
	net.Decay.Units = min(net.Decay.Units, limit)
	return net
}

func (c *climb) stepDown(from int) (mended bool) {
	l, above, below := c.course.lanes[0], c.track.Rungs[from], c.track.Rungs[from-1]
	count := c.entrants(l, above.Lead.Seed, below.Units) / 2
	// Unless the new unit made a real difference, the net without it is the one below.
	if above.Lead.Seed.Units() != below.Units+1 || count < 2 || above.Lead.Net.Squares > mendShare*below.Lead.Net.Squares {
		return false
	}
	s := c.solvers.Take()
	var starts []start
	if s.Load(c.ctx, l.data, above.Lead.Seed) {
		starts = startsBelow(s, min(count, maxDrops))
	}
	c.solvers.Return(s)
	winner, attempts := c.heat(c.ctx, l, starts, polishSteps)
	c.offer(from-1, winner, attempts)
	return c.track.Rungs[from-1].Lead.Net.Squares < mendShare*below.Lead.Net.Squares
}

// offer gives a rung to a heat's winner, if it is the first or is clearly better.
func (c *climb) offer(at int, winner foothold, attempts []search.Attempt) {
	c.attempts = append(c.attempts, attempts...)
	lead := &c.track.Rungs[at].Lead
	searches, pruned := lead.Searches+winner.Searches, lead.Pruned+winner.Pruned
	if winner.found() && (!lead.found() || winner.Net.Squares < mendShare*lead.Net.Squares) {
		*lead, c.track.Checked = winner, min(c.track.Checked, at)
	}
	lead.Searches, lead.Pruned = searches, pruned
}
