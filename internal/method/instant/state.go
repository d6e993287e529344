package instant

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/spec"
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
	// Calibration is a classifier's, from the rows that the fit held out, for scores that no ridge has shrunk.
	Calibration *spec.Calibration `json:"calibration,omitempty"`
}

// Check reports why a basis from a file does not suit rows of the given shape.
func (b *Basis) Check(f network.Field, features, outputs int) error {
	l := b.Layer
	misshapen := func(direction []float64) bool { return len(direction) != f.Len(features) }
	switch {
	case l.Field != f || l.Features != features || l.Outputs != outputs:
		return errors.New("its hidden layer does not match its columns")
	case b.Ridge < 0 || b.Chosen < int(constant) || b.Chosen > l.Units() || b.Repeats < 1 || b.ChosenOn < 0:
		return errors.New("its ridge, size or counts are out of range")
	case b.Calibration != nil && !b.Calibration.Suits(outputs):
		return errors.New("its calibration does not match its classes")
	case b.Recipe.Scale <= 0 || b.Recipe.Directions != nil && len(b.Recipe.Directions) == 0 || slices.ContainsFunc(b.Recipe.Directions, misshapen):
		return errors.New("its recipe for units does not match its columns")
	}
	return l.check()
}

// Match reports why sums on the two bases cannot be merged.
func (b *Basis) Match(other *Basis) error {
	switch {
	case !reflect.DeepEqual(b.Layer, other.Layer):
		return errors.New("their hidden layers differ")
	case b.Ridge != other.Ridge:
		return fmt.Errorf("their ridges differ, %v and %v", b.Ridge, other.Ridge)
	case b.Chosen != other.Chosen:
		return fmt.Errorf("they use %d and %d of their units", size(b.Chosen).units(), size(other.Chosen).units())
	}
	return nil
}

// A State is a basis and the factored sums of some rows, or of none. Its methods leave it as it is.
type State struct {
	Basis        Basis
	Sums         Sums
	Fingerprints Fingerprints
}

// Add returns the state with more rows. Unless repeats are allowed, it refuses a batch that it has.
func (s State) Add(ctx context.Context, pool *parallel.Pool, blocks Blocks, allowRepeats bool) (State, error) {
	refused, fingerprint := s.Fingerprints, uint64(0)
	if allowRepeats {
		refused = nil
	}
	more, err := s.Basis.Layer.evaluator(newStore()).sum(ctx, pool, refused.take(blocks, &fingerprint), true)
	if err != nil {
		return State{}, err
	}
	return s.join(more, fingerprint)
}

func (s State) join(more Sums, fingerprints ...uint64) (State, error) {
	s.Sums, s.Fingerprints = s.Sums.join(more), s.Fingerprints.union(fingerprints...)
	if err := s.Sums.Check(); err != nil {
		return State{}, fmt.Errorf("the new rows do not fit in the state: %w; check their values, or fit afresh", err)
	}
	return s, nil
}

// Merge returns the state of both states' rows. Their bases must match. Unless repeats are allowed, it refuses a batch that both have.
func (s State) Merge(other State, allowRepeats bool) (State, error) {
	if !allowRepeats && slices.ContainsFunc(other.Fingerprints, s.Fingerprints.has) {
		return State{}, fmt.Errorf("%w: both states have one batch of them", ErrRepeat)
	}
	a, b := s.Basis, other.Basis
	s.Basis.RidgeAsked, s.Basis.SizeAsked = a.RidgeAsked || b.RidgeAsked, a.SizeAsked || b.SizeAsked
	s.Basis.ChosenOn, s.Basis.Repeats = max(a.ChosenOn, b.ChosenOn), max(a.Repeats, b.Repeats)
	return s.join(other.Sums, other.Fingerprints...)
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
	grown.Basis.Layer = s.Basis.Recipe.grow(p, old, old.Units()+count, network.Span(0, p.Rows.Len()))
	grown.Basis.Chosen, grown.Basis.SizeAsked = old.Units()+count, true
	grown, err := grown.Add(ctx, p.Pool, blocks, true)
	grown.Fingerprints = s.Fingerprints
	if err == nil && !sameRows(s, grown) {
		err = errors.New("adding units takes the state's own rows again, but the data has other values")
	}
	return grown, err
}

// sameRows reports whether the planes that a state shares with a grown one have the same products.
func sameRows(old, grown State) bool {
	a, b := old.Sums.gram(newStore()).Matrix, grown.Sums.gram(newStore()).Matrix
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
