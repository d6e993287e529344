package formula

import (
	"math"
	"math/cmplx"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/seeded"
)

func number(z complex128) Complex { return Complex{Const(real(z)), Const(imag(z))} }

// evaluate relies on Lower working out whatever has no variable.
func evaluate(t rapid.TB, formula string, first, second complex128, k int) complex128 {
	a, b := number(first), number(second)
	value, err := Lower(formula, map[string]Complex{"x": a, "z": a, "y": b, "w": b, "k": number(complex(float64(k), 0))})
	if err != nil || value.Re.Op() != Number || value.Im.Op() != Number {
		t.Fatalf("%s did not become a number: %v", formula, err)
	}
	return complex(value.Re.Value(), value.Im.Value())
}

func drawComplex(t *rapid.T, f network.Field, name string) complex128 {
	part := rapid.Float64Range(-6, 6)
	return complex(part.Draw(t, name), float64(f-1)*part.Draw(t, name))
}

func near(got, want complex128, tolerance float64) bool {
	return cmplx.Abs(got-want) <= tolerance*cmplx.Abs(want)+1e-290
}

func TestLoweringAgreesWithComplexArithmetic(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		f := network.Field(rapid.IntRange(1, 2).Draw(t, "field"))
		z, w := drawComplex(t, f, "z"), drawComplex(t, f, "w")
		for formula, want := range map[string]complex128{
			"1 / (1 + exp(-z))": 1 / (1 + cmplx.Exp(-z)), "tanh(z)": cmplx.Tanh(z), "exp(z)": cmplx.Exp(z), "conj(z) * w": cmplx.Conj(z) * w,
			"z / sqrt(1 + abs(w)*abs(w))": z / cmplx.Sqrt(1+w*cmplx.Conj(w)), "z - w": z - w, "w / (z + 7)": w / (z + 7), "-pow(z, k)": -z * z * z * z * z,
		} {
			// Random arguments can be as close to a pole as 1e-3.
			if got := evaluate(t, formula, z, w, 5); !near(got, want, 1e-11) {
				t.Errorf("%s = %v, want %v", formula, got, want)
			}
		}
	})
}

func TestKernelsAgreeWithTheirFormulas(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		f := network.Field(rapid.IntRange(1, 2).Draw(t, "field"))
		a, b, k := drawComplex(t, f, "a"), drawComplex(t, f, "b"), rapid.IntRange(0, network.MaxPower).Draw(t, "k")
		rows := network.NewRows(f, 2, 1, 1)
		f.SetSample(rows.X, 1, 0, a)
		f.SetSample(rows.X, 2, 0, b)
		kinds := []network.Kind{network.Constant, network.Linear, network.Conjugate, network.Envelope}
		for _, unit := range network.Units(f) {
			kinds = append(kinds, unit.Kind)
		}
		if f == network.Complex && cmplx.Abs(a) > 1e-100 {
			kinds = append(kinds, network.Pole)
		}
		for _, kind := range kinds {
			block := network.Block{Kind: kind, Reads: []int{1, 2}, Power: k, Out: make([]float64, f)}
			block.Out[0] = 1
			if unit := kind.Unit(); unit != nil { // projection p is feature p
				block.Weights = make([]float64, f.Len(2*unit.Projections))
				for p := range unit.Projections {
					f.Set(block.Weights, 3*p, 1)
				}
			}
			y := simd.NewMat(int(f), 1)
			network.Compile(f, 1, []network.Block{block}).Evaluate(y, rows.X, new(network.Scratch))
			if got, want := f.Sample(y, 0, 0), evaluate(t, kind.Formula(), a, b, k); cmplx.Abs(got-want) > 1e-11*cmplx.Abs(want)+1e-150 {
				t.Errorf("the %s kernel gives %v, and its formula %v", kind, got, want)
			}
		}
	})
}

func TestNothingOverflowsOrCancels(t *testing.T) {
	const sigmoid, d = "1 / (1 + exp(-z))", 0x1p-14
	for _, c := range []struct {
		formula string
		z, want complex128
	}{
		{sigmoid, -2000 + 1i, 0}, {sigmoid, 2000 + 1i, 1}, {sigmoid, -2000, 0}, {"tanh(z)", -2000 + 1i, -1},
		{sigmoid, -600 + 2i, cmplx.Exp(-600 + 2i)}, {sigmoid, -600, cmplx.Exp(-600)}, {"tanh(z)", 1e-20 + 1e-20i, 1e-20 + 1e-20i},
		// These are the Laurent series about a pole.
		{sigmoid, complex(d, math.Pi), 1/d + 0.5 + d/12}, {"tanh(z)", complex(d, math.Pi/2), 1/d + d/3},
	} {
		if got := evaluate(t, c.formula, c.z, 0, 0); !near(got, c.want, 1e-11) {
			t.Errorf("%s at %v is %v, want %v", c.formula, c.z, got, c.want)
		}
	}
}

func TestUnknownFormulasAreRefused(t *testing.T) {
	z := Complex{Var("a"), Var("b")}
	for _, formula := range []string{"", "q", "log(z)", "sqrt(z)", "pow(z, z)", "pow(z, 0.5)", "z % 2", "!z", `"z"`, "exp()", "1 / (1 + exp())"} {
		if _, err := Lower(formula, map[string]Complex{"z": z}); err == nil {
			t.Errorf("%q was lowered", formula)
		}
	}
}

func TestSpellingKeepsTheOrderAndSharesParts(t *testing.T) {
	syntax := Syntax{
		Number: func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }, Times: "*", Over: "/",
		Function: func(op Op) string { return string(op) },
	}
	a, b := Var("a"), Var("b")
	shared := apply(Exp, neg(add(a, b)))
	statements, codes := syntax.Spell(div(sub(a, sub(b, shared)), mul(shared, Const(-2))), a)
	want := []Statement{{"t1", "exp(-(a + b))"}, {"t2", "(a - (b - t1)) / (t1 * (-2))"}}
	if diff := cmp.Diff(want, statements) + cmp.Diff([]string{"t2", "a"}, codes); diff != "" {
		t.Error(diff)
	}
}
