package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/newel-ml/newel/internal/support/chart"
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
	text := fmt.Sprintf("Fitted by %s to %s", clip(r.Method, 20), count(r.Rows, "row"))
	if r.train != nil {
		text += " of " + r.train.name
	}
	if r.Schema.Weights != "" {
		text += ", weighted by " + clip(r.Schema.Weights, 40)
	}
	if r.test != nil {
		text += fmt.Sprintf(", and tested on %s of %s", count(r.test.Rows, "row"), r.test.name)
	}
	return text + "."
}

// errorRates is a target's RMSE on each kind of row, or a classifier's share of wrong labels. Those that are unknown are NaN.
type errorRates struct{ train, heldOut, test float64 }

func (r *report) errorRates(t int) errorRates {
	e := errorRates{math.NaN(), math.NaN(), math.NaN()}
	held := r.stair.HeldOut
	if r.Classes() == nil {
		e.train = math.Sqrt(r.stair.TrainMSE[t])
		if held != nil {
			e.heldOut = math.Sqrt(held.MSE[t])
		}
		if r.test != nil {
			e.test = r.test.Targets[t].RMSE
		}
		return e
	}
	if r.train != nil {
		e.train = 1 - r.train.Accuracy
	}
	if held != nil {
		e.heldOut = 1 - held.Accuracy
	}
	if r.test != nil {
		e.test = 1 - r.test.Accuracy
	}
	return e
}

// unseen returns the error on the test rows, or else on the held-out rows, and says which.
func (e errorRates) unseen() (float64, string) {
	if math.IsNaN(e.test) {
		return e.heldOut, "held-out"
	}
	return e.test, "test"
}

// explained returns the share of a target's variance that the model explains on the fairest rows that there are, and says which.
func (r *report) explained(t int) (share float64, rows string) {
	e, score := r.errorRates(t), r.fairest().Targets[t]
	if r.test != nil || math.IsNaN(e.heldOut) || score.R2 == 1 {
		return score.R2, r.fairest().role
	}
	return 1 - (1-score.R2)*e.heldOut*e.heldOut/score.MSE, "held-out"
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
	target := r.weakest()
	e := r.errorRates(target.index)
	measure, spell, of := "RMSE", figure, ""
	if r.Classes() != nil {
		measure, spell = "accuracy", func(wrong float64) string { return percent(1 - wrong) }
	} else if len(r.targets) > 1 {
		of = "of " + target.Name + ", the weakest target, "
	}
	for _, f := range []struct {
		rate float64
		keyFigure
	}{
		{e.test, keyFigure{Label: "Test", Note: "on rows that chose nothing", Colour: hex(chart.Orange)}},
		{e.heldOut, keyFigure{Label: "Held-out", Note: "expected on new rows", Colour: hex(chart.Green)}},
		{e.train, keyFigure{Label: "Training", Note: "on the rows fitted", Colour: hex(chart.Blue)}},
	} {
		if !math.IsNaN(f.rate) {
			figures = append(figures, keyFigure{f.Label + " " + measure, spell(f.rate), of + f.Note, f.Colour})
		}
	}
	figures = append(figures, r.furtherFigures(target, of)...)
	return append(figures, keyFigure{Label: "Parameters", Value: grouped(r.stair.Params), Note: "with " + r.units(r.Chosen)})
}

// furtherFigures has a classifier's log loss, or else a target's relative error, where that chose the size, and its interval.
func (r *report) furtherFigures(target column, of string) (figures []keyFigure) {
	held := r.stair.HeldOut
	switch {
	case r.HasProbabilities() && r.test != nil:
		return []keyFigure{logLossFigure("Test", r.test.LogLoss, r.test.AUC)}
	case held == nil:
		return nil
	case held.LogLoss > 0:
		return []keyFigure{logLossFigure("Held-out", held.LogLoss, held.AUC)}
	case held.Relative != nil && held.Relative[target.index] > 0: // one width would say little of so wide a range
		return []keyFigure{{Label: "Held-out relative error", Value: percent(held.Relative[target.index]), Note: of + "which chose the size"}}
	case r.radii == nil:
		return nil
	}
	note := "from the held-out errors"
	if held.Bands != nil {
		note = "for all rows; each has its own too"
	}
	return []keyFigure{{Label: "95% interval", Value: fmt.Sprintf("±%.3g", r.radii[target.index]), Note: of + note}}
}

func logLossFigure(rows string, logLoss float64, auc *float64) keyFigure {
	f := keyFigure{Label: rows + " log loss", Value: figure(logLoss)}
	if auc != nil {
		f.Note = fmt.Sprintf("with an AUC of %.3f", *auc)
	}
	return f
}

func (r *report) units(n int) string {
	if n == 0 {
		return "no units"
	}
	for _, basis := range r.Bases {
		if len(basis.Weights) > 0 && basis.Kind != r.Unit() {
			return count(n, "unit")
		}
	}
	return count(n, r.Unit()+" unit")
}
