package main

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/bench/internal/must"
)

// mixtures is the benchmark suite's kind of table: a smooth function of four
// mixtures of the inputs, with noise of 0.05. Each draw has another function.
type mixtures struct {
	// The idle inputs come after the others. Each input takes the share drift of the one before.
	rows, inputs, idle int
	drift              float64
	complexValued      bool
	// wild training targets are wrong by 10 to a million.
	wild int
}

func (m mixtures) run() string {
	var errors []float64
	for seed := range count(10) {
		random := rand.New(rand.NewPCG(uint64(*first+seed), 10))
		normal := func() complex128 {
			if m.complexValued {
				return complex(random.NormFloat64(), random.NormFloat64()) / math.Sqrt2
			}
			return complex(random.NormFloat64(), 0)
		}
		weights, shares := matrix(4, m.inputs, normal), matrix(1, 3, func() complex128 { return 1 + normal()/2 })[0]
		draw := func(rows, wild int) newel.Data {
			x, y := matrix(rows, m.inputs+m.idle, normal), matrix(rows, 1, func() complex128 { return 0.05 * normal() })
			for row := range x {
				for i := 1; i < len(x[row]); i++ {
					x[row][i] = complex(m.drift, 0)*x[row][i-1] + complex(math.Sqrt(1-m.drift*m.drift), 0)*x[row][i]
				}
				var z [4]complex128
				for j := range z {
					for i, value := range x[row][:m.inputs] {
						z[j] += weights[j][i] * value / complex(math.Sqrt(float64(m.inputs)), 0)
					}
				}
				y[row][0] += shares[0]*cmplx.Sin(z[0]) + shares[1]*z[1]*z[2]/2 + shares[2]*z[3]/(1+z[3]*cmplx.Conj(z[3]))
			}
			for _, row := range random.Perm(rows)[:wild] {
				y[row][0] += complex(math.Pow(10, 1+5*random.Float64()), 0)
			}
			if m.complexValued {
				return must.Get(newel.FromRows(x, y))
			}
			return must.Get(newel.FromRows(realParts(x), realParts(y)))
		}
		errors = append(errors, score(fit(draw(m.rows, m.wild), newel.Options{}), draw(2000, 0)).RMSE)
	}
	if *verbose {
		fmt.Printf("  %.3f\n", errors)
	}
	return fmt.Sprintf("median RMSE %.3g, worst %.3g", median(errors), slices.Max(errors))
}

func realParts(table [][]complex128) [][]float64 {
	parts := make([][]float64, len(table))
	for i, row := range table {
		for _, z := range row {
			parts[i] = append(parts[i], real(z))
		}
	}
	return parts
}
