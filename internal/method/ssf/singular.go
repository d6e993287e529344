package ssf

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A saddle is a point in a singular region: a network that computes what a
// solution with one unit fewer does, and where the gradient is likewise zero.
type saddle struct {
	name  string
	theta []float64
}

// alphaBeta adds a last unit that is constant and has no effect (Algorithm 3).
func alphaBeta(l network.Layout, below []float64, p float64) []float64 {
	theta := make([]float64, l.Len())
	copy(theta, below)
	l.Hidden(theta, l.Units-1)[0] = p
	return theta
}

// gamma adds a copy of unit m, which takes the share q of its output weights (Algorithm 4).
func gamma(l network.Layout, below []float64, m int, q float64) []float64 {
	theta, last := alphaBeta(l, below, 0), l.Units-1
	copy(l.Hidden(theta, last), l.Hidden(theta, m))
	simd.Scale(l.Out(theta, last), q, l.Out(theta, m))
	simd.Scale(l.Out(theta, m), 1-q, l.Out(theta, m))
	return theta
}

// saddles returns the points of Algorithm 1 above each of the given solutions.
func (s *settings) saddles(l network.Layout, solutions [][]float64) []saddle {
	var all []saddle
	for rank, below := range solutions {
		for _, p := range s.p {
			all = append(all, saddle{fmt.Sprintf("solution %d, alpha-beta p=%g", rank+1, p), alphaBeta(l, below, p)})
		}
		for m := range l.Units - 1 {
			for _, q := range s.q {
				all = append(all, saddle{fmt.Sprintf("solution %d, gamma unit %d q=%g", rank+1, m+1, q), gamma(l, below, m, q)})
			}
		}
	}
	return all
}

// A start is one way down from a saddle: along an eigenvector of the Hessian, or against it.
type start struct {
	saddle
	linalg.Eigenpair
	sign float64
}

func (s start) String() string {
	return fmt.Sprintf("%s, eigenvalue %.3g, sign %+g", s.name, s.Value, s.sign)
}

// starts returns the searches for a stair (Algorithm 2), the most negative curvature first.
func (s *climber) starts(ctx context.Context, units int) []start {
	saddles := s.saddles(s.task.Layout(units), s.state.Solutions)
	capped := func(starts []start) []start {
		if s.sMax == 0 || units <= s.jR {
			return starts
		}
		return starts[:min(len(starts), s.sMax)]
	}
	starts := slices.Concat(parallel.Map(s.task.Pool, len(saddles), func(i int) []start {
		return slices.Clone(capped(s.waysDown(ctx, units, saddles[i])))
	})...)
	slices.SortStableFunc(starts, func(a, b start) int { return cmp.Compare(a.Value, b.Value) })
	return capped(starts)
}

func (s *climber) waysDown(ctx context.Context, units int, from saddle) []start {
	if ctx.Err() != nil {
		return nil
	}
	pairs, err := linalg.SymmetricEigen(ctx, s.task.Objective(ctx, units).Hessian(from.theta))
	if err != nil {
		return nil // A Hessian that overflows spoils only this saddle.
	}
	var starts []start
	for _, pair := range pairs {
		if pair.Value < 0 {
			pair.Vector = slices.Clone(pair.Vector) // so that the others can be freed
			starts = append(starts, start{from, pair, 1}, start{from, pair, -1})
		}
	}
	return starts
}
