package newel

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/spec"
)

// ErrBasis is wrapped by the error from merging states that do not share a basis.
var ErrBasis = errors.New("the states do not share a basis")

// Merge returns the state of the rows of both. Up to rounding, neither the order
// of merges nor how the rows were shared out changes the model.
func (s *State) Merge(other *State, options UpdateOptions) (_ *State, err error) {
	defer parallel.Recover(&err)
	if err := s.matchBasis(other); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBasis, err)
	}
	kept, err := s.kept.Merge(other.kept, options.AllowRepeats)
	if err != nil {
		return nil, err
	}
	merged := s.with(kept)
	others := slices.Concat(other.frame.Inputs, other.frame.Targets)
	for i, d := range slices.Concat(merged.frame.Inputs, merged.frame.Targets) {
		for part := range d.Low {
			d.Low[part], d.High[part] = min(d.Low[part], others[i].Low[part]), max(d.High[part], others[i].High[part])
		}
	}
	return merged, nil
}

func (s *State) matchBasis(other *State) error {
	a, b := s.frame, other.frame
	sameField := func(x, y dataset.Field) bool { return x.Name == y.Name && x.Kind == y.Kind }
	sameLevels := func(x, y spec.Domain) bool { return slices.Equal(x.Levels, y.Levels) }
	switch {
	case !slices.EqualFunc(a.Schema.Inputs, b.Schema.Inputs, sameField) || !slices.EqualFunc(a.Schema.Targets, b.Schema.Targets, sameField):
		return errors.New("their columns differ")
	case !slices.EqualFunc(a.Inputs, b.Inputs, sameLevels) || !slices.EqualFunc(a.Targets, b.Targets, sameLevels):
		return errors.New("their categories differ")
	case !reflect.DeepEqual(a.Features, b.Features) || !slices.Equal(a.Outputs, b.Outputs):
		return errors.New("their scalings differ, and so their hidden layers do")
	}
	return s.kept.Basis.Match(&other.kept.Basis)
}
