package newel

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/fit"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// A Result is a fitted model, and an account of the fit.
type Result struct {
	Model *Model
	// Stairs is Model.Stairs with the work that each took.
	Stairs []Stair
	// Notes says what the user should know about the fit, beyond the [Plan]'s notes.
	Notes []string
	// State is set if [Options.KeepState] was, unless the fit was stopped before it had summed all the rows.
	State *State
	// OutOfFold is set if the size was chosen on folds of a table's training rows.
	OutOfFold *OutOfFold
}

// OutOfFold is the training rows that the folds held out. Each has the prediction of a fit that did not see it, of the chosen size.
type OutOfFold struct {
	// Rows has each one's number among the rows that were read, from 0. A grid's row may be held out by several folds.
	Rows []int
	// Predictions has [Model.OutputWidth] values for each of Rows.
	Predictions []float64
	// Score is that of those predictions. Its AUC compares rows of different folds, unlike the stair's.
	Score Score
}

// Fit grows a staircase of networks on the data and chooses a stair.
//
// If ctx is cancelled after the data has been read, Fit returns the stairs
// finished so far together with ctx's error. A panic on any of its goroutines is an error too.
func Fit(ctx context.Context, data Data, options Options) (_ *Result, err error) {
	defer parallel.Recover(&err)
	began := time.Now()
	if err := options.check(); err != nil {
		return nil, err
	}
	if options.Signal != nil && (data.dropsRows() || options.Validation.dropsRows()) {
		return nil, errSignalGaps
	}
	if options.Signal != nil && data.Weights+options.Validation.Weights != "" {
		return nil, errSignalWeights
	}
	var job *fit.Job
	if options.Basis != nil {
		job, err = prepareOnBasis(ctx, data, options)
	} else {
		job, err = fit.Prepare(ctx, intake.Data(data), options.forJob())
	}
	if err != nil {
		return nil, err
	}
	return runJob(ctx, job, began)
}

// runJob returns a result and an error together if the job was cancelled.
func runJob(ctx context.Context, job *fit.Job, began time.Time) (*Result, error) {
	fitted, err := job.Run(ctx, began)
	if fitted == nil {
		return nil, err
	}
	result := &Result{Model: newModel(fitted.Model), Stairs: summariseFit(fitted.Stairs), Notes: fitted.Notes}
	if held := fitted.OutOfFold; held != nil {
		result.OutOfFold = newOutOfFold(result.Model, held)
	}
	if fitted.State != nil {
		result.State = &State{frame: fitted.Frame, kept: *fitted.State}
	}
	return result, err
}

func newOutOfFold(model *Model, held *fit.OutOfFold) *OutOfFold {
	pool, errors := parallel.NewPool(1), newTally(model)
	errors.add(pool, held.Predictions, held.Targets, held.Weights)
	o := &OutOfFold{Rows: held.Rows, Predictions: make([]float64, len(held.Rows)*model.OutputWidth()), Score: errors.score(pool, nil)}
	simd.Transpose(simd.Dense(len(o.Rows), model.OutputWidth(), o.Predictions), held.Predictions)
	return o
}

// forJob returns the options as package fit takes them.
func (o *Options) forJob() fit.Options {
	options := fit.Options{
		Problem: o.problem(), Method: string(o.Method), Roles: o.roles(), NoScale: o.NoScale, Log: o.Log, Passive: o.Passive,
		Validation: intake.Data(o.Validation), Time: o.Time, Resume: o.Resume, Signal: o.Signal.forJob(),
	}
	if start := o.Monitor.Start; start != nil {
		options.OnStart = func(frame *spec.Model, notes []string) {
			start(Plan{Rows: frame.Rows, Schema: frame.Schema, Method: Method(frame.Method), Notes: notes})
		}
	}
	if report := o.Monitor.Stair; report != nil {
		options.OnStair = func(stairs []fit.Summary, finished bool, checkpoint func(io.Writer) error) error {
			return report(Progress{Stairs: summariseFit(stairs), Finished: finished, Checkpoint: checkpoint})
		}
	}
	return options
}

func (o *Options) roles() dataset.Roles {
	return dataset.Roles{Targets: o.Targets, Inputs: o.Inputs, Ignore: o.Ignore, Group: o.Group, Order: o.Order, Classify: o.Classify}
}

// problem returns a problem with no data yet.
func (o *Options) problem() search.Problem {
	p := search.Problem{
		Unit: network.Kind(o.Unit), MaxUnits: o.limit(), Exactly: o.Units != nil, MaxParams: o.MaxParams,
		Ensemble: o.Ensemble, Ridge: o.Ridge, Settings: o.Settings, Seed: o.Seed, KeepState: o.KeepState, MaxError: o.MaxError,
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
