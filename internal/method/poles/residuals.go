package poles

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/validate"
)

// LeavesNoise reports whether the chosen stair explains the rows, and its error at one frequency says nothing of that at the next.
func (c *Climb) LeavesNoise() bool {
	chosen := &c.state.Stairs[c.state.Choice.Chosen]
	if chosen.Loss <= c.rule().Exact {
		return true
	}
	if !c.state.explains() {
		return false
	}
	errors := network.Gather(chosen.Residuals(c.Rows), validate.OrderOf(c.Rows.X.Row(network.Complex.Len(c.Response.Feature))))
	// An echo turns the error's phase from point to point, so the correlation is complex.
	agreement := 0.0
	for k := range c.Rows.Outputs() {
		re, im := errors.Row(2*k), errors.Row(2*k+1)
		agreement += math.Hypot(simd.Dot(re[1:], re)+simd.Dot(im[1:], im), simd.Dot(im[1:], re)-simd.Dot(re[1:], im))
	}
	return agreement < tuning.whiteDeviations*errors.SumSquares()/math.Sqrt(float64(errors.Cols))
}

// explains reports whether the chosen stair leaves little of a constant's held-out loss.
func (s *state) explains() bool {
	return s.Stairs[s.Choice.Chosen].HeldOutLoss() < tuning.explainedShare*s.Stairs[0].HeldOutLoss()
}

// seemsConjugated reports whether a poor fit would be far better with the other sign on the imaginary parts, as impedance files often have.
func (c *Climb) seemsConjugated(ctx context.Context, s *state) bool {
	const mostOrder, farBetter = 12, 0.1
	if s.explains() {
		return false
	}
	conjugate := *c.samples[0]
	conjugate.y = conjugate.y.Clone()
	conjugate.y.ColRange(len(conjugate.omega), len(conjugate.omega)).Scale(-1)
	solver := newSolver()
	solver.sample = &conjugate
	l := ladder{solver.polish(ctx, nil, 0)}
	for order := 2; order <= min(mostOrder, s.Order); order += 2 {
		l = solver.grow(ctx, l, order, c.limit, false)
	}
	own := s.Ladders[0]
	return l.top().Squares < farBetter*own[own.at(max(l.top().Poles.order(), s.Stairs[s.Choice.Chosen].Units))].Squares
}
