package race

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// drawUnits returns the hidden weights of a pool of random units, at least a few for each that is wanted.
func drawUnits(on *sample, net varpro.Net, errors []float64, wanted int, random *rand.Rand) []float64 {
	d := newDrawer(on, net, random)
	const fewestEach, usualEach, most, mostValues = 8, 48, 256, 2_000_000
	count := max(fewestEach*wanted, min(usualEach*wanted, most, mostValues/on.Data.Rows()))
	if d.waves {
		// Enough to put one within the main lobe of any frequency.
		count = max(count, min(int(2*d.resolution), 5*mostValues/on.Data.Rows()))
	}
	var pool []float64
	for range count {
		// Of two rows, centre the unit on the one that is fitted worse.
		row, other := random.IntN(len(errors)), random.IntN(len(errors))
		if errors[other] > errors[row] {
			row = other
		}
		for range net.Kind().Unit().Projections {
			pool = d.appendProjection(pool, row)
		}
	}
	return pool
}

// A drawer draws weights that suit a sample's inputs, whatever their scale.
type drawer struct {
	field  network.Field
	x      simd.Mat
	random *rand.Rand
	// width is the length of a projection's weights, which may lack the bias.
	width int
	// known has the weights of the projections that the net has already.
	known [][]float64
	// spreads has each feature's standard deviation.
	spreads    []float64
	resolution float64
	// waves says to draw units that oscillate.
	waves bool
}

func newDrawer(on *sample, net varpro.Net, random *rand.Rand) *drawer {
	f, x := on.rows.Field, on.rows.X
	d := &drawer{field: f, x: x, random: random, width: on.Data.Inputs().Rows, resolution: resolution(on.rows), spreads: make([]float64, f.Count(x.Rows))}
	d.waves = net.Kind() == network.Sine || hasWaves(on.rows) && net.Kind().Unit().Holomorphic()
	d.known = slices.Collect(slices.Chunk(net.Weights, d.width))
	means, squares := network.Mean(x), network.MeanSquares(x)
	for p := int(f); p < x.Rows; p++ {
		d.spreads[f.Count(p)] = math.Hypot(d.spreads[f.Count(p)], math.Sqrt(max(0, squares[p]-means[p]*means[p])))
	}
	return d
}

func (d *drawer) between(low, high float64) float64 { return low + (high-low)*d.random.Float64() }

func (d *drawer) appendProjection(pool []float64, row int) []float64 {
	f, weights := d.field, make([]float64, d.x.Rows)
	size := math.Exp(d.between(math.Log(0.2), math.Log(max(4, d.resolution/8))))
	switch {
	case d.waves && d.random.IntN(4) > 0:
		d.drawWave(weights)
	case len(d.known) > 1 && d.random.IntN(2) == 0:
		d.drawMixture(weights, size)
	default:
		d.drawAnywhere(weights, size)
	}
	bias := 0.0
	for i := 1; i < len(d.spreads); i++ {
		bias -= real(f.At(weights, i) * f.Sample(d.x, i, row))
	}
	if f == network.Complex && d.random.IntN(2) == 0 {
		bias += d.between(-6, 6) // out in a sigmoid's tail, it has no poles among the rows
	}
	phase := d.between(-math.Pi, math.Pi)
	if f == network.Real && d.waves {
		bias = math.Remainder(bias+phase, math.Pi)
	}
	f.Set(weights, 0, complex(bias, phase))
	return append(pool, weights[len(weights)-d.width:]...)
}

// fill sets each feature's weight to a draw, in units of its spread.
func (d *drawer) fill(weights []float64, draw func() complex128) {
	for i := 1; i < len(d.spreads); i++ {
		d.field.Set(weights, i, draw()/complex(cmp.Or(d.spreads[i], 1), 0))
	}
}

func (d *drawer) drawAnywhere(weights []float64, size float64) {
	size /= math.Sqrt(float64(d.field.Len(len(d.spreads) - 1)))
	d.fill(weights, func() complex128 { return complex(size*d.random.NormFloat64(), size*d.random.NormFloat64()) })
}

// drawWave covers the frequencies up to Nyquist's, which for evenly spread values is 0.9 times the resolution.
func (d *drawer) drawWave(weights []float64) {
	growth := 0.5 / math.Sqrt(float64(len(d.spreads)-1))
	d.fill(weights, func() complex128 {
		rate, frequency := growth*d.random.NormFloat64(), d.resolution*d.between(-0.9, 0.9)
		if d.field == network.Real {
			return complex(frequency, 0)
		}
		return complex(rate, frequency)
	})
}

// drawMixture mixes the directions of known units. Among many inputs, a
// direction drawn from nothing would seldom lie in the few that matter.
func (d *drawer) drawMixture(weights []float64, size float64) {
	slopes := weights[d.field:]
	for range 3 {
		known := d.known[d.random.IntN(len(d.known))][d.width-len(slopes):]
		simd.Axpy(slopes, d.random.NormFloat64()/math.Sqrt(simd.Dot(known, known)+1e-300), known)
	}
	squares := 1e-300
	for i, w := range slopes {
		spread := d.spreads[1+d.field.Count(i)]
		squares += w * w * spread * spread
	}
	simd.Scale(slopes, size/math.Sqrt(squares), slopes)
}
