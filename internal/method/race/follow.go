package race

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A follower is a net that is not the search's lead: one for each other lane,
// and for each other member of an ensemble. Follower 0 stands for the lead.

func (c *climb) followers() int { return len(c.course.lanes) * c.members }

// check fits the followers of the rungs that need it, and measures those rungs.
// Grown, unless nil, has the top rung's followers as they grew from the rung below.
func (c *climb) check(grown []varpro.Net) {
	t := c.track
	if t.Checked < len(t.Rungs)-1 {
		grown = nil
	}
	for ; t.Checked < len(t.Rungs) && c.ctx.Err() == nil; t.Checked++ {
		at := t.Checked
		if at == 0 {
			c.checkGround()
			continue
		}
		t.Rungs[at].Followers = parallel.Map(c.problem.Pool, c.followers(), func(i int) varpro.Net {
			if grown != nil {
				return c.settle(&t.Rungs[at], i, grown[i])
			}
			return c.settle(&t.Rungs[at], i, c.growFollower(t.Rungs[at-1].Followers[i], t.Rungs[at].Units, i))
		})
		if c.ctx.Err() == nil {
			c.measure(&t.Rungs[at])
			c.keepDescending(&t.Rungs[at], &t.Rungs[at-1])
		}
	}
}

// polishesLead says whether follower i is the lead itself, or merely carries it over to all the rows.
func (c *climb) polishesLead(i int) bool { return i == 0 || c.plan.scouted && i == c.members }

// growFollower grows a net by a small search of its own. One that started from
// the lead would have seen the rows that it is tested on.
func (c *climb) growFollower(below varpro.Net, units, i int) varpro.Net {
	if c.polishesLead(i) {
		return below
	}
	if winner, _ := c.grow(c.course.lanes[i/c.members], below, units, 1, i); winner.found() {
		return winner.Net
	}
	return below
}

// settle returns a follower's own net, unless the lead has few parameters and
// fits much better. That is a structure which the follower's smaller search missed, and not a memory of the rows.
func (c *climb) settle(r *rung, i int, own varpro.Net) varpro.Net {
	const carrySteps = 3
	l, lead, steps := c.course.lanes[i/c.members], r.Lead.Net, carrySteps
	if i == 0 {
		return lead
	}
	if !c.polishesLead(i) {
		// With p parameters for n values, having seen the rows is worth less than p/n of the error.
		ratio := lead.Squares / float64(c.course.lanes[0].data.Values()) / (own.Squares / float64(l.data.Values()))
		freedom := lead.Effective / float64(l.data.Values()-l.prior.Repeats)
		if freedom > 0.25 || !(ratio < 1-2*freedom-0.02) {
			return own
		}
		steps = polishSteps
	}
	if adopted := c.polish(c.ctx, l, &runner{start: start{net: lead}}, steps); adopted.found() {
		return adopted.Net
	}
	return own
}

// checkGround measures the rung with no units. Whichever the family's units grow
// from, the user gets a linear model if that is clearly better than a constant.
func (c *climb) checkGround() {
	ground, own := &c.track.Rungs[0], c.track.Family
	rungs := []rung{*ground}
	if own.Linear || c.affordsLinear(own) {
		rungs = append(rungs, *ground)
	}
	for i := range rungs {
		terms, r := *c, &rungs[i]
		terms.course = c.course.as(family{Unit: own.Unit, Linear: i == 1})
		for _, net := range parallel.Map(c.problem.Pool, len(c.course.lanes), func(l int) varpro.Net { return c.ground(terms.course.lanes[l]).Net }) {
			r.Followers = append(r.Followers, slices.Repeat([]varpro.Net{net}, c.members)...)
		}
		if c.ctx.Err() != nil {
			return
		}
		if terms.measure(r); own.Linear == (i == 1) {
			ground.Followers = r.Followers
		}
	}
	ground.Spread = metric.Sum(rungs[0].Stair.Errors)
	rungs[0].Spread = ground.Spread
	ground.standIn(&rungs[choose(rungs).chosen])
}

// ground fits a lane's terms alone.
func (c *climb) ground(l *lane) foothold {
	const steps = 10
	net := c.relax(l, varpro.Net{Layer: c.layer(c.track.Family), Decay: l.data.Uniform(1), Squares: l.train.Y.SumSquares() + 1e-300})
	return c.polish(c.ctx, l, &runner{start: start{net: net}}, steps)
}
