package newel

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/fit"
	"github.com/newel-ml/newel/internal/method/instant"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/support/deepcopy"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// A State is what an instant fit knows, in a size that does not depend on the
// number of rows. It has a basis (the columns, their scaling, the hidden layer,
// the ridge and the size) and the sums that least squares needs of its rows.
// It is immutable, and safe for concurrent use.
//
// States come from [Options.KeepState], [NewBasis] and [LoadState].
type State struct {
	// frame is a model without stairs, whose domains take in all the rows.
	frame *spec.Model
	kept  instant.State
}

// NewBasis reads the data once, and chooses a basis as method instant would
// on an even sample of it. The state has no rows.
func NewBasis(ctx context.Context, data Data, options Options) (_ *State, err error) {
	defer parallel.Recover(&err)
	options.KeepState, options.Basis, options.Time = true, nil, 0
	if err := options.check(); err != nil {
		return nil, err
	}
	job, err := fit.PrepareBasis(ctx, intake.Data(data), options.forJob())
	if err != nil {
		return nil, err
	}
	result, err := runJob(ctx, job, time.Now())
	if err != nil {
		return nil, err
	}
	return result.State.Basis(), nil
}

// Rows returns the number of rows that the state has summed.
func (s *State) Rows() int { return s.kept.Sums.Rows }

// Fingerprints returns a hash of each batch of rows in the state: the data of one [Fit] or [State.Add].
func (s *State) Fingerprints() []uint64 { return slices.Clone(s.kept.Fingerprints) }

// Units returns the size of the hidden layer, which is that of the largest stair.
func (s *State) Units() int { return s.kept.Basis.Layer.Units() }

// Basis returns the state without its rows.
func (s *State) Basis() *State { return s.with(instant.State{Basis: s.kept.Basis}) }

// with returns a state of the same columns, with a frame of its own.
func (s *State) with(kept instant.State) *State {
	frame := *s.frame
	frame.Rows, frame.Inputs, frame.Targets = kept.Sums.Rows, deepcopy.Of(frame.Inputs), deepcopy.Of(frame.Targets)
	return &State{frame: &frame, kept: kept}
}

// Fit solves for the model of the state's rows. Of the options it heeds Units,
// MaxUnits, MaxParams, Ridge, Validation and Threads. The result's State remembers Units and Ridge.
//
// Without those it keeps the basis's ridge and size until the rows have doubled. It may
// then change the ridge and take a larger stair, by generalised cross-validation.
func (s *State) Fit(ctx context.Context, options Options) (_ *Result, err error) {
	defer parallel.Recover(&err)
	options.KeepState = true
	if err := options.check(); err != nil {
		return nil, err
	}
	job, err := fit.PrepareState(ctx, s.with(s.kept).frame, s.kept, options.forJob(), nil)
	if err != nil {
		return nil, err
	}
	return runJob(ctx, job, time.Now())
}

// prepareOnBasis sums the data on the options' basis.
func prepareOnBasis(ctx context.Context, data Data, options Options) (*fit.Job, error) {
	if err := options.Basis.checkRoles(data, &options); err != nil {
		return nil, err
	}
	state, notes, err := options.Basis.Basis().Add(ctx, data, UpdateOptions{Threads: options.Threads})
	if err != nil {
		return nil, err
	}
	return fit.PrepareState(ctx, state.frame, state.kept, options.forJob(), notes)
}

// checkRoles refuses options that name other columns than the state's.
func (s *State) checkRoles(data Data, o *Options) error {
	schema := s.frame.Schema
	if o.Classify && s.frame.Classes() == nil {
		return search.Refuse("the basis is not a classifier's")
	}
	if o.Targets == nil && o.Inputs == nil && o.Ignore == nil {
		return nil
	}
	examples, err := intake.Data(data).Assign(o.roles())
	if err != nil {
		return err
	}
	lacks := func(role string, fields, known []dataset.Field) error {
		for _, field := range fields {
			if !slices.ContainsFunc(known, func(k dataset.Field) bool { return k.Name == field.Name }) {
				return search.Refuse("%q is not %s of the basis, which fixes the columns; leave out the options that name them",
					field.Name, role)
			}
		}
		return nil
	}
	asked := examples.Schema()
	if o.Targets != nil {
		err = lacks("a target", asked.Targets, schema.Targets)
	}
	if o.Inputs != nil {
		err = cmp.Or(err, lacks("an input", asked.Inputs, schema.Inputs))
	}
	for _, field := range schema.Inputs {
		if slices.Contains(o.Ignore, field.Name) {
			err = cmp.Or(err, search.Refuse("%q is an input of the basis, and cannot be ignored", field.Name))
		}
	}
	return err
}
