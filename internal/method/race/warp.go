package race

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// findWarps returns a warp for each real feature that has a long tail on one side.
func findWarps(rows network.Rows) []search.Warp {
	if rows.Field == network.Complex {
		return nil
	}
	var warps []search.Warp
	sample := validate.Thin(network.Span(0, rows.Len()), 2000)
	for i := 1; i <= rows.Features(); i++ {
		values := network.Gather(rows.X.RowRange(i, 1), sample).Row(0)
		if warp, ok := findWarp(values); ok {
			warp.Feature = i
			warps = append(warps, warp)
		}
	}
	return warps
}

// findWarp starts a logarithm at the short end of the values, and narrows it until they are about symmetric.
func findWarp(values []float64) (search.Warp, bool) {
	const skewed, symmetric = 1, 0.3
	_, deviation, skew := shape(values)
	sorted := slices.Compact(slices.Sorted(slices.Values(values)))
	if !(math.Abs(skew) > skewed) || len(sorted) < 4 {
		return search.Warp{}, false
	}
	warp, warped := search.Warp{Shift: sorted[0], Width: deviation}, make([]float64, len(values))
	gap := sorted[1] - sorted[0]
	if last := len(sorted) - 1; skew < 0 {
		warp.Shift, gap = sorted[last], sorted[last]-sorted[last-1]
	}
	for ; ; warp.Width /= math.Sqrt2 {
		simd.Affine(warped, values, -warp.Shift, 1/warp.Width, 0)
		encode.Warp(warped, spec.Warp{Scale: 1})
		var left float64
		warp.Center, warp.Scale, left = shape(warped)
		if left*skew < 0 || math.Abs(left) < symmetric || warp.Width < max(2*gap, 1e-12*deviation) {
			return warp, true
		}
	}
}

func shape(values []float64) (mean, deviation, skew float64) {
	mean = network.Mean(simd.Dense(1, len(values), values))[0]
	var second, third float64
	for _, x := range values {
		d := x - mean
		second += d * d / float64(len(values))
		third += d * d * d / float64(len(values))
	}
	return mean, math.Sqrt(second), third / math.Pow(second, 1.5)
}

func (r *racer) warpsOf(f family) []search.Warp {
	if f.Warped {
		return r.warps
	}
	return nil
}

// applyWarps returns a copy of the rows with some features warped.
func applyWarps(rows network.Rows, warps []search.Warp) network.Rows {
	if rows.Len() == 0 || len(warps) == 0 {
		return rows
	}
	rows.X = rows.X.Clone()
	for _, warp := range warps {
		plane := rows.X.Row(warp.Feature)
		simd.Affine(plane, plane, -warp.Shift, 1/warp.Width, 0)
		encode.Warp(plane, spec.Warp{Center: warp.Center, Scale: warp.Scale})
	}
	return rows
}
