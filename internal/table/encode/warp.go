package encode

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// Warp applies a warp to each u.
func Warp(u []float64, warp spec.Warp) {
	for i := range u {
		u[i] = (unscaledWarp(u[i], warp.Power) - warp.Center) / warp.Scale
	}
}

func unscaledWarp(u, power float64) float64 {
	if power == 0 {
		return math.Asinh(u)
	}
	return math.Exp(power * math.Asinh(u))
}

// Bend applies knots to each u.
func Bend(u []float64, knots *spec.Knots) {
	from, to := knots.From, knots.To
	low, high := from[0], from[len(from)-1]
	for i, x := range u {
		if x < low { // min and max are much slower
			x = low
		} else if x > high {
			x = high
		}
		k := segment(from, x)
		u[i] = to[k] + (to[k+1]-to[k])*((x-from[k])/(from[k+1]-from[k]))
	}
}

// segment counts the inner knots below x. Among so few, that is faster than a search, whose branches cannot be predicted.
func segment(knots []float64, x float64) (k int) {
	for _, knot := range knots[1 : len(knots)-1] {
		below := 0
		if knot < x {
			below = 1
		}
		k += below
	}
	return k
}

// lookUp gives an unseen level 0.
func lookUp(to, levels, values []float64) {
	for i, level := range levels {
		value := 0.0
		if level >= 0 {
			value = values[int(level)]
		}
		to[i] = value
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
