package race

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// mostWild returns how many of so many rows are few enough to be mistakes.
func mostWild(rows int) int {
	const fewestRows, rowsPerWild = 20, 50
	if rows < fewestRows {
		return 0
	}
	return 1 + rows/rowsPerWild
}

// A fence is a circle about a target's median, with a few values far outside it and all the others within.
type fence struct {
	centre complex128
	radius float64
}

// findFence returns one of infinite radius unless a wide gap parts a few values from the rest.
func findFence(f network.Field, y simd.Mat) fence {
	const gap = 2
	var medians [2]float64
	for p := range y.Rows {
		medians[p] = slices.Sorted(slices.Values(y.Row(p)))[y.Cols/2]
	}
	found, distances := fence{complex(medians[0], medians[1]), math.Inf(1)}, make([]float64, y.Cols)
	for row := range distances {
		distances[row] = cmplx.Abs(f.Sample(y, 0, row) - found.centre)
	}
	slices.Sort(distances)
	for wild := 1; wild <= mostWild(y.Cols); wild++ {
		if furthest := distances[y.Cols-1-wild]; furthest > 0 && distances[y.Cols-wild] > gap*furthest {
			found.radius = gap * furthest
		}
	}
	return found
}

// swamped reports whether a target is the same in all but a few rows, as it is once scaled by a value such as 1e30.
func swamped(y simd.Mat) bool {
	wild := mostWild(y.Cols)
	for p := range y.Rows {
		// The value in the middle of the first few is the usual one, if any is.
		usual, others := slices.Sorted(slices.Values(y.Row(p)[:2*wild+1]))[wild], 0
		for _, value := range y.Row(p) {
			if value != usual {
				others++
			}
		}
		if others > 0 && others <= wild {
			return true
		}
	}
	return false
}
