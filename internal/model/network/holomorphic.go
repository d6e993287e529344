package network

import "github.com/newel-ml/newel/internal/numeric/simd"

// The holomorphic kinds of unit.
const (
	Sigmoid Kind = "sigmoid"
	Tanh    Kind = "tanh"
	Exp     Kind = "exp"
)

var (
	sigmoid     = riccati{0, 1, -1}.unit(Sigmoid, "1 / (1 + exp(-z))", simd.Sigmoid, simd.ComplexSigmoid)
	tanh        = riccati{1, 0, -1}.unit(Tanh, "tanh(z)", simd.Tanh, simd.ComplexTanh)
	exponential = riccati{0, 1, 0}.unit(Exp, "exp(z)", simd.Exp, simd.ComplexExp)
)

// A riccati is the equation g' = c0 + c1·g + c2·g², which gives a function's
// derivatives from its value alone.
type riccati struct{ c0, c1, c2 float64 }

func (r riccati) unit(kind Kind, formula string, onReals func([]float64), onComplex func(re, im []float64)) Unit {
	return Unit{
		Kind: kind, Formula: formula, Projections: 1, Poles: r.c2 != 0,
		activate: func(f Field, s state) {
			z := s.values
			if f == Real && z.Stride == z.Cols { // one call serves all units, which matters for a single row
				onReals(z.Data[:z.Rows*z.Cols])
				return
			}
			for i := 0; i < z.Rows; i += int(f) {
				if f == Real {
					onReals(z.Row(i))
				} else {
					onComplex(z.Row(i), z.Row(i+1))
				}
			}
		},
		slopes: func(f Field, slopes [maxSlopes]simd.Mat, s state) { r.apply(f, slopes[0], s.values) },
		chain:  r.chain,
		curvature: func(f Field, curvatures, slopes, values simd.Mat) {
			riccati{r.c1, 2 * r.c2, 0}.apply(f, curvatures, values)
			f.Times(curvatures, curvatures, slopes)
		},
	}
}

func (r riccati) apply(f Field, y, g simd.Mat) {
	for i := 0; i < y.Rows; i += int(f) {
		if f == Real {
			simd.Quadratic(y.Row(i), g.Row(i), r.c0, r.c1, r.c2)
		} else {
			simd.ComplexQuadratic(y.Row(i), y.Row(i+1), g.Row(i), g.Row(i+1), r.c0, r.c1, r.c2)
		}
	}
}

func (r riccati) chain(f Field, z, g, y simd.Mat) {
	for i := 0; i < z.Rows; i += int(f) {
		j := min(i, y.Rows-int(f))
		if f == Real {
			simd.QuadraticTimes(z.Row(i), g.Row(i), y.Row(j), r.c0, r.c1, r.c2)
		} else {
			simd.ConjugateQuadraticTimes(z.Row(i), z.Row(i+1), g.Row(i), g.Row(i+1), y.Row(j), y.Row(j+1), r.c0, r.c1, r.c2)
		}
	}
}
