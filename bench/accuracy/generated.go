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

func drawn[T any](count int, draw func(i int) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = draw(i)
	}
	return values
}

func matrix[T any](rows, cols int, draw func() T) [][]T {
	return drawn(rows, func(int) []T { return drawn(cols, func(int) T { return draw() }) })
}

func withNoise(random *rand.Rand, y []float64, deviation float64) []float64 {
	return drawn(len(y), func(i int) float64 { return y[i] + deviation*random.NormFloat64() })
}

// A table is rows of real inputs, and a target for each.
type table struct {
	x [][]float64
	y []float64
}

func (t table) data() newel.Data {
	columns := drawn(len(t.x[0]), func(c int) dataset.Column {
		return dataset.Reals(fmt.Sprint("x", c+1), drawn(len(t.x), func(row int) float64 { return t.x[row][c] }))
	})
	return data(append(columns, dataset.Reals("y", t.y))...)
}

func sampled(rows, testRows int, draw func(rows int) table) trial {
	return trial{train: draw(rows).data(), test: draw(testRows).data()}
}

// ofNormals is a case whose inputs are independent and normal.
func ofNormals(name string, draws, rows, inputs int, target func(random *rand.Rand, x []float64) float64) benchCase {
	return benchCase{name: name, draws: draws, draw: func(_ int, random *rand.Rand) trial {
		return sampled(rows, 20_000, func(rows int) table {
			x := matrix(rows, inputs, random.NormFloat64)
			return table{x, drawn(rows, func(row int) float64 { return target(random, x[row]) })}
		})
	}}
}

// faults are data on which an estimate or a choice of size is easily wrong.
func faults() []benchCase {
	happens := func(random *rand.Rand, chance float64) float64 { return math.Floor(random.Float64() + min(chance, 1)) }
	rare := ofNormals("rare", 3, 2000, 4, func(r *rand.Rand, x []float64) float64 { return happens(r, 1/(1+math.Exp(8-3*x[0]))) })
	return []benchCase{
		{name: "rare", draws: 3, draw: func(number int, random *rand.Rand) trial {
			t := rare.draw(number, random)
			t.options.Classify = true
			return t
		}},
		ofNormals("claims", 3, 10_000, 4, func(r *rand.Rand, x []float64) float64 {
			return happens(r, 0.005*math.Exp(x[0])) * (4000 + 900*r.NormFloat64())
		}),
		{name: "uneven", draws: 5, draw: func(_ int, r *rand.Rand) trial {
			return sampled(2000, 10_000, func(rows int) table {
				x := matrix(rows, 3, r.Float64)
				return table{x, drawn(rows, func(i int) float64 { return math.Sin(4*x[i][1]) + (0.02+0.5*square(x[i][0]))*r.NormFloat64() })}
			})
		}},
		ofNormals("weak", 10, 1000, 3, func(r *rand.Rand, x []float64) float64 { return 0.2*x[0] + r.NormFloat64() }),
		ofNormals("tail", 3, 1000, 4, func(r *rand.Rand, x []float64) float64 {
			return 100 + 10*x[0] + r.NormFloat64() + happens(r, 0.015)*(2000+3000*r.Float64())
		}),
		{name: "drift", draws: 6, draw: func(_ int, r *rand.Rand) trial { return sampled(2000, 40_000, wander(r, 0)) }},
		{name: "slow-process", draws: 3, draw: func(_ int, r *rand.Rand) trial { return sampled(2000, 40_000, wander(r, 1)) }},
		{name: "near-repeats", draws: 6, draw: nearRepeats},
		{name: "sweep", draws: 3, draw: sweep},
		mixtures{name: "typo", rows: 500, inputs: 4, typo: func(r *rand.Rand) float64 { return math.Pow(10, 0.5+4*r.Float64()) }}.benchCase(),
		mixtures{name: "no-typo", rows: 500, inputs: 4, typo: func(r *rand.Rand) float64 { return 0 * r.Float64() }}.benchCase(),
	}
}

// wander has four inputs and a disturbance that all change slowly. With a signal of 0 the target is that disturbance alone.
func wander(random *rand.Rand, signal float64) func(rows int) table {
	const memory = 0.995
	return func(rows int) (t table) {
		state := matrix(1, 5, random.NormFloat64)[0]
		for range rows {
			for i := range state {
				state[i] = memory*state[i] + math.Sqrt(1-memory*memory)*random.NormFloat64()
			}
			t.x, t.y = append(t.x, slices.Clone(state[:4])), append(t.y, signal*(state[0]+math.Tanh(2*state[1]))+(1-0.9*signal)*state[4])
		}
		return t
	}
}

// nearRepeats measures each specimen five times, with a little jitter.
func nearRepeats(_ int, random *rand.Rand) trial {
	return sampled(500, 10_000, func(rows int) (t table) {
		for _, x := range matrix(rows/5, 4, random.NormFloat64) {
			y := math.Sin(x[0]) + 0.5*random.NormFloat64()
			for range 5 {
				t.x, t.y = append(t.x, withNoise(random, x, 0.005)), append(t.y, y+0.01*random.NormFloat64())
			}
		}
		return t
	})
}

// sweep is a resonance on 61 frequencies at 6 biases, and is tested between those.
func sweep(_ int, random *rand.Rand) trial {
	width, tuning := 0.1+0.1*random.Float64(), 0.3+0.3*random.Float64()
	at := func(biases []float64) newel.Data {
		rows := 61 * len(biases)
		f, bias := drawn(rows, func(i int) float64 { return float64(i%61) / 60 }), drawn(rows, func(i int) float64 { return biases[i/61] })
		response := drawn(rows, func(i int) complex128 { return 1 / complex(1, (f[i]-0.2-tuning*math.Sqrt(0.1+bias[i]))/width) })
		return data(dataset.Reals("f", f), dataset.Reals("bias", bias), dataset.Complexes("s", response))
	}
	return trial{train: at([]float64{0, 0.2, 0.4, 0.6, 0.8, 1}), test: at(matrix(1, 20, random.Float64)[0])}
}

// mixtures is a smooth function of four mixtures of the inputs, with noise of 0.05. Each draw has another function.
type mixtures struct {
	name string
	// The idle inputs come after the others. Each input takes the share drift of the one before.
	rows, inputs, idle int
	drift              float64
	complexValued      bool
	// typo, unless nil, is added to one training target.
	typo func(*rand.Rand) float64
}

func (m mixtures) benchCase() benchCase {
	return benchCase{name: m.name, draws: 4, draw: func(_ int, random *rand.Rand) trial {
		normal := func() complex128 { return complex(random.NormFloat64(), 0) }
		if m.complexValued {
			normal = func() complex128 { return complex(random.NormFloat64(), random.NormFloat64()) / math.Sqrt2 }
		}
		weights, shares := matrix(4, m.inputs, normal), matrix(1, 3, func() complex128 { return 1 + normal()/2 })[0]
		draw := func(rows int, typo func(*rand.Rand) float64) newel.Data {
			x, y := matrix(rows, m.inputs+m.idle, normal), matrix(rows, 1, func() complex128 { return 0.05 * normal() })
			for row := range x {
				for i := 1; i < len(x[row]); i++ {
					x[row][i] = complex(m.drift, 0)*x[row][i-1] + complex(math.Sqrt(1-m.drift*m.drift), 0)*x[row][i]
				}
				z := drawn(4, func(j int) complex128 { return dot(weights[j], x[row]) / complex(math.Sqrt(float64(m.inputs)), 0) })
				y[row][0] += shares[0]*cmplx.Sin(z[0]) + shares[1]*z[1]*z[2]/2 + shares[2]*z[3]/(1+z[3]*cmplx.Conj(z[3]))
			}
			if typo != nil {
				y[rows/3][0] += complex(typo(random), 0)
			}
			return fromRows(x, y, m.complexValued)
		}
		return trial{train: draw(m.rows, m.typo), test: draw(2000, nil)}
	}}
}

func dot(weights, x []complex128) (sum complex128) {
	for i, w := range weights {
		sum += w * x[i]
	}
	return sum
}

// fromRows keeps only the real parts, unless the data is to be complex.
func fromRows(x, y [][]complex128, complexValued bool) newel.Data {
	if complexValued {
		return must.Get(newel.FromRows(x, y))
	}
	parts := func(z []complex128) []float64 { return drawn(len(z), func(i int) float64 { return real(z[i]) }) }
	return table{drawn(len(x), func(row int) []float64 { return parts(x[row]) }), parts(slices.Concat(y...))}.data()
}

func families() []benchCase {
	return []benchCase{
		mixtures{name: "many-inputs", rows: 1000, inputs: 40}.benchCase(),
		mixtures{name: "idle-inputs", rows: 400, inputs: 4, idle: 26}.benchCase(),
		mixtures{name: "correlated", rows: 1000, inputs: 16, drift: 0.9}.benchCase(),
		mixtures{name: "complex", rows: 400, inputs: 3, complexValued: true}.benchCase(),
		ofNormals("student", 4, 400, 3, func(r *rand.Rand, x []float64) float64 {
			return math.Tanh(x[0]*x[1]) + 0.1*r.NormFloat64()/math.Sqrt(r.ExpFloat64()+r.ExpFloat64())
		}),
		{name: "skewed", draws: 4, draw: func(_ int, r *rand.Rand) trial {
			return sampled(300, 5000, func(rows int) table {
				x := matrix(rows, 3, func() float64 { return math.Exp(1.5 * r.NormFloat64()) })
				return table{x, withNoise(r, drawn(rows, func(i int) float64 { return math.Sin(math.Log(x[i][0])) + math.Tanh(x[i][1]) }), 0.1)}
			})
		}},
		ofComplex("saturation", func(x complex128) complex128 { return x / cmplx.Sqrt(1+2*x*cmplx.Conj(x)) }),
		ofComplex("flip", func(x complex128) complex128 { return x * complex(math.Copysign(1, real(x)), 0) }),
		{name: "delay-line", draws: 4, draw: func(_ int, r *rand.Rand) trial {
			delays := matrix(1, 2, func() float64 { return 20 + 100*r.Float64() })[0]
			at := func(rows int) newel.Data {
				f := drawn(rows, func(i int) float64 { return float64(i) / float64(rows-1) })
				return data(dataset.Reals("f", f), dataset.Complexes("s", drawn(rows, func(i int) complex128 {
					return cmplx.Rect(1-f[i]/2, -delays[0]*f[i]) + cmplx.Rect(0.2, -delays[1]*f[i]) + complex(r.NormFloat64(), r.NormFloat64())/100
				})))
			}
			return trial{train: at(201), test: at(1000)}
		}},
	}
}

// ofComplex is a function of one complex input in a square, with noise.
func ofComplex(name string, f func(complex128) complex128) benchCase {
	return benchCase{name: name, draws: 4, draw: func(_ int, r *rand.Rand) trial {
		draw := func(rows int) newel.Data {
			x := matrix(rows, 1, func() complex128 { return complex(2*r.Float64()-1, 2*r.Float64()-1) })
			noisy := func(i int) []complex128 {
				return []complex128{f(x[i][0]) + complex(r.NormFloat64(), r.NormFloat64())/20}
			}
			return fromRows(x, drawn(rows, noisy), true)
		}
		return trial{train: draw(200), test: draw(5000)}
	}}
}

// noise has targets or labels that do not depend on the inputs.
func noise() (cases []benchCase) {
	for _, kind := range []string{"real", "complex", "labels", "complex-labels"} {
		cases = append(cases, benchCase{name: "noise-" + kind, draws: 50, counts: fooled, draw: func(_ int, r *rand.Rand) trial {
			rows, inputs := int(20*math.Pow(100, r.Float64())), 1+r.IntN(10)
			normal := func() complex128 { return complex(r.NormFloat64(), r.NormFloat64()) }
			draw := func(rows int) newel.Data {
				d := fromRows(matrix(rows, inputs, normal), matrix(rows, 1, normal), strings.HasPrefix(kind, "complex"))
				if strings.HasSuffix(kind, "labels") {
					d.Targets = data(dataset.Texts("label", drawn(rows, func(int) string { return []string{"a", "b"}[r.IntN(2)] }))).Source
				}
				return d
			}
			t := trial{train: draw(rows), test: draw(500)}
			t.options.Ignore = map[string][]string{"labels": {"y"}}[kind]
			return t
		}})
	}
	return cases
}

// fooled compares a model of noise with the mean, whose error on new rows is about its error on the training ones.
func fooled(o outcome) (labels []string) {
	m := o.Model.Spec()
	if o.chosen.Params <= m.NumberLen()*len(m.Outputs) {
		return []string{"constant"}
	}
	variance := square(m.Outputs[0].Scale)
	if m.Classes() != nil {
		share := m.Stair(m.Chosen).HeldOut.Commonest
		variance = share * (1 - share)
	}
	if o.chosen.HeldOutMSE < 0.81*variance {
		labels = append(labels, "10% better than the mean")
	}
	return labels
}

// The papers' noise has a deviation of 0.01 in each part. A fit within a quarter of that in MSE is at the floor.
const paperNoise, noiseFloor = 0.01, 1.25e-4

// networks are data that a small network gives, which should be found and chosen.
func networks() []benchCase {
	ofPaper := func(name string, draws, units int) benchCase {
		sample := must.Get(papers.FindSample(name))
		return benchCase{name: name, draws: draws, counts: finds(units), draw: func(number int, _ *rand.Rand) trial {
			return trial{train: data(sample.Train(uint64(1 + number))...), test: data(sample.Test(uint64(1 + number))...)}
		}}
	}
	return []benchCase{ofPaper("teacher", 100, 4), ofPaper("spirals", 10, 12), randomNetwork("real-net", false), randomNetwork("complex-net", true)}
}

func finds(units int) func(outcome) []string {
	return func(o outcome) []string {
		if o.chosen.Units <= units && o.chosen.TrainMSE < noiseFloor*float64(o.Model.Spec().NumberLen()) {
			return []string{"found and chosen"}
		}
		return nil
	}
}

// randomNetwork has 4 units and 2 to 6 inputs. A complex one is drawn as the C-SSF paper's data 1 is.
func randomNetwork(name string, complexValued bool) benchCase {
	const units = 4
	return benchCase{name: name, draws: 30, counts: finds(units), draw: func(_ int, r *rand.Rand) trial {
		inputs, unit := 2+r.IntN(5), cmplx.Tanh
		weight := func() complex128 { return complex(6*r.Float64()-3, 0) }
		input := func() complex128 { return complex(2*r.Float64()-1, 0) }
		if complexValued {
			weight = func() complex128 { return complex(10*r.Float64()-5, 10*r.Float64()-5) }
			input = func() complex128 { return complex(r.Float64(), r.Float64()) }
			unit = func(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) }
		}
		weights := matrix(units, inputs+2, weight)
		draw := func() newel.Data {
			x, y := matrix(500, inputs, input), matrix(500, 1, func() complex128 { return paperNoise * complex(r.NormFloat64(), r.NormFloat64()) })
			for row := range x {
				for _, w := range weights {
					y[row][0] += w[inputs+1] * unit(w[inputs]+dot(w[:inputs], x[row]))
				}
			}
			return fromRows(x, y, complexValued)
		}
		return trial{train: draw(), test: draw()}
	}}
}
