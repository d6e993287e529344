package minimax

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// level takes a least-squares net towards the least worst error. That is infinite if the net overflows.
//
// This is Lawson's iteration (1961): each row's weight is multiplied by its error, so the weight gathers on the worst rows.
func (c climber) level(n net) (best encode.Net, worst float64) {
	rows := c.rows.Select(c.tellingRows(n))
	t, solver := c.newTask(rows, n.Degree), c.solvers.Take()
	defer c.solvers.Return(solver)
	shares, factors := slices.Repeat([]float64{1}, rows.Len()), make([]float64, rows.Len())
	current, least := varpro.Net{Layer: n.Layer, Squares: n.MeanSquare * float64(rows.Len())}, math.Inf(1)
	for range tuning.levelSteps {
		copy(factors, shares)
		simd.Sqrt(factors)
		simd.Times(factors, factors, t.rows.Weights)
		current.Decay = t.decay(current.Squares)
		if !solver.Load(c.ctx, t.weighted(factors), current) {
			break
		}
		solver.Step(nil)
		current = solver.Net()
		model := t.model(current)
		misses := c.rowMisses(model.Residuals(rows), rows.Y)
		if most := slices.Max(misses); most < least {
			best, least = model, most
		}
		simd.Times(shares, shares, misses)
		mean := metric.Mean(shares)
		if !network.Finite(mean, 1/mean) {
			break
		}
		simd.Scale(shares, 1/mean, shares)
	}
	if best.Blocks == nil {
		return best, math.Inf(1)
	}
	return best, slices.Max(c.rowMisses(best.Residuals(c.rows), c.rows.Y))
}

// tellingRows returns all the rows or, if they are many, an even sample and those that a net fitted to that misses most.
func (c climber) tellingRows(n net) []int {
	all := network.Span(0, c.rows.Len())
	even := validate.Thin(all, tuning.levelRows)
	if len(even) == len(all) {
		return all
	}
	t, solver := c.newTask(c.rows.Select(even), n.Degree), c.solvers.Take()
	defer c.solvers.Return(solver)
	if !solver.Load(c.ctx, t.data, varpro.Net{Layer: n.Layer, Decay: t.decay(n.MeanSquare * float64(len(even)))}) {
		return even
	}
	order := validate.OrderOf(c.rowMisses(t.model(solver.Net()).Residuals(c.rows), c.rows.Y))
	return slices.Concat(even, order[len(order)-tuning.levelRows/8:])
}
