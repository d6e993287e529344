package varpro

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/validate"
)

// The Gauss-Newton matrix only shapes a step, and the gradient alone decides where a descent ends.
// So among many rows, a sample of them gives the matrix.

// sketchRows returns how many rows are enough for the matrix, or 0 if that would save little.
func (s *Solver) sketchRows() int {
	const fewest, perColumn = 2048, 8
	count := max(fewest, perColumn*s.data.columns(s.net, s.hidden.Units))
	if s.needsEveryRow || 2*count > s.data.Rows() {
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

// thinned returns the least-squares problem of a sample of the rows, each weighed to stand for those left out.
func (d *Data) thinned(count int) *Data {
	rows := validate.Thin(network.Span(0, d.Rows()), count)
	sample := *d
	sample.x, sample.fixed, sample.y = network.Gather(d.x, rows), network.Gather(d.fixed, rows), network.Gather(d.y, rows)
	sample.weights, sample.truth = network.Pick(d.weights, rows), nil
	factor := math.Sqrt(float64(d.Rows()) / float64(count))
	return new(Data).reweigh(&sample, slices.Repeat([]float64{factor}, count))
}
