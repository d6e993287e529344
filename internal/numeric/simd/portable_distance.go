package simd

import "math"

const farthest = 300

func squaredDistances(y, centre, x []float64, stride int) {
	clear(y)
	for k, c := range centre {
		for i, value := range x[k*stride:][:len(y)] {
			y[i] += (value - c) * (value - c)
		}
	}
}

func cityDistances(y, centre, x []float64, stride int) {
	clear(y)
	for k, c := range centre {
		for i, value := range x[k*stride:][:len(y)] {
			y[i] += math.Abs(value - c)
		}
	}
}

func gaps(y, x []float64, centre float64) {
	for i := range y {
		y[i] = math.Abs(x[i] - centre)
	}
}

func fade(z float64) float64 { return math.Exp(-min(z, farthest)) }

func matern(z []float64, c0, c1, c2 float64) {
	for i := range z {
		a := min(math.Sqrt(z[i]), farthest)
		z[i] = (c0 + a*(c1+a*c2)) * math.Exp(-a)
	}
}
