package newel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/instant"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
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
	j := newJob(options, instantMethod)
	notes, err := j.read(ctx, data)
	if err != nil {
		return nil, err
	}
	j.problem.Scan = scanMemory(j.problem.Rows)
	if err := j.start(notes); err != nil {
		return nil, err
	}
	result, err := j.run(ctx, time.Now())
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
	frame.Rows, frame.Inputs, frame.Targets = kept.Sums.Rows, cloneDomains(frame.Inputs), cloneDomains(frame.Targets)
	return &State{frame: &frame, kept: kept}
}

func cloneDomains(domains []spec.Domain) []spec.Domain {
	clones := slices.Clone(domains)
	for i, d := range domains {
		clones[i].Low, clones[i].High = slices.Clone(d.Low), slices.Clone(d.High)
	}
	return clones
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
	j, err := s.prepare(ctx, options, nil)
	if err != nil {
		return nil, err
	}
	return j.run(ctx, time.Now())
}

func (s *State) prepare(ctx context.Context, options Options, notes []string) (*job, error) {
	if s.Rows() == 0 {
		return nil, errors.New("the state is only a basis, with no rows to make a model of; add some")
	}
	solve := instantMethod
	solve.start = func(p search.Problem) (search.Search, error) { return instant.Solve(p, s.kept) }
	options.Resume = nil // there is just one step
	j := newJob(options, solve)
	j.frame, j.coder = s.with(s.kept).frame, encode.NewCoder(s.frame)
	j.problem.Rows, j.problem.Total = network.Rows{Field: j.coder.Field}, s.Rows()
	if err := j.readValidation(ctx); err != nil {
		return nil, err
	}
	return j, j.start(notes)
}

// prepareOnBasis sums the data on the options' basis.
func prepareOnBasis(ctx context.Context, data Data, options Options) (*job, error) {
	if err := options.Basis.checkRoles(data, &options); err != nil {
		return nil, err
	}
	state, notes, err := options.Basis.Basis().Add(ctx, data, UpdateOptions{Threads: options.Threads})
	if err != nil {
		return nil, err
	}
	return state.prepare(ctx, options, notes)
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
	examples, err := o.assign(data)
	if err != nil {
		return err
	}
	lacks := func(role string, fields, known []dataset.Field) error {
		for _, field := range fields {
			if !slices.ContainsFunc(known, func(k dataset.Field) bool { return k.Name == field.Name }) {
				return search.Refuse("%q is not %s of the basis, which fixes the columns; leave out the options that name them", field.Name, role)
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
