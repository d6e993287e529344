package simd

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func randomMat(random *rand.Rand, rows, cols int) Mat {
	m := NewMat(rows, cols)
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	return m
}

func TestVectorKernelsMatchComplexArithmetic(t *testing.T) {
	forEverySet(t, func(t *testing.T, k kernelSet) {
		// Each case writes planes 0 and 1, which start as x; planes 2 to 5 are x and y.
		for name, c := range map[string]struct {
			run  func(p [6][]float64)
			want func(x, y complex128) complex128
		}{
			"axpy": {
				func(p [6][]float64) { k.axpy(p[0], p[4], 3); k.axpy(p[1], p[5], 3) },
				func(x, y complex128) complex128 { return x + 3*y },
			},
			"affine": {
				func(p [6][]float64) { k.affine(p[0], p[4], 2, 3, 4); k.affine(p[1], p[5], 5, 3, 0) },
				func(_, y complex128) complex128 { return (y+2+5i)*3 + 4 },
			},
			"rotate": {
				func(p [6][]float64) { k.rotate(p[0], p[1], 0.6, 0.8) },
				func(x, _ complex128) complex128 { return x * (0.6 - 0.8i) },
			},
			"real times and quadratic": {
				func(p [6][]float64) { k.times(p[0], p[2], p[4]); k.quadratic(p[1], p[3], 1, 2, 3) },
				func(x, y complex128) complex128 { return complex(real(x)*real(y), 1+2*imag(x)+3*imag(x)*imag(x)) },
			},
			"modulus and gate": {
				func(p [6][]float64) {
					k.squaredModulus(p[0], p[2], p[3])
					k.squaredModulus(p[1], p[4], p[5])
					k.sqrt(p[0])
					k.gate(p[1])
				},
				func(x, y complex128) complex128 { return complex(cmplx.Abs(x), 1/math.Hypot(1, cmplx.Abs(y))) },
			},
			"reciprocal": {
				func(p [6][]float64) { k.reciprocal(p[0], p[1]) },
				func(x, _ complex128) complex128 { return 1 / x },
			},
			"times": {
				func(p [6][]float64) { k.complexTimes(p[0], p[1], p[0], p[1], p[4], p[5]) },
				func(x, y complex128) complex128 { return x * y },
			},
			"conjugate times": {
				func(p [6][]float64) { k.conjugateTimes(p[0], p[1], p[2], p[3], p[4], p[5]) },
				func(x, y complex128) complex128 { return cmplx.Conj(x) * y },
			},
			"real quadratic times": {
				func(p [6][]float64) { k.quadraticTimes(p[0], p[2], p[4], 1, 2, 3) },
				func(x, y complex128) complex128 { return complex((1+2*real(x)+3*real(x)*real(x))*real(y), imag(x)) },
			},
			"conjugate quadratic times": {
				func(p [6][]float64) { k.conjugateQuadraticTimes(p[0], p[1], p[2], p[3], p[4], p[5], 1, 2, 3) },
				func(x, y complex128) complex128 { return cmplx.Conj(1+2*x+3*x*x) * y },
			},
			"quadratic": {
				func(p [6][]float64) { k.complexQuadratic(p[0], p[1], p[4], p[5], 1, 2, 3) },
				func(_, y complex128) complex128 { return 1 + 2*y + 3*y*y },
			},
		} {
			source := randomMat(rand.New(rand.NewPCG(1, 1)), 4, 40)
			for n := range source.Cols {
				var planes [6][]float64
				for p, row := range []int{0, 1, 0, 1, 2, 3} {
					planes[p] = slices.Clone(source.Row(row))[:n]
				}
				if got, want := k.dot(planes[2], planes[4]), floats.Dot(planes[2], planes[4]); math.Abs(got-want) > 1e-13 {
					t.Fatalf("dot of length %d = %v, want %v", n, got, want)
				}
				c.run(planes)
				for i := range n + 1 {
					want := complex(source.At(0, i), source.At(1, i))
					if i < n {
						want = c.want(want, complex(source.At(2, i), source.At(3, i)))
					}
					if got := complex(planes[0][:n+1][i], planes[1][:n+1][i]); cmplx.Abs(got-want) > 1e-13 {
						t.Fatalf("%s, element %d of %d: got %v, want %v", name, i, n, got, want)
					}
				}
			}
		}
	})
}

func TestEliminateRoundsAsAxpyDoes(t *testing.T) {
	forEverySet(t, func(t *testing.T, _ kernelSet) {
		random := rand.New(rand.NewPCG(2, 2))
		for n := range 80 {
			count := n % 9
			weights, x := randomMat(random, count, 3), randomMat(random, count, n)
			got := randomMat(random, 1, n).Row(0)
			want := slices.Clone(got)
			for k := range count {
				Axpy(want, -weights.At(k, 0), x.Row(k))
			}
			Eliminate(got, weights.Data, weights.Stride, x.Data, x.Stride, count)
			if !slices.Equal(got, want) {
				t.Fatalf("%d rows of length %d: got %v, want %v", count, n, got, want)
			}
		}
	})
}

func asGonum(m Mat) *mat.Dense {
	dense := mat.NewDense(m.Rows, m.Cols, nil)
	for i := range m.Rows {
		dense.SetRow(i, m.Row(i))
	}
	return dense
}

func transposed(m Mat) Mat {
	raw := mat.DenseCopyOf(asGonum(m).T()).RawMatrix()
	return Dense(raw.Rows, raw.Cols, raw.Data)
}

func TestProductsMatchGonumAndStayInsideTheirView(t *testing.T) { forEverySet(t, testProducts) }

func testProducts(t *testing.T, _ kernelSet) {
	random := rand.New(rand.NewPCG(7, 8))
	shapes := [][3]int{{5, 600, 290}, {130, 125, 67}, {2 * dotsCols, 9, 2*dotsCols + 1}}
	for range 200 {
		shapes = append(shapes, [3]int{1 + random.IntN(18), 1 + random.IntN(20), 1 + random.IntN(130)})
	}
	for _, shape := range shapes {
		rows, depth, cols := shape[0], shape[1], shape[2]
		a, b := randomMat(random, rows, depth), randomMat(random, depth, cols)
		var exact mat.Dense
		exact.Mul(asGonum(a), asGonum(b))
		for name, c := range map[string]struct {
			run        func(c Mat)
			keep, sign float64
		}{
			"Mul":     {func(c Mat) { Mul(c, a, b) }, 0, 1},
			"MulAdd":  {func(c Mat) { MulAdd(c, a, b) }, 1, 1},
			"MulSub":  {func(c Mat) { MulSub(c, a, b) }, 1, -1},
			"TMul":    {func(c Mat) { TMul(c, transposed(a), b) }, 0, 1},
			"TMulSub": {func(c Mat) { TMulSub(c, transposed(a), b) }, 1, -1},
			"MulAddT": {func(c Mat) { MulAddT(c, a, transposed(b)) }, 1, 1},
		} {
			frame := randomMat(random, rows+2, cols+5)
			want := asGonum(frame)
			inside := want.Slice(1, 1+rows, 1, 1+cols).(*mat.Dense)
			inside.Apply(func(i, j int, old float64) float64 { return c.keep*old + c.sign*exact.At(i, j) }, inside)
			c.run(frame.View(1, 1, rows, cols))
			if !mat.EqualApprox(asGonum(frame), want, 1e-12) {
				t.Fatalf("%s is wrong for shape %v", name, shape)
			}
		}
		gram := NewMat(rows, rows)
		GramAdd(gram, a)
		gram.Mirror()
		var want mat.Dense
		want.Mul(asGonum(a), asGonum(a).T())
		if !mat.EqualApprox(asGonum(gram), &want, 1e-12) {
			t.Fatalf("GramAdd is wrong for shape %v", shape)
		}
	}
}

func TestProductsRefuseAMatrixLargerThanItsData(t *testing.T) {
	short := Mat{make([]float64, 15), 4, 4, 4}
	for name, product := range map[string]func(c, a, b Mat){"Mul": Mul, "MulAddT": MulAddT} {
		for i := range 3 {
			operands := []Mat{NewMat(4, 4), NewMat(4, 4), NewMat(4, 4)}
			operands[i] = short
			func() {
				defer func() { _ = recover() }()
				product(operands[0], operands[1], operands[2])
				t.Errorf("%s took a short operand %d", name, i)
			}()
		}
	}
}

func BenchmarkProducts(b *testing.B) {
	random := rand.New(rand.NewPCG(9, 9))
	long, square := randomMat(random, 300, 5000), randomMat(random, 300, 300)
	gram, combined := NewMat(300, 300), NewMat(300, 5000)
	b.Run("Gram 5000x300", func(b *testing.B) {
		for b.Loop() {
			GramAdd(gram, long)
		}
	})
	b.Run("Mul 300x300x5000", func(b *testing.B) {
		for b.Loop() {
			Mul(combined, square, long)
		}
	})
}
