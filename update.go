package newel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/instant"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// ErrRepeat is wrapped by the error from adding or merging a batch of rows that a state has already.
var ErrRepeat = instant.ErrRepeat

// UpdateOptions steer [State.Add], [State.AddUnits] and [State.Merge].
type UpdateOptions struct {
	// Threads is the most that work at once, or 0 for one per CPU. It never changes the state.
	Threads int
	// Seed is for drawing new units.
	Seed uint64
	// AllowRepeats counts a batch of rows again, where the error would be [ErrRepeat].
	AllowRepeats bool
}

func (u UpdateOptions) pool() (*parallel.Pool, error) {
	if err := (&Options{Threads: u.Threads}).check(); err != nil {
		return nil, err
	}
	return parallel.NewPool(u.Threads), nil
}

// Add reads the data once, and returns the state with its rows added. The
// notes say what was left out. It finds the columns as a model does.
func (s *State) Add(ctx context.Context, data Data, options UpdateOptions) (added *State, notes []string, err error) {
	defer parallel.Recover(&err)
	pool, err := options.pool()
	if err != nil {
		return nil, nil, err
	}
	examples, err := s.match(data)
	if err != nil {
		return nil, nil, err
	}
	added, coder := s.with(s.kept), encode.NewCoder(s.frame)
	fills := encode.FillWatch{NotMissing: data.NotMissing}
	var unseen encode.UnseenCount
	added.kept, err = s.kept.Add(ctx, pool, func(yield func(network.Rows, error) bool) {
		var rows network.Rows
		for raw, err := range coder.ScanRaw(ctx, examples) {
			if err == nil {
				fills.Add(raw.Batch)
				unseen.Add(coder.Inputs, raw.Inputs)
				widen(added.frame.Inputs, coder.Inputs, raw.Inputs)
				widen(added.frame.Targets, coder.Targets, raw.Targets)
				rows = coder.WeightedRows(rows, raw)
			}
			if !yield(rows, err) {
				return
			}
		}
	}, options.AllowRepeats)
	if err := cmp.Or(fills.Err(), err); err != nil {
		return nil, nil, err
	}
	added.frame.Rows = added.Rows()
	return added, slices.Concat(examples.Notes(), unseen.Notes(coder.Inputs), added.unreadInputs()), nil
}

// match finds the state's columns in the data. If its first rows had weights, so must these.
func (s *State) match(data Data) (*intake.Examples, error) {
	if name := s.frame.Schema.Weights; name != "" && data.Weights == "" && data.Source != nil {
		data.Weights = name
		if !intake.Data(data).HasWeights() {
			return nil, fmt.Errorf("%s has no column %q, which weighed the state's rows; add it, or name another with --weights",
				intake.Data(data).Name(), name)
		}
	}
	return data.match(s.frame, true)
}

// widen stretches domains to take in raw planes.
func widen(domains []spec.Domain, side *encode.Side, raw simd.Mat) {
	for i, d := range domains {
		for part := range d.Low {
			plane := side.Planes(raw, i).Row(part)
			if d.Gaps {
				plane = append(encode.Present(plane), d.Low[part])
			}
			d.Low[part], d.High[part] = min(d.Low[part], slices.Min(plane)), max(d.High[part], slices.Max(plane))
		}
	}
}

// unreadInputs has a note for each input that varies, but did not when the basis was chosen.
func (s *State) unreadInputs() (notes []string) {
	read := make([]bool, len(s.frame.Inputs))
	for _, feature := range s.frame.Features {
		read[feature.Column] = read[feature.Column] || feature.Part != spec.Missing
	}
	for i, d := range s.frame.Inputs {
		if !read[i] && !slices.Equal(d.Low, d.High) {
			notes = append(notes, fmt.Sprintf("input %q did not vary in the first fit, so the model still does not depend on it; "+
				"fit afresh to use it", s.frame.Schema.Inputs[i].Name))
		}
	}
	return notes
}

// AddUnits returns the state with count more units, and all its units in use.
// It reads the data twice, and refuses any but the state's own rows, in any order.
func (s *State) AddUnits(ctx context.Context, data Data, count int, options UpdateOptions) (_ *State, err error) {
	defer parallel.Recover(&err)
	pool, err := options.pool()
	if err != nil {
		return nil, err
	}
	if count < 1 {
		return nil, search.Refuse("the number of units to add must be 1 or more, not %d", count)
	}
	examples, err := s.match(data)
	if err != nil {
		return nil, err
	}
	coder := encode.NewCoder(s.frame)
	p := search.Problem{Seed: options.Seed, Pool: pool}
	p.Rows, p.Total, err = coder.Sample(ctx, examples)
	if err != nil {
		return nil, err
	}
	kept, err := s.kept.AddUnits(ctx, &p, coder.Scan(ctx, examples), count)
	if err != nil {
		return nil, err
	}
	return s.with(kept), nil
}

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
	sameField := func(x, y dataset.Field) bool { return x.Name == y.Name && x.Kind == y.Kind && x.Time == y.Time }
	sameLevels := func(x, y spec.Domain) bool { return slices.Equal(x.Levels, y.Levels) }
	switch {
	case !slices.EqualFunc(a.Schema.Inputs, b.Schema.Inputs, sameField),
		!slices.EqualFunc(a.Schema.Targets, b.Schema.Targets, sameField):
		return errors.New("their columns differ")
	case !slices.EqualFunc(a.Inputs, b.Inputs, sameLevels) || !slices.EqualFunc(a.Targets, b.Targets, sameLevels):
		return errors.New("their categories differ")
	case !reflect.DeepEqual(a.Imputation, b.Imputation):
		return errors.New("they fill gaps differently")
	case !reflect.DeepEqual(a.Features, b.Features) || !slices.Equal(a.Outputs, b.Outputs) || a.MeanWeight != b.MeanWeight:
		return errors.New("their scalings differ, and so their hidden layers do")
	}
	return s.kept.Basis.Match(&other.kept.Basis)
}
