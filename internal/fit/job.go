// Package fit runs any method: it reads the data, climbs the stairs with progress, time limits and checkpoints, and assembles a model.
package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/instant"
	"github.com/newel-ml/newel/internal/method/minimax"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/study"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// Options are a fit's checked options. Package newel documents them.
type Options struct {
	// Problem has no data yet.
	search.Problem
	Method  string
	Roles   dataset.Roles
	NoScale bool
	Passive bool
	Log     []string
	// Signal is nil for a table.
	Signal     *study.Options
	Validation intake.Data
	Time       time.Duration
	Resume     io.Reader
	// OnStart, unless nil, is given the model without its stairs. OnStair, unless nil, is called after each step up.
	OnStart func(frame *spec.Model, notes []string)
	OnStair func(stairs []Summary, finished bool, checkpoint func(io.Writer) error) error
}

// A Job is one fit, ready to run.
type Job struct {
	options Options
	method  method
	// frame is the model without its stairs.
	frame *spec.Model
	coder *encode.Coder
	// inputs is the raw planes of the problem's rows, and validationInputs of its validation rows.
	inputs, validationInputs simd.Mat
	problem                  search.Problem
	// sample is the problem's rows as they were read. It is nil for a signal and for a state.
	sample *encode.Sample
	// signal is nil for a table.
	signal *study.Study

	search   search.Search
	finished bool
	// times has the time spent on each size.
	times map[int]time.Duration
	// validated remembers the validation error of each size.
	validated map[int]*validate.HeldOut
}

func newJob(options Options, method method) *Job {
	return &Job{
		options: options, method: method, problem: options.Problem,
		times: map[int]time.Duration{}, validated: map[int]*validate.HeldOut{},
	}
}

// Prepare reads the data once, and sets up a search on it.
func Prepare(ctx context.Context, data intake.Data, options Options) (*Job, error) {
	method, err := findMethod(options.Method)
	if err != nil {
		return nil, err
	}
	j := newJob(options, method)
	read := j.read
	if options.Signal != nil {
		read = j.readSignal
		if method.name == auto || method.name == raceMethod.name {
			j.method = signalMethod
		}
	}
	notes, err := read(ctx, data)
	if err != nil {
		return nil, err
	}
	return j, j.start(notes)
}

// PrepareBasis reads the data once, and sets up method instant on an even sample of it.
func PrepareBasis(ctx context.Context, data intake.Data, options Options) (*Job, error) {
	j := newJob(options, instantMethod)
	notes, err := j.read(ctx, data)
	if err != nil {
		return nil, err
	}
	j.problem.Scan = scanMemory(j.problem.Rows)
	return j, j.start(notes)
}

// PrepareState sets up the solution of a state's sums. The job takes over the frame.
func PrepareState(ctx context.Context, frame *spec.Model, state instant.State, options Options, notes []string) (*Job, error) {
	if state.Sums.Rows == 0 {
		return nil, errors.New("the state is only a basis, with no rows to make a model of; add some")
	}
	solve := instantMethod
	solve.start = func(p search.Problem) (search.Search, error) { return instant.Solve(p, state) }
	options.Resume = nil // there is just one step
	j := newJob(options, solve)
	j.frame, j.coder = frame, encode.NewCoder(frame)
	j.problem.Rows, j.problem.Total = network.Rows{Field: j.coder.Field}, state.Sums.Rows
	if err := j.readValidation(ctx); err != nil {
		return nil, err
	}
	return j, j.start(notes)
}

// start sets up the search, once the job has its frame and its problem.
func (j *Job) start(notes []string) (err error) {
	j.reserveImputation()
	if j.method.plain {
		if err := settlePlain(j.method.name, &j.problem); err != nil {
			return err
		}
	}
	if unit := j.problem.Unit.Unit(); unit != nil && unit.RealOnly && j.frame.Complex {
		return search.Refuse("%s units are for real targets; exp units oscillate in a complex model", unit.Kind)
	}
	j.frame.Method = j.method.name
	j.problem.MeanWeight = cmp.Or(j.frame.MeanWeight, 1)
	if ridge := j.problem.Ridge; ridge != nil {
		j.problem.Ridge = new(*ridge / j.problem.MeanWeight)
	}
	j.problem.InTargetUnits = func(errors []float64) float64 { return metric.Mean(j.coder.TargetErrors(errors)) }
	if j.hasMaxError() {
		j.method.start = minimax.Before(j.method.start)
	}
	j.search, err = j.method.start(j.problem)
	if err != nil {
		return err
	}
	if err := j.checkAffordable(j.search.Stairs()[0]); err != nil {
		return err
	}
	if j.options.Resume != nil {
		if err := j.resume(j.options.Resume); err != nil {
			return err
		}
	}
	if j.options.OnStart != nil {
		j.options.OnStart(j.frame, notes)
	}
	return nil
}

func (j *Job) checkAffordable(stair search.Stair) error {
	if limit, params := j.options.MaxParams, j.params(stair, search.Verdict{Links: j.verdict().Links}); limit > 0 && params > limit {
		return search.Refuse("a model of %d units has %d parameters, but at most %d are allowed", stair.Units, params, limit)
	}
	return nil
}

// Run climbs for as long after began as the options allow, and makes a model.
func (j *Job) Run(ctx context.Context, began time.Time) (*Result, error) {
	limited := ctx
	if limit := j.options.Time; limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, began.Add(limit))
		defer cancel()
	}
	err := j.climb(limited)
	stopped := err != nil && errors.Is(err, limited.Err())
	if err != nil && !stopped {
		return nil, err
	}
	result, failure := j.result(stopped)
	switch {
	case failure != nil:
		return nil, failure
	case stopped && ctx.Err() != nil:
		return result, ctx.Err()
	case !meetsMaxError(result.Model.Spec):
		return nil, j.explainMiss(result.Model.Spec, stopped)
	case stopped:
		top := result.Stairs[len(result.Stairs)-1]
		result.Notes = append(result.Notes, fmt.Sprintf("time ran out after the stair of %d units", top.Units))
	}
	return result, nil
}

// climb steps the search until it ends.
func (j *Job) climb(ctx context.Context) error {
	for !j.finished {
		if err := ctx.Err(); err != nil {
			return err
		}
		began := time.Now()
		more, err := j.search.Step(ctx)
		if err != nil {
			return err
		}
		stairs := j.stairs()
		size := stairs[len(stairs)-1].Units
		if mixed, ok := j.search.(search.Mixed); ok {
			size = mixed.Latest()
		}
		j.times[size] += time.Since(began)
		j.finished = !more || j.farEnough()
		if report := j.options.OnStair; report != nil {
			if err := report(j.summarise(stairs), j.finished, j.checkpoint); err != nil {
				return err
			}
		}
	}
	return nil
}

// farEnough ends a search that has no rule of its own, and no size to reach,
// once a few stairs in a row have failed to be chosen.
func (j *Job) farEnough() bool {
	const patience = 3
	if _, ok := j.search.(search.Judge); ok || j.options.MaxUnits >= 0 {
		return false
	}
	stairs := j.search.Stairs()
	return stairs[len(stairs)-1].Units >= j.verdict().Units+patience
}
