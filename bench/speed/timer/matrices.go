package main

import (
	"log"
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

func randomMat(rows, cols int) simd.Mat {
	m := simd.NewMat(rows, cols)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range m.Data {
		m.Data[i] = random.Float64() - 0.5
	}
	return m
}

// matrixCall returns a call that computes a result of rows x cols, as peers/openblas.py does.
func matrixCall(kind string, rows, depth, cols int) func() {
	a := randomMat(rows, depth)
	c := simd.NewMat(rows, cols)
	switch kind {
	case "Mul":
		b := randomMat(depth, cols)
		return func() { simd.Mul(c, a, b) }
	case "MulAddT":
		b := randomMat(cols, depth)
		return func() { simd.MulAddT(c, a, b) }
	case "Gram":
		return func() { simd.GramAdd(c, a) }
	}
	for i := range rows {
		a.Set(i, i, float64(rows))
	}
	factorise := linalg.Cholesky
	if kind == "LargeCholesky" {
		pool := parallel.NewPool(1)
		factorise = func(c simd.Mat) bool { return linalg.LargeCholesky(pool, c) }
	}
	return func() {
		copy(c.Data, a.Data)
		ok := factorise(c)
		if !ok {
			log.Fatal("the matrix is not positive definite")
		}
	}
}
