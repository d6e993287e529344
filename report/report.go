// Package report writes a page that shows whether a fit can be trusted.
// The page is one file with no scripts, and stays under 2 MB whatever the data.
package report

import (
	"context"
	"errors"
	"html/template"
	"io"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/chart"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// Options say which rows the page shows. At least one kind must have a Source.
type Options struct {
	// Train is the rows that the model was fitted to, and Test rows that it has not seen.
	Train, Test newel.Data
	// OutOfFold is the fit's, and goes with Train. Validation is the rows that chose the size in place of folds.
	// With either, the plots show held-out rows in place of the training rows.
	OutOfFold  *newel.OutOfFold
	Validation newel.Data
	// Threads is the most that work at once, or 0 for one per CPU.
	Threads int
}

// Write writes the page for the stair in use.
func Write(ctx context.Context, w io.Writer, model *newel.Model, options Options) (err error) {
	defer parallel.Recover(&err)
	r := newReport(model, parallel.NewPool(options.Threads))
	if err := r.survey(ctx, options); err != nil {
		return err
	}
	p, err := r.page(ctx)
	if err != nil {
		return err
	}
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// A report is what is known about a model and its data.
type report struct {
	model *newel.Model
	pool  *parallel.Pool
	*spec.Model
	stair           *spec.Stair
	inputs, targets []column
	// radii has each target's one interval for all rows, if the model has intervals. A table's rows are checked against their own.
	radii []float64
	// Any of these may be nil. Surveys has those that are not, in this order.
	train, heldOut, test *survey
	surveys              []*survey
}

func newReport(model *newel.Model, pool *parallel.Pool) *report {
	m := model.Spec()
	inputs, targets := describe.Transforms(m)
	r := &report{
		model: model, pool: pool, Model: m, stair: m.Stair(m.Chosen),
		inputs: layOut(m.Schema.Inputs, m.Inputs, inputs), targets: layOut(m.Schema.Targets, m.Targets, targets),
	}
	for _, output := range m.Outputs {
		target := &r.targets[output.Column]
		target.spread, target.isRelative = encode.Spread(output), target.isLogged && r.stair.HeldOut.IsRelative(target.index)
		if target.isRelative {
			target.spread = output.Scale
		}
	}
	r.radii, _ = model.Interval(level)
	if m.Signal != nil && m.Signal.Inverse != nil {
		r.inputs[0].Name, r.targets[0].Name = "wanted output", "drive"
	}
	return r
}

func (r *report) survey(ctx context.Context, options Options) (err error) {
	if options.Train.Source != nil {
		if err := r.surveyTraining(ctx, options); err != nil {
			return err
		}
	}
	if options.Validation.Source != nil {
		if r.heldOut, err = r.newSurvey(ctx, options.Validation, newel.EvaluateOptions{Threads: options.Threads}, nil); err != nil {
			return err
		}
	}
	if options.Test.Source != nil {
		if r.test, err = r.newSurvey(ctx, options.Test, newel.EvaluateOptions{AllStairs: true, Threads: options.Threads}, nil); err != nil {
			return err
		}
		// Passed off as unseen, the training rows would flatter the model.
		same, err := r.isTraining(ctx, r.test, options)
		if err != nil {
			return err
		}
		if same {
			r.train, r.test = r.test, nil
		}
	}
	if r.train != nil {
		r.train.role, r.train.colour = "training", chart.Blue
		r.surveys = append(r.surveys, r.train)
	}
	if r.heldOut != nil {
		r.heldOut.role, r.heldOut.colour = "held-out", chart.Green
		r.surveys = append(r.surveys, r.heldOut)
	}
	if r.test != nil {
		r.test.role, r.test.colour = "test", chart.Orange
		r.surveys = append(r.surveys, r.test)
	}
	if r.surveys == nil {
		return errors.New("a report needs training or test data")
	}
	return nil
}

// fairest returns the test rows, or else the held-out ones, or else the training rows.
func (r *report) fairest() *survey { return r.surveys[len(r.surveys)-1] }

// judged returns the rows whose predictions are plotted. Held-out rows take the place of the training rows.
func (r *report) judged() []*survey {
	if r.train != nil && r.heldOut != nil {
		return r.surveys[1:]
	}
	return r.surveys
}

func (r *report) family() string { return describe.FamilyOf(r.Model, r.stair) }

func (r *report) isConstant() bool { return r.family() == describe.Constant }
