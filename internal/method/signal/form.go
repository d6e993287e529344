package signal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/validate"
)

// A form is a kind of unit and the taps that it reads, and the best net so far of such units and of terms.
type form struct {
	// Key tells its random draws from the others'. Form 0 never has units.
	Key  int
	Unit network.Kind
	// Reads lists the columns that its units read: any bias, and then the taps from the main one outwards.
	Reads []int
	// Terms lists places in the dictionary.
	Terms []int
	Net   varpro.Net
}

// forms lists the forms worth trying. An amplifier's own memory is a few
// samples long, but a filter may come before it.
func forms(p *search.Problem) []form {
	kinds := []network.Kind{network.Radial, network.Gated, network.Radial}
	if p.Rows.Field == network.Real {
		kinds = []network.Kind{network.Tanh, network.Gated, network.Tanh}
	}
	all := []form{{Unit: network.Radial, Reads: []int{0}}}
	for i, span := range [][2]int{{3, 5}, {3, 5}, {5, 12}} {
		c := form{Key: 1 + i, Unit: cmp.Or(p.Unit, kinds[i]), Reads: p.Signal.Near(span[0], span[1])}
		if p.Rows.Field == network.Real || c.Unit.Unit().Holomorphic() { // a bias would tie a radial unit to one phase
			c.Reads = slices.Insert(c.Reads, 0, 0)
		}
		if !slices.ContainsFunc(all, func(other form) bool { return other.Unit == c.Unit && slices.Equal(other.Reads, c.Reads) }) {
			all = append(all, c)
		}
	}
	return all
}

// A grower is the work of one step on one form.
type grower struct {
	// The form is what climbs on, and best the best net of this size.
	form
	best form
	race *racer
	ctx  context.Context
	size int
	// base is the decay for a fit to all the problem's rows.
	base float64
	// data is the training rows, with no terms.
	data             *varpro.Data
	attempts         []search.Attempt
	searches, pruned int
}

func (r *racer) newGrower(ctx context.Context, c form, size int, decay float64) *grower {
	g := &grower{form: c, race: r, ctx: ctx, size: size, base: decay, data: varpro.NewUnitData(r.train, c.Reads)}
	g.Net = varpro.Net{Damping: c.Net.Damping, Decay: g.decay(r.train), Loss: math.Inf(1), Squares: math.Inf(1)}
	g.Net.Layer = g.data.Layer(c.Unit, c.Net.Weights)
	return g
}

// decay is in proportion to the rows, and stiffer for the weights of taps other than the main one.
func (g *grower) decay(rows network.Rows) varpro.Decay {
	p := g.race
	signal, decay := p.Signal, g.data.Uniform(g.base*float64(rows.Len())/float64(p.Rows.Len()))
	for i, column := range g.Reads {
		if column > 0 && !slices.Contains(signal.Near(0, 0), column) {
			decay.Inputs[i] *= signal.Stiffness
		}
	}
	return decay
}

func (c *form) hasUnits() bool { return c.Net.Units() > 0 }

// unitSize returns how many terms cost as much as a unit.
func (g *grower) unitSize() int {
	width := g.race.train.Y.Rows
	return (g.Net.UnitParams(g.race.train.Outputs()) + width - 1) / width
}

// room returns how many terms fit beside some units.
func (g *grower) room(units int) int { return g.size + g.race.given() - units*g.unitSize() }

// run spends the new size on terms. It then trades terms for one more unit, for as long as that
// lowers the loss. The first unit starts from the terms of the form that has none.
func (g *grower) run(plain []int) {
	const little = 0.02
	if g.Key == 0 || g.hasUnits() {
		g.form = g.settle(g.choose(g.form), math.Inf(1))
	} else {
		g.Terms = plain
	}
	g.best = g.form
	for g.Key > 0 && g.room(g.Net.Units()+1) >= g.race.given() && g.ctx.Err() == nil {
		// Units that are not worth their terms one by one often are together, so while they are few one may lose a little.
		bar := g.best.Net.Loss
		if 2*(g.Net.Units()+1)*g.unitSize() <= g.size {
			bar *= 1 + little
		}
		grown, ok := g.addUnit()
		if !ok {
			return
		}
		grown = g.settle(g.choose(grown), bar)
		if !(grown.Net.Loss < bar) {
			return
		}
		g.form = grown
		if grown.Net.Loss < g.best.Net.Loss {
			g.best = grown
		}
	}
}

// choose gives a net as many terms as there is room for, and the best that exchanges can find.
func (g *grower) choose(c form) form {
	subset := g.race.dictionary.Subset(g.ctx, g.data, c.Net)
	if g.race.given() > 0 {
		subset.Keep(0)
	}
	for _, term := range c.Terms {
		subset.Add(term)
	}
	g.race.resize(subset, g.room(c.Net.Units()), usualSurplus)
	c.Terms = subset.Terms()
	return c
}

const usualSurplus = 8

// resize gives a subset count terms. Exchanges of one term stop at a poor set, so it first takes a surplus.
func (r *racer) resize(subset *varpro.Subset, count, surplus int) {
	// An exchange must gain more than one term does from noise.
	share := 1 / float64(r.train.Len())
	subset.Resize(count+surplus, share)
	subset.Resize(count, share)
}

// withTerms runs work on some rows, for networks of the given terms.
func (g *grower) withTerms(rows network.Rows, terms []int, work func(*varpro.Data)) {
	data := g.data
	if rows.Len() != data.Rows() {
		data = varpro.NewUnitData(rows, g.Reads)
	}
	data = data.WithTerms(rows, g.race.dictionary, terms, g.race.spent.Take())
	defer g.race.spent.Return(data)
	work(data)
}

// settle descends to the optimum for a net's terms, unless at its pace it plainly
// would not get below a rival's loss. A net that overflows gets an infinite loss.
func (g *grower) settle(c form, rival float64) form {
	const steps, hope, enough = 8, 6, 3e-3
	c.Net.Loss = math.Inf(1)
	g.withTerms(g.race.train, c.Terms, func(data *varpro.Data) {
		s := g.race.solvers.Take()
		defer g.race.solvers.Return(s)
		if !s.Load(g.ctx, data, c.Net) {
			return
		}
		for i := 0; i < steps && g.ctx.Err() == nil; i++ {
			if gain := s.Step(nil); gain < enough || s.Net().Loss*(1-hope*gain) > rival {
				break
			}
		}
		c.Net = s.Net()
	})
	return c
}

// addUnit races a few new units beside the net's own units and terms, on a part of the rows.
func (g *grower) addUnit() (grown form, ok bool) {
	const poolSize, count, mostRows, lastSteps = 24, 2, 1024, 8
	rows := g.race.train
	if rows.Len() > mostRows {
		rows = rows.Select(validate.Thin(network.Span(0, rows.Len()), mostRows))
	}
	grown = g.form
	g.withTerms(rows, g.Terms, func(data *varpro.Data) {
		below := g.Net
		below.Decay = g.decay(rows)
		s := g.race.solvers.Take()
		var starts []halving.Start
		if s.Load(g.ctx, data, below) {
			random, width := g.race.Random(g.size, 1000*g.Key+below.Units()), below.Width()
			for e := range count {
				pool := data.Layer(g.Unit, g.drawUnits(poolSize, random))
				gains := s.Gains(pool)
				best := pool.Slice(slices.Index(gains, slices.Max(gains)), 1)
				name := fmt.Sprintf("%s unit of %d weights, expansion %d", g.Unit, width, e+1)
				starts = append(starts, halving.Start{Name: name, Net: below.With(below.Join(best))})
			}
		}
		g.race.solvers.Return(s)
		winner, attempts := halving.Race{Pool: g.race.Pool, Solvers: &g.race.solvers, Data: data}.Run(g.ctx, starts, lastSteps)
		for i := range attempts {
			attempts[i].Units = g.size
		}
		g.attempts, g.searches, g.pruned = append(g.attempts, attempts...), g.searches+winner.Searches, g.pruned+winner.Pruned
		grown.Net, ok = g.Net.With(winner.Net.Layer), winner.Found()
		grown.Net.Damping = winner.Net.Damping
	})
	return grown, ok
}

// drawUnits returns the hidden weights of random units, each projection of which is mostly one of the taps nearest the main one.
func (g *grower) drawUnits(count int, random *rand.Rand) (pool []float64) {
	const spread, nearest = 0.15, 4
	f, bias := g.race.train.Field, 0
	if g.Reads[0] == 0 {
		bias = 1
	}
	taps := min(len(g.Reads)-bias, nearest*len(g.race.Signal.Near(0, 0)))
	for range count * g.Unit.Unit().Projections {
		size, weights := 0.2*math.Pow(10, random.Float64()), make([]float64, f.Len(len(g.Reads)))
		for i := range weights {
			weights[i] = size * spread * random.NormFloat64()
		}
		weights[f.Len(bias+random.IntN(taps))] += size
		if bias > 0 {
			weights[0] = size * random.NormFloat64()
		}
		pool = append(pool, weights...)
	}
	return pool
}

// blocks returns the best net with its output weights solved for on some rows, or a constant if it overflows there.
func (g *grower) blocks(rows network.Rows) (blocks []network.Block) {
	g.withTerms(rows, g.best.Terms, func(data *varpro.Data) {
		s := g.race.solvers.Take()
		defer g.race.solvers.Return(s)
		net := g.best.Net
		net.Decay = g.decay(rows)
		blocks = search.Ground(rows).Blocks
		if s.Load(g.ctx, data, net) {
			blocks = data.Blocks(s.Net())
		}
	})
	return blocks
}
