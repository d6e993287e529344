package spread

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// A row is far from the data by how much the predictions would change on the way there, at their usual slope.
// So each axis is an input as the model reads it, times its steepness.

const (
	mostAxes, mostAnchors, mostCoordinates = 16, 32, 192
	// Anchors are chosen among coveredRows. Reach has a margin for the others.
	coveredRows, reachMargin = 2000, 1.25
	// An input that seems idle may not be so elsewhere. All together are at least as steep as one that explains this share of the variance.
	idleShare = 0.5
	// The interval gains one standard deviation of the target where the usual slope would have moved it by 1/pace of them.
	pace = 0.7
	// An axis is level once it is this far outside the box, where the interval is as wide as it gets.
	beyond = 2
)

// geometry returns a spread with its axes and anchors.
func (p *probe) geometry() *spec.Spread {
	type extent struct {
		input, place int
		low, high    float64
	}
	var extents []extent
	for _, input := range p.ranked {
		domain := p.Spec.Inputs[input]
		for part, low := range domain.Low {
			if low < domain.High[part] && len(extents) < mostAxes {
				extents = append(extents, extent{input, p.Coder.Inputs.Places(input)[part], low, domain.High[part]})
			}
		}
	}
	s, rows := new(spec.Spread), network.Gather(p.Inputs, validate.Thin(network.Span(0, p.Inputs.Cols), coveredRows))
	for _, e := range extents {
		coordinate, knots := p.coordinate(e.input, e.low, e.high)
		// An even spread over the range has a deviation of 1/√12 of it.
		least := math.Sqrt(12*idleShare/float64(len(extents))) / (coordinate(e.high) - coordinate(e.low))
		weight := math.Hypot(pace*p.steepness(e.place, coordinate), least)
		low, high := expected(rows.Row(e.place), e.low, e.high, coordinate)
		scaled := func(x float64) float64 { return weight * (coordinate(x) - (low+high)/2) }
		if axis, ok := newAxis(e.place, knots, scaled, weight*(high-low)/2, e.low, e.high); ok {
			s.Axes = append(s.Axes, axis)
		}
	}
	if s.Axes != nil {
		s.Anchors, s.Reach = anchors(s.Axes, rows)
	}
	return s
}

// coordinate returns an input as the model reads it, and the values at which straight pieces of that should meet. Those are nil if it is straight.
func (p *probe) coordinate(input int, low, high float64) (_ func(float64) float64, knots []float64) {
	at := slices.IndexFunc(p.Spec.Features, func(f spec.Feature) bool { return f.Column == input && f.Warp != nil })
	if at < 0 {
		return func(x float64) float64 { return (x - low) / (high - low) }, nil
	}
	f := p.Spec.Features[at]
	asinh := func(x float64) float64 { return math.Asinh((x - f.Center[0]) / f.Scale) }
	const pieces = 6
	spacing := (asinh(high) - asinh(low)) / pieces
	for _, k := range []float64{-pieces, -2, 0, 1, 2, 3, 4, 5, pieces, pieces + 2, 2 * pieces} {
		knots = append(knots, f.Center[0]+f.Scale*math.Sinh(asinh(low)+k*spacing))
	}
	knots = validate.Rounded(knots)
	knots[2], knots[2+pieces] = low, high
	return func(x float64) float64 {
		u := []float64{(x - f.Center[0]) / f.Scale}
		encode.Warp(u, *f.Warp)
		return u[0]
	}, knots
}

// expected returns the coordinates between which new rows are no surprise. They pass the outermost by about as much as that passed the next.
func expected(values []float64, low, high float64, coordinate func(float64) float64) (_, _ float64) {
	sorted := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(values), math.IsNaN)))
	low, high = coordinate(low), coordinate(high)
	last := len(sorted) - 1
	if last < 1 {
		return low, high
	}
	return low - (coordinate(sorted[1])-coordinate(sorted[0]))/2, high + (coordinate(sorted[last])-coordinate(sorted[last-1]))/2
}

// newAxis describes a coordinate on a range of an input. It reports false if rounding or overflow spoils it.
func newAxis(place int, knots []float64, coordinate func(float64) float64, half, low, high float64) (_ spec.Axis, ok bool) {
	if knots == nil {
		perUnit := (high - low) / (coordinate(high) - coordinate(low))
		knots = []float64{low - perUnit*(coordinate(low)+half+beyond), high + perUnit*(half+beyond-coordinate(high))}
	}
	axis := spec.Axis{Place: place, From: knots, Half: validate.RoundedUp([]float64{half}, 1)[0]}
	for _, x := range knots {
		axis.To = append(axis.To, coordinate(x))
	}
	axis.To = validate.Rounded(axis.To)
	return axis, axis.Rise() && network.Finite(half)
}

// anchors picks rows one by one, each the farthest from those before. Every row is then within reach of one.
func anchors(axes []spec.Axis, rows simd.Mat) (picked [][]float64, reach float64) {
	coordinates := simd.NewMat(len(axes), rows.Cols)
	predict.SetCoordinates(coordinates, axes, rows)
	points, distances := coordinates.Transposed(), slices.Repeat([]float64{math.Inf(1)}, rows.Cols)
	var lonely []float64
	for count := min(mostAnchors, mostCoordinates/len(axes), (rows.Cols+1)/2); len(picked) < count && floats.Max(distances) > 0; {
		farthest := floats.MaxIdx(distances)
		anchor := slices.Clone(points.Row(farthest))
		for i, u := range anchor {
			anchor[i] = math.Round(100*u) / 100
			if math.IsNaN(u) {
				anchor[i] = 0
			}
		}
		picked = append(picked, anchor)
		nearest := math.Inf(1)
		for row := range distances {
			gap := predict.SquaredGap(points.Row(row), anchor)
			distances[row] = min(distances[row], gap)
			if row != farthest {
				nearest = min(nearest, gap)
			}
		}
		lonely = append(lonely, nearest)
	}
	// The anchors include the loneliest rows. All but one new row in a hundred are no lonelier than this.
	slices.Sort(lonely)
	squared := max(floats.Max(distances), lonely[max(0, len(lonely)-1-rows.Cols/100)])
	return picked, validate.RoundedUp([]float64{math.Sqrt(squared)}, reachMargin)[0]
}
