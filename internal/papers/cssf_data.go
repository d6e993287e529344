package papers

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/newel-ml/newel/dataset"
)

// cssfNoise is the standard deviation of each part of the noise on a training target.
const cssfNoise = 0.01

// teacher is the C-SSF paper's artificial data 1.
func teacher() Sample {
	const inputs = 5
	draw := func(random *rand.Rand, test bool) []dataset.Column {
		rows := 500
		if test {
			rows = 1000
		}
		columns := make([]dataset.Column, inputs+1)
		for k := range inputs {
			columns[k] = complexColumn(fmt.Sprint("x", k+1))
		}
		columns[inputs] = complexColumn("y")
		for range rows {
			var x [inputs]complex128
			for k := range x {
				x[k] = complex(random.Float64(), random.Float64())
				appendComplex(&columns[k], x[k])
			}
			appendComplex(&columns[inputs], teacherOutput(x)+noise(random, test))
		}
		return columns
	}
	return Sample{"teacher", "C-SSF's data 1: a network of 4 complex sigmoids on 5 inputs", draw}
}

// teacherOutput is the network of equation 14.
func teacherOutput(x [5]complex128) complex128 {
	y := -3 + 1i
	for _, unit := range []struct {
		out, bias complex128
		in        [5]complex128
	}{
		{-1 + 1i, -2 + 3i, [5]complex128{4, -3 + 1i, 4 + 4i, -5i, -5 - 2i}},
		{1 + 1i, -5i, [5]complex128{-2 + 2i, -2i, 1 + 4i, 5 + 3i, -4 + 2i}},
		{5i, -4 - 5i, [5]complex128{-1 + 2i, -4 - 4i, 3, -1 - 5i, 3 - 5i}},
		{5 - 4i, -1 + 1i, [5]complex128{-2 + 2i, 4 + 1i, -4 - 1i, 3 - 1i, 5 + 4i}},
	} {
		z := unit.bias
		for k, w := range unit.in {
			z += w * x[k]
		}
		y += unit.out / (1 + cmplx.Exp(-z))
	}
	return y
}

// spirals is the C-SSF paper's artificial data 2. Its test set lies beyond the training set.
func spirals() Sample {
	draw := func(random *rand.Rand, test bool) []dataset.Column {
		from, to := 0.0, 10.0
		if test {
			from, to = 10, 13
		}
		xs, ys := complexColumn("x"), complexColumn("y")
		for range 1000 {
			x := from + (to-from)*random.Float64()
			appendComplex(&xs, complex(x, 0))
			appendComplex(&ys, spiralsOutput(x)+noise(random, test))
		}
		return []dataset.Column{xs, ys}
	}
	return Sample{"spirals", "C-SSF's data 2: a sum of 12 logarithmic spirals", draw}
}

// spiralsOutput is equation 15.
func spiralsOutput(x float64) complex128 {
	phi := 2 * math.Pi * x
	radius := 0.001*math.Exp(0.1*phi) + 2.5*math.Exp(-0.1*phi) + 0.1*math.Exp(0.05*phi)
	return cmplx.Rect(radius, 2*phi) + cmplx.Rect(radius, 5*(phi+math.Pi/3)) +
		cmplx.Rect(radius, 12*phi) + cmplx.Rect(radius, 15*phi)
}

func noise(random *rand.Rand, test bool) complex128 {
	if test {
		return 0
	}
	return complex(cssfNoise*random.NormFloat64(), cssfNoise*random.NormFloat64())
}

func complexColumn(name string) dataset.Column {
	return dataset.Column{Name: name, Kind: dataset.Complex}
}

func appendComplex(c *dataset.Column, z complex128) {
	c.Re, c.Im = append(c.Re, real(z)), append(c.Im, imag(z))
}
