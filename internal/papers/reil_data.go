package papers

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/newel-ml/newel/dataset"
)

// zurada is the REIL paper's Example 1, from Zurada's Introduction to Artificial Neural Systems (1992).
// It is not random, and has no other rows to test on.
func zurada() Sample {
	draw := func(*rand.Rand, bool) []dataset.Column {
		return []dataset.Column{
			dataset.Reals("x1", []float64{0.25, 0.5, 0.75, 0.75, 0.25, 0.5, 0.75, 0.25, 0.5}),
			dataset.Reals("x2", []float64{0.25, 0.125, 0.125, 0.25, 0.5, 0.5, 0.5, 0.75, 0.75}),
			dataset.Reals("y1", []float64{1, -1, 1, -1, -1, -1, -1, -1, 1}),
			dataset.Reals("y2", []float64{-1, 1, -1, 1, -1, -1, -1, 1, -1}),
			dataset.Reals("y3", []float64{-1, -1, -1, -1, 1, 1, 1, -1, -1}),
		}
	}
	return Sample{"zurada", "REIL's example 1: 9 points in 3 classes; the targets are y1,y2,y3", draw}
}

// mapping is the REIL paper's Example 2, with inputs from (0, 1), as its Table 1 shows that they were.
func mapping() Sample {
	return Sample{"mapping", "REIL's example 2: 3 functions of 8 inputs; the targets are y1,y2,y3", drawMapping(0)}
}

// drawMapping draws Example 2 with inputs from (low, 1).
func drawMapping(low float64) func(*rand.Rand, bool) []dataset.Column {
	const inputs = 8
	return func(random *rand.Rand, test bool) []dataset.Column {
		rows := 50
		if test {
			rows = 1000
		}
		columns := make([]dataset.Column, inputs+reilOutputs)
		for c := range columns {
			name := fmt.Sprint("x", c+1)
			if c >= inputs {
				name = fmt.Sprint("y", c-inputs+1)
			}
			columns[c] = dataset.Reals(name, make([]float64, rows))
		}
		for row := range rows {
			var products, sum float64
			for c := range inputs {
				columns[c].Re[row] = low + (1-low)*random.Float64()
				sum += columns[c].Re[row]
				if c%2 == 1 {
					products += columns[c-1].Re[row] * columns[c].Re[row]
				}
			}
			for k, y := range []float64{products / 4, sum / 8, math.Sqrt(1 - products/4)} {
				columns[inputs+k].Re[row] = y
			}
		}
		return columns
	}
}
