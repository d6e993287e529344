package predict

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// dependentInputs returns the groups of inputs that go together, given rows in random order.
// One input tells another if sorting the rows by it removes nine tenths of the other's change from row to row.
// That finds a curve as well as a line, and a category as well as a number.
func (p *Predictor) dependentInputs(raw simd.Mat, pool *parallel.Pool) [][]int {
	const enoughRows, leftShare = 256, 0.1
	raw = raw.ColRange(0, min(raw.Cols, enoughRows)).Clone()
	for plane := range raw.Rows {
		fillGaps(raw.Row(plane))
	}
	inputs, shuffled := network.Span(0, len(p.Spec.Inputs)), network.Span(0, raw.Cols)
	limits := make([]float64, len(inputs))
	for _, input := range inputs {
		limits[input] = leftShare * p.roughness(raw, input, shuffled, math.Inf(1))
	}
	told := parallel.Map(pool, len(inputs), func(input int) []int {
		key := p.Coder.Inputs.Planes(raw, input).Row(0)
		sorted := slices.SortedStableFunc(slices.Values(shuffled), func(a, b int) int { return cmp.Compare(key[a], key[b]) })
		return slices.DeleteFunc(slices.Clone(inputs), func(other int) bool {
			return !(p.roughness(raw, other, sorted, limits[other]) < limits[other])
		})
	})
	return joinLinked(told)
}

// roughness sums an input's squared steps along an order of the rows, until that reaches a limit. A change of level is a step of 1.
func (p *Predictor) roughness(raw simd.Mat, input int, order []int, limit float64) (sum float64) {
	planes, isCategory := p.Coder.Inputs.Planes(raw, input), p.Spec.Inputs[input].Levels != nil
	for plane := range planes.Rows {
		values := planes.Row(plane)
		for i := 1; i < len(order) && sum < limit; i++ {
			step := values[order[i]] - values[order[i-1]]
			if isCategory && step != 0 {
				step = 1
			}
			sum += step * step
		}
	}
	return sum
}

// fillGaps replaces each NaN by the mean of the other values.
func fillGaps(values []float64) {
	mean := metric.Mean(slices.DeleteFunc(slices.Clone(values), math.IsNaN))
	for i, x := range values {
		if math.IsNaN(x) {
			values[i] = mean
		}
	}
}

// joinLinked returns the sets of two or more items that links connect, given each item's.
func joinLinked(links [][]int) [][]int {
	groupOf, groups := network.Span(0, len(links)), make([][]int, len(links))
	for item := range groups {
		groups[item] = []int{item}
	}
	for item, others := range links {
		for _, other := range others {
			kept, joined := groupOf[item], groupOf[other]
			if kept == joined {
				continue
			}
			for _, member := range groups[joined] {
				groupOf[member] = kept
			}
			groups[kept], groups[joined] = append(groups[kept], groups[joined]...), nil
		}
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) < 2 })
}
