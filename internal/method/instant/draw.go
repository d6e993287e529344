package instant

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/validate"
)

// Keys of the random streams.
const (
	unitStream = 1 + iota // the folds have 0
	directionStream
)

const (
	// A recipe keeps directionCount directions, and each unit mixes a few of them.
	directionCount, mixed = 256, 3
	usualStray            = 0.2
	// spread is the deviation of the logarithm of a unit's steepness, and jitter that of its bias.
	spread, jitter = 0.3, 0.5
)

// A Recipe says how to draw units.
type Recipe struct {
	// Scale is the usual deviation, over the rows, of a unit's weighted sum.
	Scale float64 `json:"scale"`
	// Directions, if there are any, are the ways that units should face, from
	// the slopes of an earlier fit. Their mean square length is 1.
	Directions [][]float64 `json:"directions,omitempty"`
	// Stray is then the length of a random part, which lets units find what those miss.
	Stray float64 `json:"stray"`
}

// grow returns the layer with units added up to the given number. Each is centred near one of the given rows of the problem.
func (r Recipe) grow(p *search.Problem, l Layer, units int, rows []int) Layer {
	const probes = 128
	f, before := l.Field, l.Units()
	probe := network.Gather(p.Rows.X, validate.Thin(rows, probes))
	l.Weights = slices.Concat(l.Weights, make([][]float64, units-before))
	p.Pool.For(units-before, func(i int) {
		random := p.Random(unitStream, before+i)
		form, sums := simd.NewMat(f.Len(1), probe.Rows), simd.NewMat(f.Len(1), probe.Cols)
		for range l.Kind.Unit().Projections {
			weights := r.direction(random, f, l.Features)
			f.SetRow(form, 0, 0, weights)
			simd.Mul(sums, form, probe)
			simd.Scale(weights, r.Scale*math.Exp(spread*random.NormFloat64())/deviation(sums), weights)

			centre, bias := rows[random.IntN(len(rows))], complex(jitter*random.NormFloat64(), jitter*random.NormFloat64())
			for i := 1; i <= l.Features; i++ {
				bias -= f.At(weights, i) * f.Sample(p.Rows.X, i, centre)
			}
			f.Set(weights, 0, bias)
			l.Weights[before+i] = append(l.Weights[before+i], weights...)
		}
	})
	return l
}

// direction returns weights with no bias: a mixture of a few directions, and a little of every feature.
func (r Recipe) direction(random *rand.Rand, f network.Field, features int) []float64 {
	weights := make([]float64, f.Len(1+features))
	direction := weights[f.Len(1):]
	for i := range direction {
		direction[i] = random.NormFloat64() / math.Sqrt(float64(len(direction)))
	}
	if r.Directions != nil {
		simd.Scale(direction, r.Stray*math.Sqrt(mixed), direction)
		for range mixed {
			simd.Axpy(direction, random.NormFloat64(), r.Directions[random.IntN(len(r.Directions))])
		}
	}
	return weights
}

// deviation returns that of a column of data, or 1 if only rounding makes it vary.
func deviation(planes simd.Mat) float64 {
	size := planes.SumSquares()
	for p, mean := range network.Mean(planes) {
		simd.Affine(planes.Row(p), planes.Row(p), -mean, 1, 0)
	}
	if squares := planes.SumSquares(); squares > 1e-24*size {
		return math.Sqrt(squares / float64(planes.Cols))
	}
	return 1
}

// evenly returns at most count of the numbers below length, evenly spaced.
func evenly(length, count int) []int {
	picked := make([]int, min(length, count))
	for i := range picked {
		picked[i] = i * length / len(picked)
	}
	return picked
}
