package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

const testRows = 2000

// generated returns data of the shapes that the default method leaves to instant.
func generated() map[string]func(*rand.Rand) task {
	friedman := func(x []float64) float64 {
		return 10*math.Sin(math.Pi*(x[0]+1)*(x[1]+1)/4) + 5*x[2]*x[2] + 5*x[3] + 2.5*x[4]
	}
	return map[string]func(*rand.Rand) task{
		"friedman": function(2000, 10, 1, friedman),
		"long":     function(1_000_000, 10, 1, friedman),
		"sparse":   function(5000, 800, 1, friedman),
		"tiny":     function(20, 2, 0.1, func(x []float64) float64 { return x[0]*x[0] + x[1] }),
		"clean":    function(1000, 2, 0, func(x []float64) float64 { return math.Exp(x[0]) * math.Sin(3*x[1]) }),
		"wave":     function(1000, 1, 0.05, func(x []float64) float64 { return math.Sin(40 * x[0]) }),
		"noise":    function(200, 5, 1, func([]float64) float64 { return 0 }),
		"dense": function(2000, 800, 0.1, func(x []float64) float64 {
			return metric.Mean(x[:400])*20 - metric.Mean(x[400:])*20
		}),
		"classes": classes,
		"outputs": outputs,
		"complex": amplifier,
	}
}

// draw returns a task whose rows come from one function.
func draw[T float64 | complex128](rows int, row func() (x, y []T)) task {
	x, y := make([][]T, rows+testRows), make([][]T, rows+testRows)
	for i := range x {
		x[i], y[i] = row()
	}
	return task{train: must.Get(newel.FromRows(x[:rows], y[:rows])), test: must.Get(newel.FromRows(x[rows:], y[rows:]))}
}

func uniform(random *rand.Rand, count int) []float64 {
	x := make([]float64, count)
	for i := range x {
		x[i] = 2*random.Float64() - 1
	}
	return x
}

func function(rows, inputs int, noise float64, f func([]float64) float64) func(*rand.Rand) task {
	return func(random *rand.Rand) task {
		return draw(rows, func() (x, y []float64) {
			x = uniform(random, inputs)
			return x, []float64{f(x) + noise*random.NormFloat64()}
		})
	}
}

// classes is 30 classes in 20 inputs, each of three overlapping clusters.
func classes(random *rand.Rand) task {
	const count, inputs = 30, 20
	centres := uniform(random, 3*count*inputs)
	t := draw(6000, func() (x, y []float64) {
		cluster := random.IntN(3 * count)
		for _, centre := range centres[cluster*inputs:][:inputs] {
			x = append(x, centre+0.5*random.NormFloat64())
		}
		return x, []float64{float64(cluster % count)}
	})
	t.classify = true
	return t
}

// outputs is a damped oscillation at 300 times, from its 4 constants.
func outputs(random *rand.Rand) task {
	return draw(3000, func() (x, y []float64) {
		x = uniform(random, 4)
		for i := range 300 {
			t := float64(i) / 300
			y = append(y, (2+x[0])*math.Exp(-(2+x[1])*t)*math.Cos((10+3*x[2])*t+x[3])+0.01*random.NormFloat64())
		}
		return x, y
	})
}

// amplifier is a complex function that is not holomorphic, with noise of modulus 0.014.
func amplifier(random *rand.Rand) task {
	normal := func() complex128 { return complex(random.NormFloat64(), random.NormFloat64()) }
	return draw(4000, func() (x, y []complex128) {
		x = []complex128{normal() / 2, normal() / 2, normal() / 2}
		z := x[0] + 0.3i*x[1]
		size := cmplx.Abs(z)
		return x, []complex128{z*cmplx.Rect(1/math.Sqrt(1+size*size), size/3) + 0.1*x[2] + 0.01*normal()}
	})
}
