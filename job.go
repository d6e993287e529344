package newel

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// A job is one call of Fit.
type job struct {
	options Options
	method  method
	// frame is the model without its stairs.
	frame *spec.Model
	coder *encode.Coder
	// inputs is the raw planes of the problem's rows.
	inputs  simd.Mat
	problem search.Problem
	// signal is nil for a table.
	signal *signalJob

	search   search.Search
	finished bool
	// times has the time spent on each size.
	times map[int]time.Duration
	// validated remembers the validation error of each size.
	validated map[int]*search.HeldOut
}

func newJob(options Options, method method) *job {
	return &job{options: options, method: method, problem: options.problem(), times: map[int]time.Duration{}, validated: map[int]*search.HeldOut{}}
}

// prepare reads the data once, and sets up a search on it.
func prepare(ctx context.Context, data Data, options Options) (*job, error) {
	if options.Basis != nil {
		return prepareOnBasis(ctx, data, options)
	}
	method, err := findMethod(options.Method)
	if err != nil {
		return nil, err
	}
	j := newJob(options, method)
	read := j.read
	if options.Signal != nil {
		if read = j.readSignal; method.name == Auto || method.name == Race {
			j.method = signalMethod
		}
	}
	notes, err := read(ctx, data)
	if err != nil {
		return nil, err
	}
	if j.method.name == Auto {
		var why string
		j.method, why = pickMethod(&j.problem)
		notes = append(notes, fmt.Sprintf("the method is %s, because %s", j.method.name, why))
	}
	return j, j.start(notes)
}

// start sets up the search, once the job has its frame and its problem.
func (j *job) start(notes []string) (err error) {
	if j.method.plain {
		if err := settlePlain(j.method.name, &j.problem); err != nil {
			return err
		}
	}
	j.frame.Method = string(j.method.name)
	if j.search, err = j.method.start(j.problem); err != nil {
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
	if start := j.options.Monitor.Start; start != nil {
		start(Plan{Rows: j.frame.Rows, Schema: j.frame.Schema, Method: j.method.name, Notes: notes})
	}
	return nil
}

// problem returns a problem with no data yet.
func (o *Options) problem() search.Problem {
	p := search.Problem{
		Unit: network.Kind(o.Unit), MaxUnits: o.limit(), Exactly: o.Units != nil, MaxParams: o.MaxParams,
		Ensemble: o.Ensemble, Ridge: o.Ridge, Settings: o.Settings, Seed: o.Seed, KeepState: o.KeepState,
		Pool: parallel.NewPool(o.Threads), Progress: func(int, int) {},
	}
	var alone sync.Mutex
	if work := o.Monitor.Work; work != nil {
		p.Progress = func(done, total int) {
			alone.Lock()
			defer alone.Unlock()
			work(done, total)
		}
	}
	if trace := o.Monitor.Search; trace != nil {
		p.Trace = func(attempt search.Attempt) { trace(Attempt(attempt)) }
	}
	return p
}

// assign gives the data's columns the roles that the options name.
func (o *Options) assign(data Data) (*intake.Examples, error) {
	if data.Source == nil {
		return nil, errNoSource
	}
	return intake.Assign(data.Source, data.Targets, dataset.Roles{
		Targets: o.Targets, Inputs: o.Inputs, Ignore: o.Ignore, Group: o.Group, Classify: o.Classify, DropMissing: data.DropMissing,
	})
}

// read surveys the data, fixes its scaling and gives it to the problem.
func (j *job) read(ctx context.Context, data Data) (notes []string, err error) {
	o := &j.options
	examples, err := o.assign(data)
	if err != nil {
		return nil, err
	}
	survey, err := encode.TakeSurvey(ctx, examples, data.NotMissing, !j.method.streams)
	if err != nil {
		return nil, err
	}
	if j.frame, notes, err = survey.Model(encode.Style{Unscaled: o.NoScale, RealForRealTargets: j.method.streams}); err != nil {
		return nil, err
	}
	j.coder, j.inputs = encode.NewCoder(j.frame), survey.Sample.Inputs()

	p := &j.problem
	p.Rows, p.Total = j.coder.Rows(network.Rows{}, j.inputs, survey.Sample.Targets()), survey.Rows
	p.Specimens = survey.Sample.Specimens().Loosen(len(j.frame.Features))
	p.Scan = func(ctx context.Context) iter.Seq2[network.Rows, error] { return j.coder.Scan(ctx, examples) }
	if p.Rows.Len() == p.Total {
		p.Scan = scanMemory(p.Rows)
	}
	return slices.Concat(examples.Notes(), notes, signalHint(j.frame.Schema, j.inputs, survey.Sample.Targets())), j.readValidation(ctx)
}

// readValidation gives the problem what it needs to score held-out rows: the classes, and any rows of the user's.
func (j *job) readValidation(ctx context.Context) error {
	p := &j.problem
	if j.frame.Classes() != nil {
		for _, output := range j.frame.Outputs {
			p.Classes = append(p.Classes, output.Center[0])
		}
	}
	if j.options.Validation.Source == nil {
		return nil
	}
	validation, err := j.options.Validation.match(j.frame, true)
	if err == nil {
		err = encode.CheckFills(ctx, validation, j.options.Validation.NotMissing)
	}
	if err == nil {
		p.Validation, err = j.coder.Load(ctx, validation)
	}
	return err
}

// scanMemory spares reading the data again when the sample is all of it.
func scanMemory(rows network.Rows) func(context.Context) iter.Seq2[network.Rows, error] {
	return func(ctx context.Context) iter.Seq2[network.Rows, error] {
		return func(yield func(network.Rows, error) bool) {
			for from := 0; from < rows.Len(); from += dataset.BlockRows {
				if err := ctx.Err(); !yield(rows.Slice(from, dataset.BlockRows), err) || err != nil {
					return
				}
			}
		}
	}
}

func (j *job) checkAffordable(stair search.Stair) error {
	if limit, params := j.options.MaxParams, j.params(stair, search.Verdict{Links: j.verdict().Links}); limit > 0 && params > limit {
		return search.Refuse("a model of %d units has %d parameters, but at most %d are allowed", stair.Units, params, limit)
	}
	return nil
}
