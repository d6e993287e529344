package main

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/papers"
)

// The papers' noise has a deviation of 0.01 in each part. A fit within a quarter of that in MSE is at the floor.
const noise, floor = 0.01, 1.25 * noise * noise

func data(columns []dataset.Column) newel.Data {
	return newel.Data{Source: must.Get(dataset.NewTable("generated", columns...))}
}

func teacher() string {
	sample, found, n := must.Get(papers.FindSample("teacher")), 0, count(100)
	for seed := range n {
		model := fit(data(sample.Train(uint64(*first+seed))), newel.Options{})
		if model.Units() == 4 && chosen(model).TrainMSE < 2*floor {
			found++
		}
	}
	return fmt.Sprintf("found and chose the 4-unit network on %d of %d draws", found, n)
}

func spirals() string {
	sample, reached, n := must.Get(papers.FindSample("spirals")), 0, count(10)
	var errors, sizes []float64
	for seed := range n {
		model := fit(data(sample.Train(uint64(*first+seed))), newel.Options{})
		if chosen(model).TrainMSE < 2*floor {
			reached++
		}
		errors, sizes = append(errors, score(model, data(sample.Test(uint64(*first+seed)))).MSE), append(sizes, float64(model.Units()))
	}
	return fmt.Sprintf("noise floor on %d of %d draws; median test MSE %.2g, with %g units", reached, n, median(errors), median(sizes))
}

// networks fits random networks of 2 to 5 units and 2 to 6 inputs. Complex ones are drawn as the paper's data 1 is.
func networks(complexValued bool) string {
	reached, right, n := 0, 0, count(100)
	for seed := range n {
		random := rand.New(rand.NewPCG(uint64(*first+seed), 7))
		units, inputs := 2+random.IntN(4), 2+random.IntN(5)
		train, limit := realNetwork(random, units, inputs), floor
		if complexValued {
			train, limit = complexNetwork(random, units, inputs), 2*floor
		}
		if *verbose {
			fmt.Printf("%d units, %d inputs", units, inputs)
		}
		model := fit(train, newel.Options{})
		atFloor := func(s newel.Stair) bool { return s.Units <= units && s.TrainMSE < limit }
		if slices.ContainsFunc(model.Stairs(), atFloor) {
			reached++
		}
		if atFloor(chosen(model)) {
			right++
		}
	}
	return fmt.Sprintf("noise floor at the true size or less on %d of %d, and chose such a stair on %d", reached, n, right)
}

func realNetwork(random *rand.Rand, units, inputs int) newel.Data {
	between := func(limit float64) func() float64 {
		return func() float64 { return limit * (2*random.Float64() - 1) }
	}
	return network(units, inputs, between(3), between(1), func() float64 { return noise * random.NormFloat64() }, math.Tanh)
}

func complexNetwork(random *rand.Rand, units, inputs int) newel.Data {
	return network(units, inputs,
		func() complex128 { return complex(10*random.Float64()-5, 10*random.Float64()-5) },
		func() complex128 { return complex(random.Float64(), random.Float64()) },
		func() complex128 { return noise * complex(random.NormFloat64(), random.NormFloat64()) },
		func(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) })
}

func network[T float64 | complex128](units, inputs int, weight, input, noise func() T, unit func(T) T) newel.Data {
	weights, constant := matrix(units, inputs+2, weight), weight()
	x, y := matrix(500, inputs, input), matrix(500, 1, noise)
	for row := range x {
		y[row][0] += constant
		for _, w := range weights {
			z := w[inputs]
			for i, value := range x[row] {
				z += w[i] * value
			}
			y[row][0] += w[inputs+1] * unit(z)
		}
	}
	return must.Get(newel.FromRows(x, y))
}

func matrix[T any](rows, cols int, draw func() T) [][]T {
	m := make([][]T, rows)
	for i := range m {
		for range cols {
			m[i] = append(m[i], draw())
		}
	}
	return m
}

func function(random *rand.Rand, rows, inputs int, f func(x []float64) float64) newel.Data {
	x, y := matrix(rows, inputs, func() float64 { return 2*random.Float64() - 1 }), make([][]float64, rows)
	for row := range y {
		y[row] = []float64{f(x[row])}
	}
	return must.Get(newel.FromRows(x, y))
}

// smooth fits noise-free functions, and counts the digits that are right on new rows.
func smooth() string {
	var results []string
	for _, c := range []struct {
		name         string
		rows, inputs int
		f            func(x []float64) float64
	}{
		{"sin 6x", 200, 1, func(x []float64) float64 { return math.Sin(6 * x[0]) }},
		{"sin 40x", 1000, 1, func(x []float64) float64 { return math.Sin(40 * x[0]) }},
		{"plane", 300, 3, func(x []float64) float64 { return 1 + 2*x[0] - x[1] }},
		{"exp(x) sin 3y", 1000, 2, func(x []float64) float64 { return math.Exp(x[0]) * math.Sin(3*x[1]) }},
		{"xyz", 1000, 3, func(x []float64) float64 { return x[0] * x[1] * x[2] }},
		{"Friedman", 2000, 10, func(x []float64) float64 {
			return 10*math.Sin(math.Pi*(x[0]+1)*(x[1]+1)/4) + 5*x[2]*x[2] + 5*x[3] + 2.5*x[4]
		}},
	} {
		random := rand.New(rand.NewPCG(uint64(*first), 8))
		model := fit(function(random, c.rows, c.inputs, c.f), newel.Options{})
		test := score(model, function(random, 1000, c.inputs, c.f))
		digits := -math.Log10(test.MSE/model.Stairs()[0].TrainMSE) / 2
		if model.Units() == 0 {
			digits = -math.Log10(test.RMSE)
		}
		results = append(results, fmt.Sprintf("%s %.1f digits (%d units)", c.name, digits, model.Units()))
	}
	return strings.Join(results, ", ")
}

func pureNoise() string {
	constant, n := 0, count(100)
	for seed := range n {
		random := rand.New(rand.NewPCG(uint64(*first+seed), 9))
		rows, inputs := []int{20, 100, 500, 4000}[seed%4], 1+random.IntN(8)
		model := fit(function(random, rows, inputs, func([]float64) float64 { return random.NormFloat64() }), newel.Options{})
		if chosen(model).Params == 1 {
			constant++
		}
	}
	return fmt.Sprintf("a constant on %d of %d draws", constant, n)
}
