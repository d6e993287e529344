package validate

import (
	"cmp"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// OrderOf returns the places of some values, from the lowest up.
func OrderOf(values []float64) []int {
	order := network.Span(0, len(values))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

// memory returns over how many rows a series forgets its value: the variance over half the mean square of a step.
// It is 1 for independent values, and 1/(1-ρ) for a series whose neighbours have the correlation ρ.
func memory(series []float64) float64 {
	steps, centred := slices.Clone(series[1:]), slices.Clone(series)
	simd.Axpy(steps, -1, series)
	simd.Affine(centred, series, -network.Mean(simd.Dense(1, len(series), series))[0], 1, 0)
	return 2 * simd.Dot(centred, centred) / (simd.Dot(steps, steps) + 1e-300)
}

// turns counts how often a series changes direction.
func turns(series []float64) (count int) {
	last := 0
	for i := 1; i < len(series); i++ {
		if direction := cmp.Compare(series[i], series[i-1]); direction != 0 {
			count, last = count+max(0, -direction*last), direction
		}
	}
	return count
}

// wander reports whether a target and an input both change slowly from row to row, to and fro, as they do in time.
// Rows that were sorted do not: the column that they were sorted by never turns.
func wander(x, y simd.Mat) bool {
	const fewestRows, fewestValues, inputMemory, targetMemory = 50, 30, 5, 2
	slowTarget := false
	for p := 0; p < y.Rows && y.Cols >= fewestRows; p++ {
		slow := memory(y.Row(p)) > targetMemory
		if slow && turns(y.Row(p)) < 2 {
			return false
		}
		slowTarget = slowTarget || slow
	}
	for p := 0; p < x.Rows && slowTarget; p++ {
		// An input of few values is a setting, which a sorted table repeats.
		if series := x.Row(p); memory(series) > inputMemory && turns(series) >= 2 && len(levelsOf(series)) >= fewestValues {
			return true
		}
	}
	return false
}

// inTime returns specimens that are stretches of time, each long beside the targets' memory if the rows allow.
func (s Specimens) inTime(order []int, y simd.Mat) Specimens {
	const fewest, most, memories = usualParts, 200, 8
	longest := 1.0
	for p := range y.Rows {
		longest = max(longest, memory(network.Gather(y.RowRange(p, 1), order).Row(0)))
	}
	runs := Runs(len(order), max(fewest, min(most, int(float64(len(order))/(memories*longest)))))
	s.Of, s.Count, s.By, s.Time = make([]int, len(order)), runs.Count, "stretches of time", order
	for place, row := range order {
		s.Of[row] = runs.Of[place]
	}
	s.Gap = min(int(longest), len(order)/runs.Count/2)
	return s
}
