package validate

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A neighbour is a row, and its squared distance from another.
type neighbour struct {
	row      int
	distance float64
}

// nearest returns, for each of some rows, the count nearest of those whose inputs differ from its own, the nearest first.
func nearest(x simd.Mat, rows []int, count int) [][]neighbour {
	const blockRows, rounding = 1024, 1e-13
	queries, norms := network.Gather(x, rows), loss.SquaredErrors(nil, x)
	found, dots := make([][]neighbour, len(rows)), simd.NewMat(len(rows), blockRows)
	for from := 0; from < x.Cols; from += blockRows {
		block := dots.ColRange(0, min(blockRows, x.Cols-from))
		simd.TMul(block, queries, x.ColRange(from, block.Cols))
		for q, row := range rows {
			near, farthest := found[q], math.Inf(1)
			if len(near) == count {
				farthest = near[count-1].distance
			}
			for i, dot := range block.Row(q) {
				distance := norms[row] + norms[from+i] - 2*dot
				if distance >= farthest || distance <= rounding*norms[row] {
					continue
				}
				at, _ := slices.BinarySearchFunc(near, distance, func(n neighbour, d float64) int { return cmp.Compare(n.distance, d) })
				near = slices.Insert(near, at, neighbour{from + i, distance})
				if len(near) >= count {
					near, farthest = near[:count], near[count-1].distance
				}
			}
			found[q] = near
		}
	}
	return found
}

// Neighbours returns the count rows whose inputs are nearest to those of a row.
func Neighbours(rows network.Rows, row, count int) (near []int) {
	for _, n := range nearest(varyingInputs(rows).Mat, []int{row}, count)[0] {
		near = append(near, n.row)
	}
	return near
}

// joinNearTwins joins the rows of tight clusters, if many rows are in one.
// A cluster is some rows that are far nearer to each other than to any other, and near beside the inputs' spread.
func joinNearTwins(sets disjointSets, x simd.Mat) bool {
	const queries, mostTwins = 64, 48
	// In squared distance. Among rows scattered along one input, one in 20 has such a gap by chance.
	const gap, tight = 400, 0.01
	var radii []float64
	asked := Thin(network.Span(0, x.Cols), queries)
	for _, near := range nearest(x, asked, mostTwins) {
		for k := len(near) - 1; k > 0; k-- {
			if inner, outer := near[k-1].distance, near[k].distance; outer > gap*inner && inner < tight*float64(x.Rows) {
				radii = append(radii, math.Sqrt(inner*outer))
				break
			}
		}
	}
	if 3*len(radii) < len(asked) || len(radii) < 8 {
		return false
	}
	slices.Sort(radii)
	joinWithin(sets, x, radii[len(radii)/2])
	return true
}

// joinWithin joins each row to the first within a squared distance. It looks only at rows that are that near along one direction.
func joinWithin(sets disjointSets, x simd.Mat, radius float64) {
	direction, along := simd.NewMat(1, x.Rows), simd.NewMat(1, x.Cols)
	for p := range x.Rows {
		direction.Set(0, p, 1+float64(hashing.Mix(uint64(p))%1024)/512)
	}
	direction.Scale(1 / math.Sqrt(direction.SumSquares()))
	simd.Mul(along, direction, x)
	const mostCompared = 256
	order, points := OrderOf(along.Row(0)), x.Transposed()
	for i, row := range order {
		for _, other := range slices.Backward(order[max(0, i-mostCompared):i]) {
			if math.Pow(along.At(0, row)-along.At(0, other), 2) > radius {
				break
			}
			if floats.Distance(points.Row(row), points.Row(other), 2) <= math.Sqrt(radius) {
				sets.join(row, other)
				break
			}
		}
	}
}

// neighboursAgree reports whether the targets of neighbouring rows are more alike than chance makes them.
// It needs no model, so it tells a failure to fit from noise.
func neighboursAgree(rows network.Rows) bool {
	const queries, standardErrors = 1000, 2.5
	y, asked := rows.Y.Clone(), Thin(network.Span(0, rows.Len()), queries)
	for p := range y.Rows {
		centreRanks(y.Row(p))
	}
	var products []float64
	paired := map[[2]int]bool{}
	for q, near := range nearest(varyingInputs(rows).Mat, asked, 2) {
		for _, n := range near {
			if pair := [2]int{min(n.row, asked[q]), max(n.row, asked[q])}; !paired[pair] {
				product := 0.0
				for p := range y.Rows {
					product += y.At(p, pair[0]) * y.At(p, pair[1])
				}
				paired[pair], products = true, append(products, product)
			}
		}
	}
	return metric.Sum(products) > standardErrors*math.Sqrt(simd.Dot(products, products))
}

// centreRanks replaces values by their ranks about the middle one, so that a few far values hide nothing. Equal values share a rank.
func centreRanks(values []float64) {
	sorted := slices.Sorted(slices.Values(values))
	for i, value := range values {
		below := sort.SearchFloat64s(sorted, value)
		notAbove := sort.SearchFloat64s(sorted, math.Nextafter(value, math.Inf(1)))
		values[i] = float64(below + notAbove - len(values))
	}
}
