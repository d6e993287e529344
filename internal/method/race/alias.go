package race

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

// A holomorphic unit is periodic in the imaginary part of its sum. Along an input of evenly spaced values it can
// turn once more from each to the next, and be the same on every row, held out or not. Between them it is far out.

// A lattice is a real feature whose values are all origin plus a multiple of step.
type lattice struct {
	feature      int
	origin, step float64
}

func findLattices(rows network.Rows) (lattices []lattice) {
	const tolerance = 0.01 // of a step, for values that were written with few digits
	for feature := 1; rows.Field == network.Complex && feature <= rows.Features(); feature++ {
		if rows.X.RowRange(2*feature+1, 1).SumSquares() > 0 {
			continue
		}
		values := metric.Distinct(rows.X.Row(2 * feature))
		if len(values) < 3 {
			continue
		}
		span, least := values[len(values)-1]-values[0], math.Inf(1)
		for i, value := range values[1:] {
			least = min(least, value-values[i])
		}
		l := lattice{feature, values[0], span / math.Round(span/least)}
		if !slices.ContainsFunc(values, func(x float64) bool { return math.Abs(math.Remainder(x-l.origin, l.step)) > tolerance*l.step }) {
			lattices = append(lattices, l)
		}
	}
	return lattices
}

// slowest returns an optimum whose units turn as little from value to value as they can.
func (c *climber) slowest(o halving.Optimum) halving.Optimum {
	if !o.Found() {
		return o
	}
	o.Seed, _ = unalias(o.Seed, c.lattices)
	if net, changed := unalias(o.Net, c.lattices); changed {
		o.Net = c.sample.Polish(c.ctx, net, tuning.carrySteps).Net
	}
	return o
}

// unalias returns the net with each unit's slowest alias, and whether any unit had another.
func unalias(net varpro.Net, lattices []lattice) (_ varpro.Net, changed bool) {
	net.Weights = slices.Clone(net.Weights)
	for _, unit := range net.Bases() {
		period := unit.Kind.Unit().Period
		for _, l := range lattices {
			frequency := &unit.Weights[2*slices.Index(unit.Reads, l.feature)+1]
			if period == 0 || math.Abs(*frequency*l.step) <= period/2 {
				continue
			}
			excess := math.Round(*frequency*l.step/period) * period / l.step
			*frequency, changed = *frequency-excess, true
			if unit.Reads[0] == 0 { // without a bias, the output weight takes up the phase
				unit.Weights[1] += excess * l.origin
			}
		}
	}
	return net, changed
}
