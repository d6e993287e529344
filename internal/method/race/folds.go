package race

import (
	"github.com/newel-ml/newel/internal/model/varpro"
)

// keepUp extends a fold's ladder, and races starts wherever the main search found much more.
// It takes no weights from it, since those have seen the fold's held-out rows.
func (c *climber) keepUp() {
	c.extend()
	c.draws = 500
	for at := max(1, min(c.Measured, c.staircase.Ladders[0].Measured)); at < len(c.Optima) && c.ctx.Err() == nil; at++ {
		if c.lags(at) && !c.staircase.Overfits {
			c.search(at)
		}
	}
}

// lags reports whether a fold's net of some size fits its rows much worse than the main search's does.
func (c *climber) lags(at int) bool {
	return c.index > 0 && c.meanSquare(c.index, at) > tuning.lagFactor*c.meanSquare(0, at)
}

// standIn returns the ladder's net for a stair. A fold that has missed what the model found says nothing of the
// model. It often finds that with a unit or two more, so its smallest net that fits about as well stands for it.
func (c *climber) standIn(at int) varpro.Net {
	if c.index < c.members || c.searchesOnFold() || !c.lags(at) {
		return c.Optima[at].Net
	}
	for above := at + 1; above < len(c.Optima); above++ {
		if ratio := c.meanSquare(c.index, above) / c.meanSquare(0, at); ratio <= tuning.lagFactor && ratio*tuning.lagFactor >= 1 {
			return c.Optima[above].Net
		}
	}
	return c.Optima[at].Net
}

func (c *climber) meanSquare(ladder, at int) float64 {
	return c.staircase.Ladders[ladder].Optima[at].Net.Squares / float64(c.samples[c.staircase.Family][ladder/c.members].Data.Values())
}

// borrow offers the model the best of the folds' new nets, where one of those has found much more. The model may see every row.
func (c *climber) borrow() {
	ladders := c.staircase.Ladders
	for at := 1; at < len(c.Optima); at++ {
		best := 0
		for l := c.members; l < len(ladders); l++ {
			if at >= ladders[l].Measured && c.meanSquare(l, at) < c.meanSquare(best, at) {
				best = l
			}
		}
		if c.meanSquare(best, at) < tuning.stalledShare*c.meanSquare(0, at) {
			c.offer(at, c.sample.Polish(c.ctx, ladders[best].Optima[at].Net, tuning.polishSteps), nil)
		}
	}
}

// carry fits another ladder's nets to this one's rows, which include that one's.
func (c *climber) carry(from *ladder) {
	c.Measured = min(c.Measured, from.Measured)
	c.Optima = c.Optima[:c.Measured]
	for _, optimum := range from.Optima[c.Measured:] {
		if carried := c.sample.Polish(c.ctx, optimum.Net, tuning.carrySteps); carried.Found() {
			optimum = carried
		} else if len(c.Optima) > 0 {
			optimum = c.Optima[len(c.Optima)-1]
		}
		c.Optima = append(c.Optima, optimum)
	}
}
