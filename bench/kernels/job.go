package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A job has a result of rows x cols.
type job struct {
	kind              string
	rows, depth, cols int
}

func (j job) name() string { return fmt.Sprintf("%s %d x %d x %d", j.kind, j.rows, j.depth, j.cols) }

func (j job) flops() float64 {
	volume := float64(j.rows) * float64(j.depth) * float64(j.cols)
	switch j.kind {
	case "Mul", "MulAddT":
		return 2 * volume
	case "Gram":
		return volume
	}
	return volume / 3
}

func randomMat(rows, cols int) simd.Mat {
	m, random := simd.NewMat(rows, cols), rand.New(rand.NewPCG(1, 2))
	for i := range m.Data {
		m.Data[i] = random.Float64() - 0.5
	}
	return m
}

// prepare returns a call that does the job.
func (j job) prepare() func() {
	a, c := randomMat(j.rows, j.depth), simd.NewMat(j.rows, j.cols)
	switch j.kind {
	case "Mul":
		b := randomMat(j.depth, j.cols)
		return func() { simd.Mul(c, a, b) }
	case "MulAddT":
		b := randomMat(j.cols, j.depth)
		return func() { simd.MulAddT(c, a, b) }
	case "Gram":
		return func() { simd.GramAdd(c, a) }
	}
	for i := range a.Rows {
		a.Set(i, i, float64(a.Rows))
	}
	factorise := linalg.Cholesky
	if j.kind == "LargeCholesky" {
		pool := parallel.NewPool(1)
		factorise = func(c simd.Mat) bool { return linalg.LargeCholesky(pool, c) }
	}
	return func() {
		copy(c.Data, a.Data)
		if !factorise(c) {
			log.Fatal("the matrix is not positive definite")
		}
	}
}

// bestSeconds times call in batches that are long enough for the clock, as peer.py does.
func bestSeconds(call func(), flops float64) float64 {
	const batchFlops, turn = 1e7, 10 * time.Millisecond
	calls, best := 1+int(batchFlops/flops), math.Inf(1)
	for began := time.Now(); time.Since(began) < turn; {
		batchBegan := time.Now()
		for range calls {
			call()
		}
		best = min(best, time.Since(batchBegan).Seconds()/float64(calls))
	}
	return best
}

// serve is Newel's side.
func serve() {
	fmt.Println("Newel", simd.Name())
	var next, prepared job
	var call func()
	for {
		if _, err := fmt.Scanln(&next.kind, &next.rows, &next.depth, &next.cols); err != nil {
			return
		}
		if next != prepared {
			prepared, call = next, next.prepare()
		}
		fmt.Println(bestSeconds(call, next.flops()))
	}
}
