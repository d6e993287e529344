package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A testFunction is one of the standard ones of computer experiments, with its box and two sizes of design.
type testFunction struct {
	name      string
	low, high []float64
	rows      [2]int
	f         func(x []float64) float64
}

var testFunctions = []testFunction{
	{"borehole", []float64{0.05, 100, 63070, 990, 63.1, 700, 1120, 9855}, []float64{0.15, 5e4, 115600, 1110, 116, 820, 1680, 12045}, [2]int{30, 80},
		func(x []float64) float64 {
			reach := math.Log(x[1] / x[0])
			return 2 * math.Pi * x[2] * (x[3] - x[5]) / (reach*(1+x[2]/x[4]) + 2*x[6]*x[2]/(x[0]*x[0]*x[7]))
		}},
	{"wing", []float64{150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025}, []float64{200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08}, [2]int{30, 100},
		func(x []float64) float64 {
			cos, weight := math.Cos(x[3]*math.Pi/180), 0.036
			for i, power := range []float64{0.758, 0.0035, 0.6, 0, 0.006, 0.04, -0.3, 0.49, 0.49} {
				weight *= math.Pow(x[i], power)
			}
			return weight*math.Pow(cos, -0.9)*math.Pow(100, -0.3) + x[0]*x[9]
		}},
	{"piston", []float64{30, 0.005, 0.002, 1000, 9e4, 290, 340}, []float64{60, 0.02, 0.01, 5000, 11e4, 296, 360}, [2]int{30, 70},
		func(x []float64) float64 {
			mass, area, spring, gas := x[0], x[1], x[3], x[4]*x[2]*x[5]/x[6]
			force := x[4]*area + 19.62*mass - spring*x[2]/area
			volume := area / (2 * spring) * (math.Sqrt(force*force+4*spring*gas) - force)
			return 2 * math.Pi * math.Sqrt(mass/(spring+area*area*gas/(volume*volume)))
		}},
	{"branin", []float64{-5, 0}, []float64{10, 15}, [2]int{20, 40}, func(x []float64) float64 {
		u := x[0] / math.Pi
		return math.Pow(x[1]-1.275*u*u+5*u-6, 2) + (10-1.25/math.Pi)*math.Cos(x[0]) + 10
	}},
	{"hartmann", make([]float64, 6), slices.Repeat([]float64{1}, 6), [2]int{60, 200}, hartmann},
	{"ishigami", slices.Repeat([]float64{-math.Pi}, 3), slices.Repeat([]float64{math.Pi}, 3), [2]int{40, 100}, func(x []float64) float64 {
		return math.Sin(x[0])*(1+0.1*math.Pow(x[2], 4)) + 7*math.Pow(math.Sin(x[1]), 2)
	}},
	{"friedman", make([]float64, 10), slices.Repeat([]float64{1}, 10), [2]int{50, 100}, func(x []float64) float64 {
		return 10*math.Sin(math.Pi*x[0]*x[1]) + 20*math.Pow(x[2]-0.5, 2) + 10*x[3] + 5*x[4]
	}},
}

func hartmann(x []float64) (sum float64) {
	widths := [4][6]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}}
	centres := [4][6]float64{
		{1312, 1696, 5569, 124, 8283, 5886}, {2329, 4135, 8307, 3736, 1004, 9991},
		{2348, 1451, 3522, 2883, 3047, 6650}, {4047, 8828, 8732, 5743, 1091, 381},
	}
	for well, depth := range []float64{1, 1.2, 3, 3.2} {
		for i := range x {
			depth *= math.Exp(-widths[well][i] * math.Pow(x[i]-centres[well][i]/1e4, 2))
		}
		sum -= depth
	}
	return sum
}

// hypercube draws a Latin hypercube design, and the function's values on it.
func (t testFunction) hypercube(random *rand.Rand, rows int) (x [][]float64, y []float64) {
	x = drawn(rows, func(int) []float64 { return make([]float64, len(t.low)) })
	for i, low := range t.low {
		for row, cell := range random.Perm(rows) {
			x[row][i] = low + (t.high[i]-low)*(float64(cell)+random.Float64())/float64(rows)
		}
	}
	return x, drawn(rows, func(row int) float64 { return t.f(x[row]) })
}

// designs are clean, or with a ~ have noise of 5% in the training and the test rows.
func designs() (cases []benchCase) {
	for _, noise := range []float64{0, 0.05} {
		for _, t := range testFunctions {
			for _, rows := range t.rows {
				name := fmt.Sprint(t.name, rows, map[bool]string{true: "~"}[noise > 0])
				cases = append(cases, benchCase{name: name, draws: 4, draw: func(_ int, random *rand.Rand) trial {
					return sampled(rows, 2000, func(rows int) table {
						x, y := t.hypercube(random, rows)
						return table{x, withNoise(random, y, noise*stat.StdDev(y, nil))}
					})
				}})
			}
		}
	}
	return cases
}

// curves are sampled evenly, and tested between the samples without noise.
func curves() (cases []benchCase) {
	for _, c := range []struct {
		name  string
		rows  int
		noise float64
		f     func(x float64) float64
	}{
		{"parabola", 15, 0, func(x float64) float64 { return (x - 0.5) * (x - 0.5) }},
		{"sine", 50, 0, func(x float64) float64 { return math.Sin(6 * math.Pi * x) }},
		{"sine~", 168, 0.17, func(x float64) float64 { return math.Sin(16 * math.Pi * x) }},
		{"cosine~", 30, 0.05, func(x float64) float64 { return math.Cos(4 * math.Pi * x) }},
		{"chirp~", 300, 0.03, func(x float64) float64 { return math.Sin(40 * x * x) }},
		{"peak~", 201, 0.02, func(x float64) float64 { return 1 + x + 20/(1+math.Pow((x-0.4)/0.002, 2)) }},
		{"bump~", 60, 0.02, func(x float64) float64 { return math.Exp(-math.Pow((x-0.5)/0.05, 2)) }},
		{"knee", 21, 0, func(x float64) float64 { return 3.4 + 0.7*x - math.Exp(-30*x) }},
		{"step~", 100, 0.02, func(x float64) float64 { return math.Tanh(60*(x-0.3)) + x }},
		{"decay~", 40, 0.005, func(x float64) float64 { return math.Exp(-5*x) * math.Cos(12*x) }},
	} {
		even := func(rows int) table {
			x := drawn(rows, func(i int) []float64 { return []float64{float64(i) / float64(rows-1)} })
			return table{x, drawn(rows, func(i int) float64 { return c.f(x[i][0]) })}
		}
		cases = append(cases, benchCase{name: c.name, draws: 2, draw: func(number int, random *rand.Rand) trial {
			train := even(c.rows + number%2)
			train.y = withNoise(random, train.y, c.noise)
			return trial{train: train.data(), test: even(2001).data()}
		}})
	}
	return cases
}
