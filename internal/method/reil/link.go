package reil

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// links map each output's range onto ±(1 - precision), where the paper chops
// it to that. The parts of a complex output have their own centres, and one scale.
type links []search.Link

func findLinks(rows network.Rows, precision float64) links {
	f, found := rows.Field, make(links, rows.Outputs())
	for k := range found {
		radius := 0.0
		for part := range int(f) {
			plane := rows.Y.Row(f.Len(k) + part)
			low, high := slices.Min(plane), slices.Max(plane)
			found[k].Center[part], radius = (low+high)/2, max(radius, (high-low)/2)
		}
		found[k].Scale = cmp.Or(radius, 1) / (1 - precision)
	}
	return found
}

// each calls visit with every plane of outputs, and its centre and scale.
func (l links) each(planes simd.Mat, visit func(plane []float64, center, scale float64)) {
	parts := planes.Rows / len(l)
	for p := range planes.Rows {
		visit(planes.Row(p), l[p/parts].Center[p%parts], l[p/parts].Scale)
	}
}

// invert replaces targets with the sums that give them: the paper's steps 1 and 2.
func (l links) invert(targets simd.Mat) {
	l.each(targets, func(plane []float64, center, scale float64) {
		for i, y := range plane {
			plane[i] = math.Atanh((y - center) / scale)
		}
	})
}

// apply replaces sums with the outputs that they give.
func (l links) apply(sums simd.Mat) {
	l.each(sums, func(plane []float64, center, scale float64) {
		simd.Tanh(plane)
		simd.Affine(plane, plane, 0, scale, center)
	})
}

// tolerableSquares adds up the square of the most that each sum can be missed by, if its tanh is within the tolerance.
func tolerableSquares(sums simd.Mat, tolerance float64) (total float64) {
	for p := range sums.Rows {
		for _, sum := range sums.Row(p) {
			miss := math.Atanh(min(1, math.Tanh(math.Abs(sum))+tolerance)) - math.Abs(sum)
			total += miss * miss
		}
	}
	return total
}

// worst returns the largest of some residuals, as a share of its link's scale.
func (l links) worst(residuals simd.Mat) float64 {
	worst := 0.0
	l.each(residuals, func(plane []float64, _, scale float64) {
		worst = max(worst, slices.Max(plane)/scale, -slices.Min(plane)/scale)
	})
	return worst
}
