package race

import (
	"slices"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/simd"
	"github.com/newel-ml/newel/internal/varpro"
)

// check brings the followers up to the given rung, and measures each rung on the way.
func (c *climb) check(rungs int) {
	t := c.track
	t.Rungs = slices.Clone(t.Rungs)
	for ; t.Checked < rungs && c.ctx.Err() == nil; t.Checked++ {
		at := t.Checked
		t.Rungs[at].Followers = parallel.Map(c.problem.Pool, len(c.course.lanes)*c.members, func(i int) varpro.Net { return c.follow(at, i) })
		if c.ctx.Err() == nil {
			c.measure(&t.Rungs[at])
		}
	}
}

// follow fits follower i's net on a rung. If it cannot, it keeps the one below.
//
// A net that is tested on held-out rows grows by itself, since one that started
// from the lead's would have seen them. It takes the lead's weights only where
// those halve its error with few parameters: that is a structure which its
// smaller search missed, and not a memory of the rows.
func (c *climb) follow(at, i int) varpro.Net {
	l, here := c.course.lanes[i/c.members], c.track.Rungs[at]
	if i == 0 {
		return here.Lead.Net
	}
	if at == 0 {
		return c.ground(c.ctx, l, c.track.Family.Unit).Net
	}
	below := c.track.Rungs[at-1].Followers[i]
	adopt := func(net varpro.Net, steps int) varpro.Net {
		if adopted := c.polish(c.ctx, l, &runner{start: start{net: net}}, steps); adopted.found() {
			return adopted.Net
		}
		return below
	}
	if c.plan.scouted && i == c.members {
		return adopt(here.Lead.Net, int(adoptSteps))
	}
	own := below
	if starts := c.grow(l, below, here.Units, min(c.entrants(here.Units), int(followerStarts)), i); starts != nil {
		if winner, _ := c.heat(c.ctx, l, starts); winner.found() {
			own = winner.Net
		}
	}
	lead := c.course.lanes[0].data
	perValue := func(net varpro.Net, d *varpro.Data) float64 { return net.Squares / float64(d.Values()) }
	if 4*here.Lead.Net.Effective < float64(l.data.Values()-l.prior.Repeats) && 2*perValue(here.Lead.Net, lead) < perValue(own, l.data) {
		return adopt(here.Lead.Net, int(polishSteps))
	}
	return own
}

// blocks returns the mean of a lane's nets as one network.
func (c *climb) blocks(lane int, nets []varpro.Net) []network.Block {
	var blocks []network.Block
	for member, net := range nets[lane*c.members:][:c.members] {
		for j, block := range c.course.lanes[lane].data.Blocks(net) {
			simd.Scale(block.Out, 1/float64(c.members), block.Out)
			if member > 0 && block.Kind.Unit() == nil {
				simd.Axpy(blocks[j].Out, 1, block.Out)
			} else {
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

func (c *climb) measure(r *rung) {
	whole := c.course.whole
	r.Stair = search.NewStair(c.course.lanes[whole].train, c.blocks(whole, r.Followers))
	r.Stair.Searches, r.Stair.Pruned = r.Lead.Searches, r.Lead.Pruned
	residuals := c.course.joinHeld(func(l int) simd.Mat { return c.course.lanes[l].held.Residuals(c.blocks(l, r.Followers)) })
	r.Stair.HeldOut, r.Held = c.problem.Summarise(residuals, c.course.heldY), make([]float64, residuals.Cols)
	for p := range residuals.Rows {
		for row, e := range residuals.Row(p) {
			r.Held[row] += e * e
		}
	}
}
