package instant

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/simd"
	"github.com/newel-ml/newel/internal/tune"
)

// Keys of the random streams.
const (
	foldStream = iota
	unitStream
	slopeStream
)

var (
	slopeCount = int(tune.Get("slopes", 256))
	mixed      = int(tune.Get("mixed", 3))
	stray      = tune.Get("stray", 0.3)
	spread     = tune.Get("spread", 0.3)
	jitter     = tune.Get("jitter", 0.5)
	pairs      = tune.Get("pairs", 0)
)

// A Recipe says how to draw units.
type Recipe struct {
	// Scale is the usual deviation, over the rows, of a unit's weighted sum.
	Scale float64 `json:"scale"`
	// Slopes, if there are any, are gradients of an earlier fit, whose mean square
	// length is 1. Units then face the way that the targets change.
	Slopes [][]float64 `json:"slopes,omitempty"`
	// Stray is then the length of a random part, which lets them find what that fit missed.
	Stray float64 `json:"stray"`
}

// grow returns the layer with units added up to the given number. Each is centred near one of the rows.
func (r Recipe) grow(p *search.Problem, l Layer, units int, rows network.Rows) Layer {
	const probes = 128
	f, before := l.Field, l.Units()
	probe := network.Gather(rows.X, evenly(rows.Len(), probes))
	l.Weights = slices.Concat(l.Weights, make([][]float64, units-before))
	p.Pool.For(units-before, func(i int) {
		random := p.Random(unitStream, before+i)
		form, sums := simd.NewMat(f.Len(1), probe.Rows), simd.NewMat(f.Len(1), probe.Cols)
		for range l.Kind.Unit().Projections {
			weights := r.direction(random, f, l.Features)
			if pairs > 0 && r.Slopes == nil {
				a, b := random.IntN(rows.Len()), random.IntN(rows.Len())
				for i := 1; i < len(weights); i++ {
					weights[i] = stray*weights[i] + (rows.X.At(i, a)-rows.X.At(i, b))/math.Sqrt(float64(2*l.Features))
				}
			}
			f.SetRow(form, 0, 0, weights)
			simd.Mul(sums, form, probe)
			simd.Scale(weights, r.Scale*math.Exp(spread*random.NormFloat64())/deviation(sums), weights)

			centre, bias := random.IntN(rows.Len()), complex(jitter*random.NormFloat64(), jitter*random.NormFloat64())
			for i := 1; i <= l.Features; i++ {
				bias -= f.At(weights, i) * f.Sample(rows.X, i, centre)
			}
			f.Set(weights, 0, bias)
			l.Weights[before+i] = append(l.Weights[before+i], weights...)
		}
	})
	return l
}

// direction returns weights with no bias: a mixture of a few slopes, and a little of every feature.
func (r Recipe) direction(random *rand.Rand, f network.Field, features int) []float64 {
	weights := make([]float64, f.Len(1+features))
	direction := weights[f.Len(1):]
	for i := range direction {
		direction[i] = random.NormFloat64() / math.Sqrt(float64(len(direction)))
	}
	if r.Slopes != nil {
		simd.Scale(direction, r.Stray*math.Sqrt(float64(mixed)), direction)
		for range mixed {
			simd.Axpy(direction, random.NormFloat64(), r.Slopes[random.IntN(len(r.Slopes))])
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

// slopes returns the gradients of a fit at some of the rows, each of a random
// mixture of its outputs. It returns nil if the fit is flat.
func (e evaluator) slopes(out simd.Mat, rows network.Rows, random *rand.Rand) [][]float64 {
	f, unit := e.Field, e.Kind.Unit()
	x := network.Gather(rows.X, evenly(rows.Len(), slopeCount))
	mixtures, weights := simd.NewMat(out.Rows, x.Cols), simd.NewMat(out.Cols, x.Cols)
	for i := range mixtures.Data {
		mixtures.Data[i] = random.NormFloat64()
		if e.Outputs == 1 {
			mixtures.Data[i] = 1
		}
	}
	// Transposing a real form conjugates it, so all that follows is conjugated until the end.
	simd.TMul(weights, out, mixtures)
	gradients := simd.NewMat(x.Rows, x.Cols)
	gradients.RowRange(0, e.planes(0)).Copy(weights)
	var a network.Activity
	var derivatives simd.Mat
	for g, group := range e.groups {
		e.activate(&a, g, x)
		derivatives = derivatives.Reuse(f.Len(len(unit.Slopes(f))*a.Units), x.Cols)
		unit.Differentiate(f, derivatives, a)
		for p := range unit.Projections {
			part := f.Planes(derivatives, p*a.Units, a.Units)
			f.ConjugateTimes(part, part, f.Planes(weights, e.terms()+g*groupUnits, a.Units))
			part.Scale(-1)
		}
		simd.TMulSub(gradients, group, derivatives.RowRange(0, group.Rows))
	}
	slopes := simd.NewMat(x.Cols, f.Len(e.Features))
	simd.Transpose(slopes, f.Planes(gradients, 1, e.Features))
	for i := 1; f == network.Complex && i < slopes.Cols; i += 2 {
		slopes.ColRange(i, 1).Scale(-1)
	}
	return normalised(slopes)
}

// narrow returns slopes in which each feature is weighted by how much it counts in
// them all. Among many features, that quiets those whose slopes are only noise.
func narrow(f network.Field, slopes [][]float64) [][]float64 {
	if slopes == nil {
		return nil
	}
	narrowed := simd.Dense(len(slopes), len(slopes[0]), slices.Concat(slopes...))
	for i := 0; i < narrowed.Cols; i += int(f) {
		feature := narrowed.ColRange(i, int(f))
		feature.Scale(math.Sqrt(feature.SumSquares()))
	}
	return normalised(narrowed)
}

// normalised scales the rows to a mean square length of 1 and returns them, or nil if it cannot.
func normalised(m simd.Mat) [][]float64 {
	length := math.Sqrt(m.SumSquares() / float64(m.Rows))
	if !network.Finite(length, 1/length) {
		return nil
	}
	m.Scale(1 / length)
	rows := make([][]float64, m.Rows)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return rows
}
