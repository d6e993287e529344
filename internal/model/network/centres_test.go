package network

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/internal/model/formula"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// valueOf relies on Lower working out whatever has no variable.
func valueOf(t *testing.T, text string, z float64) float64 {
	t.Helper()
	value, err := formula.Lower(text, map[string]formula.Complex{"z": formula.Real(formula.Const(z))})
	if err != nil || value.Re.Op() != formula.Number {
		t.Fatalf("%s did not become a number: %v", text, err)
	}
	return value.Re.Value()
}

func TestKernelsMatchTheirFormulas(t *testing.T) {
	for _, kernel := range Kernels() {
		for _, z := range []float64{0, 1e-300, 1e-9, 0.01, 0.7, 3, 40, 250} {
			value, slope := []float64{z}, []float64{z}
			kernel.Profile(value)
			kernel.Slope(slope)
			for text, got := range map[string]float64{kernel.Formula: value[0], kernel.SlopeFormula: slope[0]} {
				if want := valueOf(t, text, z); !(math.Abs(got/want-1) <= 1e-14) {
					t.Errorf("%s: %s at %g is %v, but its kernel gives %v", kernel.Kind, text, z, want, got)
				}
			}
			const h = 1e-6
			if z < 1000*h {
				continue
			}
			want := (valueOf(t, kernel.Formula, z+h) - valueOf(t, kernel.Formula, z-h)) / (2 * h)
			if !(math.Abs(slope[0]/want-1) <= 1e-7) {
				t.Errorf("%s: the slope at %g is %v, want %v", kernel.Kind, z, slope[0], want)
			}
		}
	}
}

// forEachKernel calls test with more than a batch of units of a kind, which read two sets of features and have two outputs.
func forEachKernel(t *testing.T, count int, test func(*testing.T, *Kernel, Rows, []Block)) {
	for _, f := range []Field{Real, Complex} {
		for _, kernel := range Kernels() {
			random := rand.New(rand.NewPCG(1, 2))
			var blocks []Block
			for j := range batchUnits + 9 {
				reads := []int{1, 2, 4}
				if j%20 == 0 {
					reads = []int{4, 3}
				}
				basis := Basis{Kind: kernel.Kind, Reads: reads, Weights: noise(random, len(reads))}
				blocks = append(blocks, Block{basis, noise(random, f.Len(2))})
			}
			rows := randomRows(random, f, 4, 2, count)
			t.Run(fmt.Sprintf("%s/%d", kernel.Kind, f), func(t *testing.T) { test(t, kernel, rows, blocks) })
		}
	}
}

func TestKernelUnitsMatchPlainArithmeticRowByRow(t *testing.T) {
	forEachKernel(t, sumRows+1, func(t *testing.T, kernel *Kernel, rows Rows, blocks []Block) {
		f, residuals := rows.Field, rows.Residuals(blocks)
		power := map[bool]float64{false: 1, true: 2}[kernel.Squared]
		for row := 0; row < rows.Len(); row += 16 {
			want := []complex128{-f.Sample(rows.Y, 0, row), -f.Sample(rows.Y, 1, row)}
			for _, b := range blocks {
				z := 0.0
				for i, column := range b.Reads {
					z += math.Pow(math.Abs(real(f.Sample(rows.X, column, row))-b.Weights[i]), power)
				}
				for k := range want {
					want[k] += f.At(b.Out, k) * complex(valueOf(t, kernel.Formula, z), 0)
				}
			}
			alone := rows.Slice(row, 1).Residuals(blocks)
			for k := range want {
				if got := f.Sample(residuals, k, row); !(cmplx.Abs(got-want[k]) <= 1e-13) || got != f.Sample(alone, k, 0) {
					t.Fatalf("row %d, output %d: got %v, alone %v, want %v", row, k, got, f.Sample(alone, k, 0), want[k])
				}
			}
		}
	})
}

func TestKernelUnitsGradientsMatchFiniteDifferences(t *testing.T) {
	const h = 1e-6
	forEachKernel(t, 5, func(t *testing.T, _ *Kernel, rows Rows, blocks []Block) {
		f, x := rows.Field, rows.X
		for i, column := range blocks[0].Reads { // the first row is at a centre
			x.Set(f.Len(column), 0, blocks[0].Weights[i])
		}
		sum, scratch := Compile(f, 2, slices.Clone(blocks)), new(Scratch)
		dy := simd.NewMat(f.Len(2)*x.Rows, x.Cols)
		sum.Differentiate(dy, x, scratch)
		for plane := range x.Rows {
			moved := func(by float64) simd.Mat {
				x, y := x.Clone(), simd.NewMat(f.Len(2), x.Cols)
				simd.Affine(x.Row(plane), x.Row(plane), by, 1, 0)
				sum.Evaluate(y, x, scratch)
				return y
			}
			change := moved(h)
			change.AddScaled(-1, moved(-h))
			for output := range change.Rows {
				for row, got := range dy.Row(output*x.Rows + plane) {
					if want := change.At(output, row) / (2 * h); !(math.Abs(got-want) <= 1e-8) {
						t.Errorf("row %d: output %d by plane %d is %v, want %v", row, output, plane, got, want)
					}
				}
			}
		}
	})
}
