package race

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
)

// A contender is a form of unit for a signal, and the best net so far of such units and of terms.
type contender struct {
	// Key tells its random draws from the others'. Contender 0 never has units.
	Key  int
	Unit network.Kind
	// Reads lists the columns that its units read: any bias, and then the taps from the main one outwards.
	Reads []int
	// Terms lists places in the dictionary.
	Terms []int
	Net   varpro.Net
}

// contenders lists the forms worth trying. An amplifier's own memory is a few
// samples long, but a filter may come before it.
func contenders(p *search.Problem) []contender {
	kinds := []network.Kind{network.Radial, network.Gated, network.Radial}
	if p.Rows.Field == network.Real {
		kinds = []network.Kind{network.Tanh, network.Gated, network.Tanh}
	}
	all := []contender{{Unit: network.Radial, Reads: []int{0}}}
	for i, span := range [][2]int{{3, 5}, {3, 5}, {5, 12}} {
		c := contender{Key: 1 + i, Unit: cmp.Or(p.Unit, kinds[i]), Reads: p.Signal.Near(span[0], span[1])}
		if p.Rows.Field == network.Real || c.Unit.Unit().Holomorphic() { // a bias would tie a radial unit to one phase
			c.Reads = slices.Insert(c.Reads, 0, 0)
		}
		if !slices.ContainsFunc(all, func(other contender) bool { return other.Unit == c.Unit && slices.Equal(other.Reads, c.Reads) }) {
			all = append(all, c)
		}
	}
	return all
}

// A bout is the work of one step on one contender.
type bout struct {
	// The contender is what climbs on, and best the best net of this size.
	contender
	best contender
	race *signalRace
	ctx  context.Context
	size int
	// base is the decay for a fit to all the problem's rows.
	base float64
	// data is the training rows, with no terms.
	data             *varpro.Data
	attempts         []search.Attempt
	searches, pruned int
}

func (r *signalRace) newBout(ctx context.Context, c contender, size int, decay float64) *bout {
	b := &bout{contender: c, race: r, ctx: ctx, size: size, base: decay, data: varpro.NewUnitData(r.train, c.Reads)}
	b.Net = varpro.Net{Damping: c.Net.Damping, Decay: b.decay(r.train), Loss: math.Inf(1), Squares: math.Inf(1)}
	b.Net.Layer = b.data.Layer(c.Unit, c.Net.Weights)
	return b
}

// decay is in proportion to the rows, and stiffer for the weights of taps other than the main one.
func (b *bout) decay(rows network.Rows) varpro.Decay {
	p := &b.race.problem
	signal, decay := p.Signal, b.data.Uniform(b.base*float64(rows.Len())/float64(p.Rows.Len()))
	for i, column := range b.Reads {
		if column > 0 && !slices.Contains(signal.Near(0, 0), column) {
			decay.Inputs[i] *= signal.Stiffness
		}
	}
	return decay
}

func (c *contender) hasUnits() bool { return c.Net.Units() > 0 }

// unitSize returns how many terms cost as much as a unit.
func (b *bout) unitSize() int {
	width := b.race.train.Y.Rows
	return (b.Net.UnitParams(b.race.train.Outputs()) + width - 1) / width
}

// room returns how many terms fit beside some units.
func (b *bout) room(units int) int { return b.size + b.race.given() - units*b.unitSize() }

// run spends the new size on terms. It then trades terms for one more unit, for as long as that
// lowers the loss. The first unit starts from the terms of the contender that has none.
func (b *bout) run(plain []int) {
	const little = 0.02
	if b.Key == 0 || b.hasUnits() {
		b.contender = b.settle(b.choose(b.contender), math.Inf(1))
	} else {
		b.Terms = plain
	}
	b.best = b.contender
	for b.Key > 0 && b.room(b.Net.Units()+1) >= b.race.given() && b.ctx.Err() == nil {
		// Units that are not worth their terms one by one often are together, so while they are few one may lose a little.
		bar := b.best.Net.Loss
		if 2*(b.Net.Units()+1)*b.unitSize() <= b.size {
			bar *= 1 + little
		}
		grown, ok := b.addUnit()
		if !ok {
			return
		}
		if grown = b.settle(b.choose(grown), bar); !(grown.Net.Loss < bar) {
			return
		}
		if b.contender = grown; grown.Net.Loss < b.best.Net.Loss {
			b.best = grown
		}
	}
}

// choose gives a net as many terms as there is room for, and the best that exchanges can find.
func (b *bout) choose(c contender) contender {
	subset := b.race.dictionary.Subset(b.ctx, b.data, c.Net)
	if b.race.given() > 0 {
		subset.Keep(0)
	}
	for _, term := range c.Terms {
		subset.Add(term)
	}
	// An exchange must gain more than one term does from noise.
	subset.Resize(b.room(c.Net.Units()), 1/float64(b.race.train.Len()))
	c.Terms = subset.Terms()
	return c
}

// inLane runs work on some rows, for networks of the given terms.
func (b *bout) inLane(rows network.Rows, terms []int, work func(*lane)) {
	data := b.data
	if rows.Len() != data.Rows() {
		data = varpro.NewUnitData(rows, b.Reads)
	}
	data = data.WithTerms(rows, b.race.dictionary, terms, b.race.spent.Take())
	defer b.race.spent.Return(data)
	work(&lane{data: data, train: rows})
}

// settle descends to the optimum for a net's terms, unless at its pace it plainly
// would not get below a rival's loss. A net that overflows gets an infinite loss.
func (b *bout) settle(c contender, rival float64) contender {
	const steps, hope, enough = 8, 6, 3e-3
	c.Net.Loss = math.Inf(1)
	b.inLane(b.race.train, c.Terms, func(l *lane) {
		s := b.race.solvers.Take()
		defer b.race.solvers.Return(s)
		if !s.Load(b.ctx, l.data, c.Net) {
			return
		}
		for i := 0; i < steps && b.ctx.Err() == nil; i++ {
			if gain := s.Step(nil); gain < enough || s.Net().Loss*(1-hope*gain) > rival {
				break
			}
		}
		c.Net = s.Net()
	})
	return c
}

// addUnit races a few new units beside the net's own units and terms, on a part of the rows.
func (b *bout) addUnit() (grown contender, ok bool) {
	const poolSize, entrants, mostRows, lastSteps = 24, 2, 1024, 8
	rows := b.race.train
	if rows.Len() > mostRows {
		rows = rows.Select(thin(network.Span(0, rows.Len()), mostRows))
	}
	grown = b.contender
	b.inLane(rows, b.Terms, func(l *lane) {
		below := b.Net
		below.Decay = b.decay(rows)
		s := b.race.solvers.Take()
		var starts []start
		if s.Load(b.ctx, l.data, below) {
			random, width := b.race.problem.Random(b.size, 1000*b.Key+below.Units()), below.Width()
			for e := range entrants {
				pool := l.data.Layer(b.Unit, b.drawUnits(poolSize, random))
				gains := s.Gains(pool)
				best := pool.Slice(slices.Index(gains, slices.Max(gains)), 1)
				name := fmt.Sprintf("%s unit of %d weights, expansion %d", b.Unit, width, e+1)
				starts = append(starts, start{name, below.With(below.Join(best))})
			}
		}
		b.race.solvers.Return(s)
		winner, attempts := b.race.heat(b.ctx, l, starts, lastSteps)
		for i := range attempts {
			attempts[i].Units = b.size
		}
		b.attempts, b.searches, b.pruned = append(b.attempts, attempts...), b.searches+winner.Searches, b.pruned+winner.Pruned
		grown.Net, ok = b.Net.With(winner.Net.Layer), winner.found()
		grown.Net.Damping = winner.Net.Damping
	})
	return grown, ok
}

// drawUnits returns the hidden weights of random units, each projection of which is mostly one of the taps nearest the main one.
func (b *bout) drawUnits(count int, random *rand.Rand) (pool []float64) {
	const spread, nearest = 0.15, 4
	f, bias := b.race.train.Field, 0
	if b.Reads[0] == 0 {
		bias = 1
	}
	taps := min(len(b.Reads)-bias, nearest*len(b.race.problem.Signal.Near(0, 0)))
	for range count * b.Unit.Unit().Projections {
		size, weights := 0.2*math.Pow(10, random.Float64()), make([]float64, f.Len(len(b.Reads)))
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
func (b *bout) blocks(rows network.Rows) (blocks []network.Block) {
	b.inLane(rows, b.best.Terms, func(l *lane) {
		s := b.race.solvers.Take()
		defer b.race.solvers.Return(s)
		net := b.best.Net
		net.Decay = b.decay(rows)
		if blocks = search.Ground(rows).Blocks; s.Load(b.ctx, l.data, net) {
			blocks = l.data.Blocks(s.Net())
		}
	})
	return blocks
}
