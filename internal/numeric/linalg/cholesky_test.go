package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

func TestCholeskySolvesLikeGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 8, 9, 50, 131} {
		columns := simd.NewMat(n+1, 2*n+3)
		for i := range columns.Data {
			columns.Data[i] = random.NormFloat64()
		}
		gram := simd.Dense(n+1, n+1, make([]float64, (n+1)*(n+1)))
		simd.MulAddT(gram, columns, columns)
		whole := mat.NewDense(n+1, n+1, gram.Data)
		var inverse mat.Dense
		if err := inverse.Inverse(whole.Slice(0, n, 0, n)); err != nil {
			t.Fatal(err)
		}
		b := mat.Col(nil, n, whole)[:n]
		var want mat.VecDense
		want.MulVec(&inverse, mat.NewVecDense(n, b))

		r := gram.RowRange(0, n)
		if !Cholesky(r) {
			t.Fatalf("size %d: not positive definite", n)
		}
		half := mat.Col(nil, n, whole)[:n]
		Solve(r, half)
		SolveCholesky(r, b)
		if !floats.EqualApprox(b, want.RawVector().Data, 1e-11) || !floats.EqualApprox(half, b, 1e-11) {
			t.Errorf("size %d: solutions %v and %v, want %v", n, b, half, want.RawVector().Data)
		}
		for i, got := range InverseDiagonal(r, new(simd.Mat)) {
			if math.Abs(got/inverse.At(i, i)-1) > 1e-11 {
				t.Errorf("size %d: inverse diagonal %d = %v, want %v", n, i, got, inverse.At(i, i))
			}
		}
	}
}

func TestCholeskyRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	for _, corner := range []float64{4, 3, math.NaN(), math.Inf(1)} {
		if Cholesky(simd.Dense(2, 2, []float64{1, 2, 2, corner})) {
			t.Errorf("[1 2; 2 %v] was factorised", corner)
		}
	}
}
