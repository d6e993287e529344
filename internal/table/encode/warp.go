package encode

import (
	"math"
	"sort"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// Warp applies a warp to each u.
func Warp(u []float64, warp spec.Warp) {
	for i := range u {
		g := math.Asinh(u[i])
		if warp.Power != 0 {
			g = math.Exp(warp.Power * g)
		}
		u[i] = (g - warp.Center) / warp.Scale
	}
}

// Bend applies knots to each u.
func Bend(u []float64, knots *spec.Knots) {
	from, to := knots.From, knots.To
	for i, x := range u {
		x = min(max(x, from[0]), from[len(from)-1])
		k := sort.SearchFloat64s(from[1:len(from)-1], x)
		u[i] = to[k] + (to[k+1]-to[k])*((x-from[k])/(from[k+1]-from[k]))
	}
}

func lookUp(to, levels, values []float64) {
	for i, level := range levels {
		to[i] = values[int(level)]
	}
}

// Link applies a link, if there is one, to each y.
func Link(y []float64, link spec.Link) {
	switch link {
	case spec.Exp:
		simd.Exp(y)
	case spec.Square:
		simd.Times(y, y, y)
	}
}

// Unlink sets to to the values that a link takes to y. A y that the link cannot give counts as the least that it can.
func Unlink(to, y []float64, link spec.Link) {
	for i, value := range y {
		if link == spec.Exp {
			to[i] = math.Log(max(value, 1e-300))
		} else {
			to[i] = math.Sqrt(max(value, 0))
		}
	}
}
