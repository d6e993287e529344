package network

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// oracles has one line for each kind of unit.
var oracles = map[Kind]func(z, w complex128) complex128{
	Sigmoid: func(z, _ complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) },
	Tanh:    func(z, _ complex128) complex128 { return cmplx.Tanh(z) },
	Exp:     func(z, _ complex128) complex128 { return cmplx.Exp(z) },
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
		for _, unit := range Units() {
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
		for j := range groupUnits + 2 {
			reads := [][]int{{0, 1, 2, 3, 4}, {4, 2}}[j*2/groupUnits%2]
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

func TestSlopesMatchFiniteDifferences(t *testing.T) {
	const units, h = 3, 1e-6
	forEachUnit(t, func(t *testing.T, f Field, unit *Unit, random *rand.Rand) {
		a := Activity{}.Reuse(f, unit, units, 5)
		copy(a.Z.Data, noise(random, len(a.Z.Data)))
		z := a.Z.Clone()
		unit.activate(f, a)
		slopes := simd.NewMat(f.Len(units*len(unit.Slopes(f))), 5)
		unit.Differentiate(f, slopes, a)
		for j := range units {
			var at, move [2]complex128
			for p := range unit.Projections {
				at[p], move[p] = f.Sample(z, p*units+j, 4), h*f.At(noise(random, 2), 0)
			}
			var got complex128
			for s, slope := range unit.Slopes(f) {
				change := move[slope.Projection]
				if slope.Conjugate {
					change = cmplx.Conj(change)
				}
				got += f.Sample(slopes, s*units+j, 4) * change
			}
			g := oracles[unit.Kind]
			if want := (g(at[0]+move[0], at[1]+move[1]) - g(at[0]-move[0], at[1]-move[1])) / 2; cmplx.Abs(got-want) > 1e-9*h {
				t.Errorf("unit %d changes by %v, want %v", j, got, want)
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
