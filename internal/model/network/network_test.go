package network

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// oracles has one line for each kind of unit.
var oracles = map[Kind]func(z, w complex128) complex128{
	Sigmoid: func(z, _ complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) },
	Tanh:    func(z, _ complex128) complex128 { return cmplx.Tanh(z) },
	Exp:     func(z, _ complex128) complex128 { return cmplx.Exp(z) },
	Sine:    func(z, _ complex128) complex128 { return cmplx.Sin(z) },
	Radial:  func(z, _ complex128) complex128 { return z / cmplx.Sqrt(1+z*cmplx.Conj(z)) },
	Gated:   func(z, w complex128) complex128 { return z / cmplx.Sqrt(1+w*cmplx.Conj(w)) },
}

func noise(random *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = random.Float64() - 0.5
	}
	return x
}

func randomRows(random *rand.Rand, f Field, features, outputs, count int) Rows {
	rows := NewRows(f, features, outputs, count)
	copy(rows.X.Data, noise(random, len(rows.X.Data)))
	copy(rows.Y.Data, noise(random, len(rows.Y.Data)))
	SetConstant(f, rows.X)
	return rows
}

func forEachUnit(t *testing.T, test func(*testing.T, Field, *Unit, *rand.Rand)) {
	for _, f := range []Field{Real, Complex} {
		for _, unit := range Units(f) {
			t.Run(fmt.Sprintf("%s/%d", unit.Kind, f), func(t *testing.T) { test(t, f, unit, rand.New(rand.NewPCG(1, 2))) })
		}
	}
}

func plainValue(f Field, b Basis, x simd.Mat, row int) complex128 {
	read := func(i int) complex128 { return f.Sample(x, b.Reads[i], row) }
	switch b.Kind {
	case Constant:
		return 1
	case Linear:
		return read(0)
	case Conjugate:
		return cmplx.Conj(read(0))
	case Envelope:
		return read(0) * complex(math.Pow(cmplx.Abs(read(1)), float64(b.Power)), 0)
	}
	var z [2]complex128
	for i := range f.Count(len(b.Weights)) {
		z[i/len(b.Reads)] += f.At(b.Weights, i) * read(i%len(b.Reads))
	}
	return oracles[b.Kind](z[0], z[1])
}

func TestSumMatchesPlainArithmeticRowByRow(t *testing.T) {
	forEachUnit(t, func(t *testing.T, f Field, unit *Unit, random *rand.Rand) {
		rows := randomRows(random, f, 4, 2, sumRows+3)
		bases := []Basis{{Kind: Constant}, {Kind: Linear, Reads: []int{3}}, {Kind: Constant}, {Kind: Conjugate, Reads: []int{2}}}
		for j := range batchUnits + 2 {
			reads := [][]int{{0, 1, 2, 3, 4}, {4, 2}}[j*2/batchUnits%2]
			bases = append(bases,
				Basis{Kind: unit.Kind, Reads: reads, Weights: noise(random, f.Len(unit.Projections*len(reads)))},
				Basis{Kind: Envelope, Reads: []int{1 + random.IntN(4), 1 + random.IntN(4)}, Power: random.IntN(5)})
		}
		var blocks []Block
		for _, b := range bases {
			if err := b.Check(f, 4); err != nil {
				t.Fatal(err)
			}
			blocks = append(blocks, Block{b, noise(random, f.Len(2))})
		}
		residuals := rows.Residuals(blocks)
		for row := range rows.Len() {
			alone := rows.Slice(row, 1).Residuals(blocks)
			for k := range 2 {
				want := -f.Sample(rows.Y, k, row)
				for _, b := range blocks {
					want += f.At(b.Out, k) * plainValue(f, b.Basis, rows.X, row)
				}
				if got := f.Sample(residuals, k, row); cmplx.Abs(got-want) > 1e-12 || got != f.Sample(alone, k, 0) {
					t.Fatalf("row %d, output %d: got %v, alone %v, want %v", row, k, got, f.Sample(alone, k, 0), want)
				}
			}
		}
	})
}

// mixedLayer returns units of the given kind on either side of some of every kind, and the same units one by one.
func mixedLayer(f Field, unit *Unit, random *rand.Rand) (layer Layer, bases []Basis) {
	reads := Span(0, 3)
	layer = NewLayer(f, unit.Kind, reads, nil)
	for _, u := range slices.Concat([]*Unit{unit}, Units(f), []*Unit{unit}) {
		a, b := noise(random, f.Len(3*u.Projections)), noise(random, f.Len(3*u.Projections))
		layer = layer.Join(NewLayer(f, u.Kind, reads, slices.Concat(a, b)))
		bases = append(bases, Basis{Kind: u.Kind, Reads: reads, Weights: a}, Basis{Kind: u.Kind, Reads: reads, Weights: b})
	}
	return layer, bases
}

func TestALayerIsCutAndJoinedAsAListOfItsUnitsIs(t *testing.T) {
	forEachUnit(t, func(t *testing.T, f Field, unit *Unit, random *rand.Rand) {
		layer, bases := mixedLayer(f, unit, random)
		check := func(name string, got Layer, want []Basis) {
			t.Helper()
			if got.Units() != len(want) || !reflect.DeepEqual(got.Bases(), want) || got.Kind() != unit.Kind {
				t.Errorf("%s = %v, want %v", name, got, want)
			}
		}
		for j := range bases {
			check("Without", layer.Without(j), slices.Concat(bases[:j], bases[j+1:]))
			for count := range 5 {
				check("Slice", layer.Slice(j, count), bases[j:min(j+count, len(bases))])
			}
			if again := layer.Slice(0, j).Join(layer.Slice(j, len(bases))); !reflect.DeepEqual(again, layer) {
				t.Errorf("cut at %d and joined, it has groups %v, want %v", j, again.Groups, layer.Groups)
			}
		}
		check("WithWeights", layer.WithWeights(slices.Concat(layer.Weights, bases[0].Weights)), slices.Concat(bases, bases[:1]))
		check("the layer itself", layer, bases)
	})
}

func TestAMixedLayersValuesAndSlopesMatchPlainArithmetic(t *testing.T) {
	const h, row = 1e-6, 4
	forEachUnit(t, func(t *testing.T, f Field, unit *Unit, random *rand.Rand) {
		layer, bases := mixedLayer(f, unit, random)
		x, move := randomRows(random, f, 2, 1, 5).X, noise(random, len(layer.Weights))
		moved := func(by float64, j int) complex128 {
			weights := slices.Clone(layer.Weights)
			simd.Axpy(weights, by, move)
			return plainValue(f, layer.WithWeights(weights).Bases()[j], x, row)
		}
		packed, a := layer.Pack(Packed{}), new(Activity)
		values := packed.Activate(a, x)
		slopes, changes := packed.Differentiate(simd.Mat{}, a), make([]complex128, len(bases))
		for c, slope := range packed.Slopes {
			var change complex128
			for i := range layer.Reads {
				change += h * f.At(move, slope.Weight+i) * f.Sample(x, i, row)
			}
			if slope.Conjugate {
				change = cmplx.Conj(change)
			}
			changes[slope.Unit] += f.Sample(slopes, c, row) * change
		}
		for j, basis := range bases {
			if got, want := f.Sample(values, j, row), plainValue(f, basis, x, row); cmplx.Abs(got-want) > 1e-12 {
				t.Errorf("unit %d = %v, want %v", j, got, want)
			}
			if want := (moved(h, j) - moved(-h, j)) / 2; cmplx.Abs(changes[j]-want) > 1e-9*h {
				t.Errorf("unit %d changes by %v, want %v", j, changes[j], want)
			}
		}
	})
}

func TestGradientAndHessianMatchFiniteDifferences(t *testing.T) {
	const h = 1e-5
	forEachUnit(t, func(t *testing.T, f Field, unit *Unit, random *rand.Rand) {
		if !unit.Holomorphic() {
			return
		}
		for _, shape := range [][3]int{{1, 1, 0}, {1, 1, 1}, {3, 2, 3}} {
			rows := randomRows(random, f, shape[0], shape[1], passRows+7)
			layout := rows.Layout(unit.Kind, shape[2])
			o, n := NewObjective(t.Context(), layout, rows), layout.Len()
			theta, gradient := noise(random, n), make([]float64, n)
			want := rows.Residuals(layout.Blocks(theta)).SumSquares()
			if got := o.Gradient(theta, gradient); math.Abs(got/want-1) > 1e-13 || got != o.Loss(theta) {
				t.Errorf("loss = %v and %v, want %v", got, o.Loss(theta), want)
			}
			hessian := o.Hessian(theta)
			for i := range n {
				up, down, above, below := slices.Clone(theta), slices.Clone(theta), make([]float64, n), make([]float64, n)
				up[i] += h
				down[i] -= h
				if want := (o.Gradient(up, above) - o.Gradient(down, below)) / (2 * h); math.Abs(gradient[i]-want) > 1e-6 {
					t.Errorf("%v: gradient[%d] = %v, want %v", shape, i, gradient[i], want)
				}
				for j := range n {
					if want := (above[j] - below[j]) / (2 * h); math.Abs(hessian.At(i, j)-want) > 1e-6 {
						t.Errorf("%v: hessian[%d,%d] = %v, want %v", shape, i, j, hessian.At(i, j), want)
					}
				}
			}
			if allocs := testing.AllocsPerRun(3, func() { o.Gradient(theta, gradient) }); allocs != 0 {
				t.Errorf("Gradient allocates %v times", allocs)
			}
		}
	})
}

func BenchmarkGradient(b *testing.B) {
	for _, shape := range [][3]int{{500, 5, 4}, {1000, 1, 12}} {
		b.Run(fmt.Sprintf("%d rows, %d inputs, %d units", shape[0], shape[1], shape[2]), func(b *testing.B) {
			random := rand.New(rand.NewPCG(3, 4))
			rows := randomRows(random, Complex, shape[1], 1, shape[0])
			layout := rows.Layout(Sigmoid, shape[2])
			o, theta, gradient := NewObjective(b.Context(), layout, rows), noise(random, layout.Len()), make([]float64, layout.Len())
			for b.Loop() {
				o.Gradient(theta, gradient)
			}
		})
	}
}
