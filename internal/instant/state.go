package instant

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/search"
)

// A Basis is all that a fit chose. With it, the model of any rows follows from their sums.
type Basis struct {
	Layer  Layer   `json:"layer"`
	Recipe Recipe  `json:"recipe"`
	Ridge  float64 `json:"ridge"`
	// Chosen is the number of units in use, or -1 for the constant alone.
	Chosen int `json:"chosen"`
	// RidgeAsked and SizeAsked say which of the two the user gave.
	RidgeAsked bool `json:"ridge_asked"`
	SizeAsked  bool `json:"size_asked"`
	// ChosenOn is how many rows they were chosen on, and Repeats how many of those made a specimen.
	ChosenOn int     `json:"chosen_on"`
	Repeats  float64 `json:"repeats"`
}

// Check reports why a basis from a file does not suit rows of the given shape.
func (b *Basis) Check(f network.Field, features, outputs int) error {
	l := b.Layer
	misshapen := func(direction []float64) bool { return len(direction) != f.Len(features) }
	switch {
	case l.Field != f || l.Features != features || l.Outputs != outputs:
		return errors.New("its hidden layer does not match its columns")
	case b.Ridge < 0 || b.Chosen < int(constant) || b.Chosen > l.Units() || b.Repeats < 1:
		return errors.New("its ridge, size or repeats are out of range")
	case b.Recipe.Scale <= 0 || b.Recipe.Directions != nil && len(b.Recipe.Directions) == 0 || slices.ContainsFunc(b.Recipe.Directions, misshapen):
		return errors.New("its recipe for units does not match its columns")
	}
	return l.check()
}

// A State is a basis and the factored sums of some rows, or of none. Its methods leave it as it is.
type State struct {
	Basis Basis
	Sums  Sums
}

// Add returns the state with more rows.
func (s State) Add(ctx context.Context, pool *parallel.Pool, blocks Blocks) (State, error) {
	more, err := s.Basis.Layer.evaluator().sum(ctx, pool, blocks, true)
	if err != nil {
		return State{}, err
	}
	if !network.Finite(more.Matrix.SumSquares()) {
		return State{}, errors.New("the new rows lie so far from the first ones that the units overflow; check their values, or fit afresh")
	}
	s.Sums = s.Sums.join(more)
	return s, nil
}

// Merge returns the state of both states' rows.
func (s State) Merge(other State) (State, error) {
	a, b := s.Basis, other.Basis
	switch {
	case !reflect.DeepEqual(a.Layer, b.Layer):
		return State{}, errors.New("their hidden layers differ")
	case a.Ridge != b.Ridge:
		return State{}, fmt.Errorf("their ridges differ, %v and %v", a.Ridge, b.Ridge)
	case a.Chosen != b.Chosen:
		return State{}, fmt.Errorf("they use %d and %d of their units", rung(a.Chosen).units(), rung(b.Chosen).units())
	}
	s.Basis.RidgeAsked, s.Basis.SizeAsked = a.RidgeAsked || b.RidgeAsked, a.SizeAsked || b.SizeAsked
	s.Basis.ChosenOn, s.Basis.Repeats = max(a.ChosenOn, b.ChosenOn), max(a.Repeats, b.Repeats)
	s.Sums = s.Sums.join(other.Sums)
	return s, nil
}

// AddUnits returns the state with more units, all in use. The blocks must be
// the state's rows, in any order, and the problem's rows a sample of them.
func (s State) AddUnits(ctx context.Context, p *search.Problem, blocks Blocks, count int) (State, error) {
	old := s.Basis.Layer
	if err := old.checkRoom(old.Units() + min(count, maxWidth)); err != nil {
		return State{}, err
	}
	if p.Total != s.Sums.Rows {
		return State{}, fmt.Errorf("adding units takes all the state's %d rows again, but the data has %d", s.Sums.Rows, p.Total)
	}
	grown := State{Basis: s.Basis}
	grown.Basis.Layer = s.Basis.Recipe.grow(p, old, old.Units()+count, p.Rows)
	grown.Basis.Chosen, grown.Basis.SizeAsked = old.Units()+count, true
	grown, err := grown.Add(ctx, p.Pool, blocks)
	if err == nil && !sameRows(s, grown) {
		err = errors.New("adding units takes the state's own rows again, but the data has other values")
	}
	return grown, err
}

// sameRows reports whether the planes that a state shares with a grown one have the same products.
func sameRows(old, grown State) bool {
	a, b := old.Sums.gram().Matrix, grown.Sums.gram().Matrix
	shared := old.Basis.Layer.planes(old.Basis.Layer.Units())
	places := slices.Concat(network.Span(0, shared), network.Span(shared+b.Rows-a.Rows, a.Rows-shared))
	for i, row := range places {
		for j, column := range places {
			if math.Abs(a.At(i, j)-b.At(row, column)) > 1e-10*math.Sqrt(a.At(i, i))*math.Sqrt(a.At(j, j)) {
				return false
			}
		}
	}
	return true
}
