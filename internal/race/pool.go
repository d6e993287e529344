package race

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/simd"
)

// drawUnits returns the hidden weights of a pool of random units, at least a few for each that is wanted.
func drawUnits(l *lane, kind network.Kind, errors []float64, wanted int, random *rand.Rand) []float64 {
	d := newDrawer(l, kind, random)
	const fewestEach, usualEach, most, mostValues = 8, 48, 256, 2_000_000
	count := max(fewestEach*wanted, min(usualEach*wanted, most, mostValues/l.data.Rows()))
	if d.waves {
		// Enough to put one within the main lobe of any frequency.
		count = max(count, min(int(2*d.resolution), 5*mostValues/l.data.Rows()))
	}
	var pool []float64
	for range count {
		// Of two rows, centre the unit on the one that is fitted worse.
		row, other := random.IntN(len(errors)), random.IntN(len(errors))
		if errors[other] > errors[row] {
			row = other
		}
		for range kind.Unit().Projections {
			pool = d.appendProjection(pool, row)
		}
	}
	return pool
}

// A drawer draws weights that suit a lane's inputs, whatever their scale.
type drawer struct {
	field  network.Field
	x      simd.Mat
	random *rand.Rand
	// width is the length of a projection's weights, which may lack the bias.
	width int
	// spreads has each feature's standard deviation.
	spreads    []float64
	resolution float64
	// waves says to draw units that oscillate.
	waves bool
}

func newDrawer(l *lane, kind network.Kind, random *rand.Rand) *drawer {
	f, x := l.train.Field, l.train.X
	d := &drawer{field: f, x: x, random: random, width: l.data.Inputs().Rows, resolution: resolution(l.train), spreads: make([]float64, f.Count(x.Rows))}
	d.waves = hasWaves(l.train) && kind.Unit().Holomorphic()
	means, squares := network.Mean(x), network.MeanSquares(x)
	for p := int(f); p < x.Rows; p++ {
		d.spreads[f.Count(p)] = math.Hypot(d.spreads[f.Count(p)], math.Sqrt(max(0, squares[p]-means[p]*means[p])))
	}
	return d
}

func (d *drawer) appendProjection(pool []float64, row int) []float64 {
	f, random := d.field, d.random
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	features := float64(len(d.spreads) - 1)
	size := math.Exp(between(math.Log(0.2), math.Log(max(4, d.resolution/8)))) / math.Sqrt(features*float64(f))
	wave := d.waves && random.IntN(4) > 0

	weights, centre := make([]float64, d.x.Rows), 0.0
	for i := 1; i < len(d.spreads); i++ {
		w := complex(size*random.NormFloat64(), size*random.NormFloat64())
		if wave {
			// Evenly spread values span √12 deviations, which puts the Nyquist frequency at 0.9 times the resolution.
			w = complex(0.5*random.NormFloat64()/math.Sqrt(features), d.resolution*between(-0.9, 0.9))
		}
		f.Set(weights, i, w/complex(cmp.Or(d.spreads[i], 1), 0))
		centre += real(f.At(weights, i) * f.Sample(d.x, i, row))
	}
	shift := 0.0
	if f == network.Complex && random.IntN(2) == 0 {
		shift = between(-6, 6) // out in a sigmoid's tail, it has no poles among the rows
	}
	f.Set(weights, 0, complex(shift-centre, between(-math.Pi, math.Pi)))
	return append(pool, weights[len(weights)-d.width:]...)
}
