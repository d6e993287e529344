package race

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
)

// hasPoleAmong reports whether any complex unit has a pole within the convex hull of the rows.
func hasPoleAmong(blocks []network.Block, rows network.Rows) bool {
	return slices.ContainsFunc(blocks, func(b network.Block) bool { return hasPole(b.Basis, rows) })
}

func hasPole(b network.Basis, rows network.Rows) bool {
	unit, f := b.Kind.Unit(), rows.Field
	if unit == nil || !unit.Poles {
		return false
	}
	sums, low, high := make([]complex128, rows.Len()), math.Inf(1), math.Inf(-1)
	for row := range sums {
		for i, feature := range b.Reads {
			sums[row] += f.At(b.Weights, i) * f.Sample(rows.X, feature, row)
		}
		low, high = min(low, imag(sums[row])), max(high, imag(sums[row]))
	}
	// The poles lie on the imaginary axis, half a period from each whole one.
	const mostTried = 100
	first := (math.Ceil(low/unit.Period-0.5) + 0.5) * unit.Period
	for pole := first; pole <= min(high, first+mostTried*unit.Period); pole += unit.Period {
		if surround(sums, complex(0, pole)) {
			return true
		}
	}
	return false
}

// surround reports whether no straight line through a centre has all the points on one side.
func surround(points []complex128, centre complex128) bool {
	var least, most float64
	for _, point := range points {
		angle := cmplx.Phase((point - centre) / (points[0] - centre))
		least, most = min(least, angle), max(most, angle)
	}
	return most-least > math.Pi
}
