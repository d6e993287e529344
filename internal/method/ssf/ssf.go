// Package ssf is singularity stairs following, as in Satoh and Nakano, "A Yet
// Faster Version of Complex-valued Multilayer Perceptron Learning Using Singular
// Regions and Search Pruning". Equations and algorithms are numbered as there.
//
// The best network of one size is also a saddle among the networks with one
// unit more. The method leaves such saddles along each direction of negative
// curvature, and carries on with BFGS. It draws no random numbers.
package ssf

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/method/plain"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

type climber struct {
	settings
	task  *plain.Task
	state state
}

type state struct {
	Stairs []search.Stair
	// Solutions are the top stair's networks that the next stair starts from, best first.
	Solutions [][]float64
}

// New returns C-SSF for complex data, and SSF for real data.
func New(p search.Problem) (search.Search, error) {
	s := new(climber)
	s.settings, _ = defaults(p.Settings["version"]) // Its parser refuses an unknown one.
	var err error
	if s.task, err = plain.NewTask(p, s.parsers()); err != nil {
		return nil, err
	}
	s.state = state{[]search.Stair{search.Ground(p.Rows)}, [][]float64{network.Mean(p.Rows.Y)}}
	return s, nil
}

func (s *climber) Stairs() []search.Stair { return s.state.Stairs }

func (s *climber) State() any { return &s.state }

func (s *climber) Step(ctx context.Context) (more bool, err error) {
	units := len(s.state.Stairs)
	if !s.task.Allows(units) {
		return false, nil
	}
	starts := s.starts(ctx, units)
	outcomes := (&sweep{climber: s, units: units}).run(ctx, starts)
	if err := ctx.Err(); err != nil {
		return true, err
	}
	stair, solutions := s.choose(units, outcomes)
	stair.Searches = len(starts)
	for i, o := range outcomes {
		s.task.Record(units, starts[i].String(), o)
		if o.Stop == pruned {
			stair.Pruned++
		}
	}
	s.state = state{append(slices.Clip(s.state.Stairs), stair), solutions}
	return s.task.Allows(units + 1), nil
}

// choose returns the new stair, and the solutions for the next to start from.
func (s *climber) choose(units int, outcomes []plain.Outcome) (search.Stair, [][]float64) {
	keep := 1
	if units < s.jR {
		keep = s.r
	}
	var solutions [][]float64
	for _, o := range plain.Best(outcomes, keep) {
		solutions = append(solutions, o.Theta)
	}
	below := s.state.Stairs[units-1]
	if len(solutions) > 0 {
		if stair := s.task.Stair(units, solutions[0]); metric.Sum(stair.Errors) <= metric.Sum(below.Errors) {
			return stair, solutions
		}
	}
	// No search got lower, so the stair below stands, with an idle unit.
	l := s.task.Layout(units)
	theta := alphaBeta(l, s.state.Solutions[0], 0)
	return search.Stair{Units: units, Blocks: l.Blocks(theta), Errors: below.Errors}, [][]float64{theta}
}
