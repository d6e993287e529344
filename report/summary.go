package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/chart"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/spec"
)

// A keyFigure is a number at the top of the page.
type keyFigure struct{ Label, Value, Note, Colour string }

func (r *report) title() string {
	name := func(columns []column, noun string) string {
		if len(columns) > 3 {
			return count(len(columns), noun)
		}
		var names []string
		for _, c := range columns {
			names = append(names, c.Name)
		}
		return strings.Join(names, ", ")
	}
	if s := r.Signal; s != nil && s.Inverse != nil {
		return "Predistorter"
	} else if s != nil {
		return "Signal model of " + name(r.targets, "output")
	}
	return name(r.targets, "target") + " from " + name(r.inputs, "input")
}

func (r *report) subtitle() string {
	text, noun := "Fitted", "row"
	if r.Signal != nil {
		noun = "sample"
	}
	if family := r.family(); family == describe.Linear || family == describe.Constant {
		text = "A " + family + " model, fitted"
	}
	text += fmt.Sprintf(" by %s to %s", clip(r.Method, 20), count(r.Rows, noun))
	if r.train != nil {
		text += " of " + r.train.name
	}
	if r.Schema.Weights != "" {
		text += ", weighted by " + clip(r.Schema.Weights, 40)
	}
	if r.test != nil {
		text += fmt.Sprintf(", and tested on %s of %s", count(max(r.test.Rows, r.test.length), noun), r.test.name)
	}
	return text + "."
}

// errorRates is a target's RMSE or relative error on each kind of row, or a classifier's share of wrong labels. Those that are unknown are NaN.
type errorRates struct{ train, heldOut, test float64 }

// measured applies a measure to each kind of row that there is.
func (r *report) measured(measure func(*survey) float64) errorRates {
	of := func(s *survey) float64 {
		if s == nil {
			return math.NaN()
		}
		return measure(s)
	}
	return errorRates{of(r.train), of(r.heldOut), of(r.test)}
}

// errorRates returns those by which a target is judged. Where the model states its own, they are those that fit printed.
func (r *report) errorRates(target column) errorRates {
	switch {
	case target.isRelative:
		return r.relativeErrors(target)
	case r.Classes() == nil:
		return r.rootMeanSquares(target)
	}
	e := r.measured(func(s *survey) float64 { return 1 - s.Accuracy })
	if held := r.stair.HeldOut; held != nil {
		e.heldOut = 1 - held.Accuracy
	}
	return e
}

func (r *report) rootMeanSquares(target column) errorRates {
	e := r.measured(func(s *survey) float64 { return s.Targets[target.index].RMSE })
	if r.Signal != nil && len(r.targets) == 1 { // records of unequal power compare by their NMSE
		e.test = math.Sqrt(r.testMSE(r.Chosen))
	}
	e.train = math.Sqrt(r.stair.TrainMSE[target.index])
	if held := r.stair.HeldOut; held != nil {
		e.heldOut = math.Sqrt(held.MSE[target.index])
	}
	return e
}

func (r *report) relativeErrors(target column) errorRates {
	e := r.measured(func(s *survey) float64 { return s.relativeError(target) })
	if target.isRelative {
		e.heldOut = r.stair.HeldOut.Relative[target.index]
	}
	return e
}

// fairestFirst lists the rates of the test, the held-out and the training rows.
func (e errorRates) fairestFirst() []float64 { return []float64{e.test, e.heldOut, e.train} }

// explained returns the share of a target's variance that the model explains on the fairest rows that there are, and says which.
func (r *report) explained(target column) (share float64, rows string) {
	s := r.fairest()
	rate, rows := s.rate(target), s.role
	if held := r.errorRates(target).heldOut; s == r.train && !math.IsNaN(held) {
		rate, rows = held, "held-out"
	}
	score := s.Targets[target.index]
	switch {
	case target.isRelative:
		return 1 - rate*rate/(target.spread*target.spread), rows
	case rows == s.role || score.R2 == 1 || score.MSE == 0:
		return score.R2, s.role
	}
	return 1 - (1-score.R2)*rate*rate/score.MSE, rows
}

// weakest returns the target of which the model explains least.
func (r *report) weakest() column {
	if r.Classes() != nil {
		return r.targets[0]
	}
	return r.weakestFirst()[0]
}

func (r *report) keyFigures() (figures []keyFigure) {
	if r.Signal != nil {
		return r.signalFigures()
	}
	target, of := r.weakest(), ""
	if len(r.targets) > 1 {
		of = "of " + target.Name + ", the weakest target, "
	}
	kinds := []keyFigure{
		{Label: "Test", Note: "on rows that chose nothing", Colour: hex(chart.Orange)},
		{Label: "Held-out", Note: "expected on new rows", Colour: hex(chart.Green)},
		{Label: "Training", Note: "on the rows fitted", Colour: hex(chart.Blue)},
	}
	for i, rate := range r.errorRates(target).fairestFirst() {
		if math.IsNaN(rate) {
			continue
		}
		f, measure := kinds[i], target.measure()
		f.Note = of + f.Note
		switch {
		case r.Classes() != nil:
			f.Value, measure = percent(1-rate), "accuracy"
		case target.isRelative:
			f.Value = target.spellError(rate)
			f.Note += "; RMSE " + figure(r.rootMeanSquares(target).fairestFirst()[i])
		default:
			f.Value = figure(rate)
			if relative := r.relativeErrors(target).fairestFirst()[i]; target.isLogged && !math.IsNaN(relative) {
				f.Note += "; relative error " + numeral.Percent(relative, 3)
			}
		}
		f.Label += " " + measure
		figures = append(figures, f)
	}
	figures = append(figures, r.furtherFigures(target, of)...)
	return append(figures, keyFigure{Label: "Parameters", Value: grouped(r.stair.Params), Note: "in " + r.sizeOf(r.stair)})
}

// furtherFigures has a classifier's log loss, or else a target's interval.
func (r *report) furtherFigures(target column, of string) []keyFigure {
	held := r.stair.HeldOut
	switch {
	case r.HasProbabilities() && r.test != nil:
		return []keyFigure{logLossFigure("Test", r.test.LogLoss, r.test.AUC)}
	case held == nil:
		return nil
	case held.LogLoss > 0:
		return []keyFigure{logLossFigure("Held-out", held.LogLoss, held.AUC)}
	case r.radii == nil || target.isRelative: // one width would say little of so wide a range
		return nil
	}
	note := "from the held-out errors"
	if held.Bands != nil {
		note = "overall; each row has its own"
	}
	return []keyFigure{{Label: "95% interval", Value: "±" + target.spellError(r.radii[target.index]), Note: of + note}}
}

func logLossFigure(rows string, logLoss float64, auc *float64) keyFigure {
	f := keyFigure{Label: rows + " log loss", Value: figure(logLoss)}
	if auc != nil {
		f.Note = fmt.Sprintf("with an AUC of %.3f", *auc)
	}
	return f
}

// sizeOf words a stair's size, as in "3 tanh units" or "a linear model".
func (r *report) sizeOf(stair *spec.Stair) string {
	family := describe.FamilyOf(r.Model, stair)
	switch {
	case stair.Units == 0:
		return "a " + family + " model"
	case strings.Contains(family, "+"):
		return count(stair.Units, "unit")
	}
	return count(stair.Units, family+" unit")
}
