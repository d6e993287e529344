package varpro

import (
	"math"
	"sync"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// The Gauss-Newton matrix only shapes a step, and the gradient alone decides where a descent ends.
// So among many rows, a sample of them gives the matrix.

// sketchRows returns how many rows are enough for the matrix, or 0 if that would save little.
func (s *Solver) sketchRows() int {
	const fewest, perColumn = 2048, 8
	count := max(fewest, perColumn*s.data.columns(s.net, s.hidden.Units))
	if 2*count > s.data.Rows() {
		return 0
	}
	return count
}

// sketchGaussNewton is linearise on a sample of the rows. It reports false if it has done nothing.
func (s *Solver) sketchGaussNewton() bool {
	count := s.sketchRows()
	if count == 0 {
		return false
	}
	if s.sketch == nil {
		s.sketch = NewSolver(s.pool, 0)
	}
	if !s.sketch.Load(s.ctx, s.data.thinned(count), s.net) {
		return false
	}
	s.sketch.out.Copy(s.out)
	s.sketch.linearise()
	s.gaussNewton, s.sketch.gaussNewton = s.sketch.gaussNewton, s.gaussNewton
	return true
}

// thinned returns the least-squares problem of about so many of the rows, each weighed to stand for those left out.
func (d *Data) thinned(count int) *Data {
	var rows []int
	var factors []float64
	for row, share := range d.shares() {
		chance := min(1, share*float64(count))
		if float64(hashing.Mix(uint64(row))>>11) < chance*(1<<53) {
			rows, factors = append(rows, row), append(factors, 1/math.Sqrt(chance))
		}
	}
	sample := *d
	sample.x, sample.fixed, sample.y = network.Gather(d.x, rows), network.Gather(d.fixed, rows), network.Gather(d.y, rows)
	sample.weights, sample.truth = network.Pick(d.weights, rows), nil
	return new(Data).reweigh(&sample, factors)
}

// sharesOf gives each row a share of a sample. Half goes by the most that the row has of any input's sum of squares,
// since a sample that missed the rows of a rare input would show no curvature in its weights.
func sharesOf(x simd.Mat) func() []float64 {
	return sync.OnceValue(func() []float64 {
		shares := make([]float64, x.Cols)
		for p := range x.Rows {
			scale := 1 / (simd.Dot(x.Row(p), x.Row(p)) + 1e-300)
			for row, value := range x.Row(p) {
				shares[row] = max(shares[row], scale*value*value)
			}
		}
		simd.Affine(shares, shares, 0, 0.5/(metric.Sum(shares)+1e-300), 0.5/float64(x.Cols))
		return shares
	})
}
