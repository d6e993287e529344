package linalg

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// symmetricKinds give the entry at i <= j, from a normal deviate x.
var symmetricKinds = map[string]func(i, j int, x float64) float64{
	"dense":    func(_, _ int, x float64) float64 { return x },
	"zero":     func(_, _ int, _ float64) float64 { return 0 },
	"rank one": func(i, j int, _ float64) float64 { return float64((i + 1) * (j + 1)) },
	"huge":     func(_, _ int, x float64) float64 { return 1e300 * x },
	"tiny":     func(_, _ int, x float64) float64 { return 1e-300 * x },
	"falling":  func(i, j int, x float64) float64 { return x * math.Pow(10, -2*float64(i+j)) },
	"rising":   func(i, j int, x float64) float64 { return x * math.Pow(10, float64(i+j)) },
	"empty rows": func(i, j int, x float64) float64 {
		return x * float64((i%3)*(j%3))
	},
	"close pairs": func(i, j int, _ float64) float64 { // Wilkinson's matrix, at size 21
		return []float64{math.Abs(float64(i - 10)), 1, 0}[min(j-i, 2)]
	},
}

func TestSymmetricEigenMatchesGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, entry := range symmetricKinds {
		for _, n := range []int{1, 2, 3, 5, 21, 70, 130} {
			a, oracle := simd.NewMat(n, n), mat.NewSymDense(n, nil)
			for i := range n {
				for j := i; j < n; j++ {
					a.Set(i, j, entry(i, j, random.NormFloat64()))
					oracle.SetSym(i, j, a.At(i, j))
				}
			}
			a.Mirror()
			pairs, err := SymmetricEigen(t.Context(), a)
			if err != nil {
				t.Fatalf("%s, size %d: %v", name, n, err)
			}
			checkEigenpairs(t, name, oracle, pairs)
		}
	}
}

func checkEigenpairs(t *testing.T, name string, a *mat.SymDense, pairs []Eigenpair) {
	t.Helper()
	var oracle mat.EigenSym
	if !oracle.Factorize(a, true) {
		t.Fatalf("%s: gonum failed", name)
	}
	want := oracle.Values(nil)
	n := len(want)
	rounding := 8 * float64(n) * 0x1p-52
	tolerance := rounding * floats.Norm(want, math.Inf(1))
	for i, p := range pairs {
		if !(math.Abs(p.Value-want[i]) <= tolerance) {
			t.Errorf("%s, size %d: eigenvalue %d is %g, want %g", name, n, i, p.Value, want[i])
		}
		var residual mat.VecDense
		v := mat.NewVecDense(n, p.Vector)
		residual.MulVec(a, v)
		residual.AddScaledVec(&residual, -p.Value, v)
		if r := mat.Norm(&residual, math.Inf(1)); !(r <= tolerance) {
			t.Errorf("%s, size %d: eigenvector %d leaves a residual of %g", name, n, i, r)
		}
		for j, q := range pairs[:i+1] {
			product := floats.Dot(p.Vector, q.Vector)
			if i == j {
				product--
			}
			if !(math.Abs(product) <= rounding) {
				t.Errorf("%s, size %d: eigenvectors %d and %d are %g from orthonormal", name, n, i, j, product)
			}
		}
	}
}

func TestSymmetricEigenFailsCleanly(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if _, err := SymmetricEigen(t.Context(), simd.Dense(2, 2, []float64{1, bad, bad, 1})); !errors.Is(err, errNoEigen) {
			t.Errorf("with an entry of %g the error is %v", bad, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := SymmetricEigen(ctx, simd.Dense(2, 2, []float64{1, 2, 2, 1})); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled the error is %v", err)
	}
}

func BenchmarkSymmetricEigen100(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	a := simd.NewMat(100, 100)
	for i := range a.Data {
		a.Data[i] = random.NormFloat64()
	}
	a.Mirror()
	for b.Loop() {
		if _, err := SymmetricEigen(b.Context(), a.Clone()); err != nil {
			b.Fatal(err)
		}
	}
}
