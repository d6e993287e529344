package papers

import (
	"cmp"
	"context"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
)

// The paper's methods, in the order of its tables.
const (
	cBP = iota
	cBFGS
	cSSF11
	cSSF13
	cssfMethods
)

var cssfNames = [cssfMethods]string{"C-BP", "C-BFGS", "C-SSF 1.1", "C-SSF 1.3"}

// A cssfRun is what one method did on one data set.
type cssfRun struct {
	Stairs []cssfStair // from 1 unit up
	// Outputs is the real part of the best stair's output at each of the data set's probes.
	Outputs []float64 `json:",omitempty"`
}

type cssfStair struct {
	Units, Searches, Pruned int
	Seconds                 float64 // of CPU
	// Train and Test are mean squared errors, and Median is of the test error's modulus.
	Train, Test, Median float64
}

// best returns the stair that the paper calls best: the one with the lowest test error.
func (r cssfRun) best() cssfStair {
	return slices.MinFunc(r.Stairs, func(a, b cssfStair) int { return cmp.Compare(a.Test, b.Test) })
}

func (r cssfRun) seconds(stairs int) (total float64) {
	for _, s := range r.Stairs[:stairs] {
		total += s.Seconds
	}
	return total
}

// A cssfExperiment is one of the paper's two, and what the paper measured in it.
type cssfExperiment struct {
	sample Sample
	// units is the largest size for each method, and quickUnits the same in a quick run.
	units      int
	quickUnits [cssfMethods]int
	// probes are the inputs at which a figure shows the output.
	probes            []float64
	searches, seconds [cssfMethods][]int
}

func (e cssfExperiment) options(method int, o *Options) newel.Options {
	fit := [cssfMethods]newel.Options{
		{Method: newel.BP, Settings: map[string]string{"restarts": "10"}},
		{Method: newel.BFGS, Settings: map[string]string{}},
		{Method: newel.SSF, Settings: map[string]string{"version": "1.1"}},
		{Method: newel.SSF, Settings: map[string]string{"version": "1.3"}},
	}[method]
	fit.NoScale, fit.Seed, fit.Threads, fit.MaxUnits = true, o.Seed, o.Threads, &e.units
	if o.Quick {
		fit.MaxUnits, fit.Settings["max-steps"] = &e.quickUnits[method], "1000"
		if method == cBFGS {
			fit.Settings["restarts"] = "10"
		}
	}
	return fit
}

func (e cssfExperiment) runName(method int) string {
	return e.sample.Name + "-" + [cssfMethods]string{"bp", "bfgs", "ssf1.1", "ssf1.3"}[method]
}

func (e cssfExperiment) runAll(ctx context.Context, o *Options) (runs cssfRuns, err error) {
	for method := range cssfMethods {
		runs[method], err = measured(o, e.runName(method), func() (cssfRun, error) {
			return e.run(ctx, e.options(method, o), o, cssfNames[method])
		})
		if err != nil {
			break
		}
	}
	return runs, err
}

func (e cssfExperiment) run(ctx context.Context, fit newel.Options, o *Options, name string) (run cssfRun, err error) {
	train, err := dataset.NewTable(e.sample.Name, e.sample.Train(o.Seed)...)
	if err != nil {
		return run, err
	}
	last := CPUTime()
	fit.Monitor.Stair = func(p newel.Progress) error {
		top, now := p.Stairs[len(p.Stairs)-1], CPUTime()
		seconds := (now - last).Seconds()
		run.Stairs = append(run.Stairs, cssfStair{Units: top.Units, Searches: top.Searches, Pruned: top.Pruned, Seconds: seconds, Train: top.TrainMSE})
		o.Logf("%s, %s, J = %d: training MSE %.3g in %.1f CPU s\n", e.sample.Name, name, top.Units, top.TrainMSE, seconds)
		last = now
		return nil
	}
	result, err := newel.Fit(ctx, newel.Data{Source: train}, fit)
	if err != nil {
		return run, err
	}
	return run, e.test(ctx, &run, result.Model, o.Seed)
}

// test fills in a run's test errors and outputs.
func (e cssfExperiment) test(ctx context.Context, run *cssfRun, model *newel.Model, seed uint64) error {
	test, err := dataset.NewTable(e.sample.Name, e.sample.Test(seed)...)
	if err != nil {
		return err
	}
	for i := range run.Stairs {
		stair := &run.Stairs[i]
		if model, err = model.WithUnits(stair.Units); err != nil {
			return err
		}
		scores, err := model.Evaluate(ctx, newel.Data{Source: test}, newel.EvaluateOptions{Threads: 1})
		if err != nil {
			return err
		}
		stair.Test, stair.Median = scores[0].MSE, scores[0].Targets[0].Median
	}
	if model, err = model.WithUnits(run.best().Units); err != nil {
		return err
	}
	y := make([]complex128, 1)
	for _, x := range e.probes {
		if err := model.PredictComplex(y, []complex128{complex(x, 0)}); err != nil {
			return err
		}
		run.Outputs = append(run.Outputs, real(y[0]))
	}
	return nil
}
