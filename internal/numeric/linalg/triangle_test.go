package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/support/seeded"
)

func gaussianMat(random *rand.Rand, rows, cols int) simd.Mat {
	m := simd.Dense(rows, cols, make([]float64, rows*cols))
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	return m
}

func asGonum(m simd.Mat) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	for i := range m.Rows {
		d.SetRow(i, m.Row(i))
	}
	return d
}

func factorOf(planes simd.Mat) simd.Mat {
	r := simd.NewMat(planes.Rows, planes.Rows)
	Absorb(r, planes.Clone(), new(simd.Mat))
	return r
}

func TestJoinedFactorsHaveTheGramMatrixOfAllTheRows(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		width := rapid.SampledFrom([]int{1, 2, 5, 23, 24, 25, 40, 200}).Draw(t, "width")
		first, second := rapid.IntRange(1, 60).Draw(t, "first"), rapid.IntRange(1, 60).Draw(t, "second")
		planes := gaussianMat(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), width, first+second)
		copy(planes.Row(width/2), planes.Row(0))

		r := factorOf(planes.ColRange(0, first))
		Join(r, factorOf(planes.ColRange(first, second)))
		var got, want mat.Dense
		got.Mul(asGonum(r).T(), asGonum(r))
		want.Mul(asGonum(planes), asGonum(planes).T())
		if !mat.EqualApprox(&got, &want, 1e-12) {
			t.Fatal("RᵀR is not the Gram matrix")
		}
		for i := range width {
			if r.View(i, 0, 1, i).SumSquares() != 0 {
				t.Fatalf("row %d is not zero below the diagonal", i)
			}
		}
	})
}

func TestDroppingADuplicateColumnLeavesLeastSquaresOnTheOthers(t *testing.T) {
	const columns, copied = 30, 7
	planes := gaussianMat(rand.New(rand.NewPCG(1, 0)), columns+1, 80)
	copy(planes.Row(copied), planes.Row(2))
	r := factorOf(planes)
	DropColumn(r, copied)
	got := simd.NewMat(1, columns)
	simd.Transpose(got, r.View(0, columns, columns, 1))
	SolveRows(r, got)

	var others, want mat.Dense
	others.Stack(asGonum(planes.RowRange(0, copied)), asGonum(planes.RowRange(copied+1, columns-copied-1)))
	if err := want.Solve(others.T(), asGonum(planes.RowRange(columns, 1)).T()); err != nil {
		t.Fatal(err)
	}
	for j, weight := range got.Row(0) {
		expected := 0.0
		if j < copied {
			expected = want.At(j, 0)
		} else if j > copied {
			expected = want.At(j-1, 0)
		}
		if math.Abs(weight-expected) > 1e-12 {
			t.Errorf("weight %d is %g, want %g", j, weight, expected)
		}
	}
}

func TestQRSolvesLeastSquaresAndRefusesDependentColumns(t *testing.T) {
	const length, columns = 130, 101
	random := rand.New(rand.NewPCG(2, 0))
	a, y, qr := gaussianMat(random, columns, length), gaussianMat(random, 1, length), NewQR(length)
	reduced := a.Clone()
	for j := range columns {
		before := qr.Rank()
		taken := qr.Append(reduced.Row(j), 1e-8)
		if qr.Reduce(reduced, before, new(simd.Mat)); !taken || qr.Append(reduced.Row(j/2), 1e-8) {
			t.Fatalf("column %d was refused, or a repeated one taken", j)
		}
	}
	if qr.Restore(reduced, new(simd.Mat)); !mat.EqualApprox(asGonum(reduced), asGonum(a), 1e-12) {
		t.Error("Restore does not undo Reduce")
	}
	got := y.Clone()
	qr.Reduce(got, 0, new(simd.Mat))
	got = got.ColRange(0, columns)
	qr.Solve(got)
	var want mat.Dense
	if err := want.Solve(asGonum(a).T(), asGonum(y).T()); err != nil {
		t.Fatal(err)
	}
	if !mat.EqualApprox(asGonum(got).T(), &want, 1e-12) {
		t.Errorf("got %v, want %v", got.Data, want.RawMatrix().Data)
	}
}

func TestLargeCholeskyMatchesGonum(t *testing.T) {
	const size = 300
	var gram mat.SymDense
	gram.SymOuterK(1, asGonum(gaussianMat(rand.New(rand.NewPCG(3, 0)), size, 2*size)))
	var want mat.Cholesky
	a := simd.Dense(size, size, mat.DenseCopyOf(&gram).RawMatrix().Data)
	if !want.Factorize(&gram) || !LargeCholesky(parallel.NewPool(3), a) {
		t.Fatal("the matrix was not positive definite")
	}
	if !mat.EqualApprox(mat.NewTriDense(size, mat.Upper, a.Data), want.RawU(), 1e-11) {
		t.Error("the factors differ")
	}
}
