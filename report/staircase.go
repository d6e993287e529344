package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/chart"
)

// Half of the page has room for a plot of this size, in points.
const halfWidth, halfHeight = 440, 270

// staircase shows the errors of every size, beside what the chosen one depends on.
func (r *report) staircase() section {
	size, about := r.sizeOf(r.stair), r.inputTable
	if r.Signal != nil {
		size, about = count(r.stair.Params, "parameter"), r.signalTable
	}
	reason := fmt.Sprintf("The ringed stair (%s) is in use because %s.", size, clip(r.Reason, 400))
	if r.stair.HeldOut != nil && r.HeldOutBy != "" {
		reason += fmt.Sprintf(" Held-out errors come from %s.", clip(r.HeldOutBy, 400))
	}
	return section{
		Title: "The model", Text: r.makeUp(), Columns: 2, Tables: []table{about()},
		Plots: []plot{draw("Staircase", reason, halfWidth, halfHeight, r.stairsPanel())},
	}
}

// makeUp says what blocks a table's model has, and which columns it reads by a logarithm or a root.
func (r *report) makeUp() string {
	if r.Signal != nil { // its table has them
		return ""
	}
	const mostNames = 12
	var text strings.Builder
	verb := "has"
	if r.stair.Units == 0 {
		verb = "is"
	}
	text.WriteString("It " + verb + " " + describe.BlockList(r.Model, count) + ".")
	for _, reading := range describe.Readings(r.Model) {
		var names []string
		for _, name := range reading.Names[:min(mostNames, len(reading.Names))] {
			names = append(names, clip(name, 40))
		}
		if rest := len(reading.Names) - mostNames; rest > 0 {
			names = append(names, "and "+grouped(rest)+" more")
		}
		text.WriteString(" " + reading.Phrase + ": " + strings.Join(names, ", ") + ".")
	}
	return text.String()
}

func (r *report) stairsPanel() chart.Panel {
	const mostStairs = 200
	stairs := r.model.Stairs()
	panel := chart.Panel{X: chart.Axis{Label: "parameters", Whole: true}, Y: chart.Axis{Label: "RMSE", Log: true}}
	panel.X.Log = stairs[len(stairs)-1].Params > 5*stairs[len(stairs)/2].Params && r.stair.Params > 0 // as on a ladder of doubling sizes
	height := math.Sqrt
	switch {
	case r.HasProbabilities():
		panel.Y.Label, height = "log loss", func(logLoss float64) float64 { return logLoss }
	case r.Classes() != nil:
		panel.Y.Label = "RMSE of the class scores"
	case r.Signal != nil:
		panel.Y, height = chart.Axis{Label: "NMSE, dB"}, r.nmse
	case r.isRelative():
		panel.Y.Label, height = "relative error, %", func(share float64) float64 { return 100 * share }
	}
	curves := []chart.Series{{Name: "training", Colour: chart.Blue}, {Name: "held-out", Colour: chart.Green}, {Name: "test", Colour: chart.Orange}}
	chosen := chart.Series{Colour: chart.Ink, Style: chart.Marks, Marker: chart.Ring}
	for i, stair := range stairs {
		// A signal's lowest stair predicts silence, and would squash the rest.
		if (i%(1+len(stairs)/mostStairs) > 0 || r.Signal != nil && stair.Units == 0) && stair.Units != r.Chosen {
			continue
		}
		for c, mse := range r.lossesOf(stair) {
			if math.IsNaN(mse) {
				continue
			}
			curves[c].X, curves[c].Y = append(curves[c].X, float64(stair.Params)), append(curves[c].Y, height(mse))
			if stair.Units == r.Chosen && (c < 2 || chosen.X == nil) { // on the curve that chose it
				chosen.X, chosen.Y = []float64{float64(stair.Params)}, []float64{height(mse)}
			}
		}
	}
	for _, curve := range curves {
		curve.Marker = chart.Disc
		if curve.X != nil {
			panel.Series = append(panel.Series, curve)
		}
	}
	panel.Y.Log = panel.Y.Log && chosen.Y != nil && chosen.Y[0] > 0
	panel.Series = append(panel.Series, chosen)
	return panel
}

// isRelative reports whether the size was chosen by the relative error alone.
func (r *report) isRelative() bool {
	return !slices.ContainsFunc(r.targets, func(c column) bool { return !c.isRelative })
}

// lossesOf returns a stair's MSE, relative error or log loss on the training, the held-out and the test rows. Any that is unknown is NaN.
func (r *report) lossesOf(stair newel.Stair) []float64 {
	if r.isRelative() {
		return []float64{math.NaN(), cmp.Or(stair.HeldOutRelative, math.NaN()), math.NaN()}
	}
	if !r.HasProbabilities() {
		return []float64{stair.TrainMSE, stair.HeldOutMSE, r.testMSE(stair.Units)}
	}
	logLoss := func(s *survey) float64 {
		for i := 0; s != nil && i < len(s.stairs); i++ {
			if s.stairs[i].Units == stair.Units {
				return s.stairs[i].LogLoss
			}
		}
		return math.NaN()
	}
	return []float64{cmp.Or(stair.TrainLogLoss, logLoss(r.train)), cmp.Or(stair.HeldOutLogLoss, math.NaN()), logLoss(r.test)}
}

// testMSE is NaN without test data, or if the stair overflows on it.
func (r *report) testMSE(units int) float64 {
	if r.test != nil {
		if i := slices.IndexFunc(r.test.stairs, func(s newel.Score) bool { return s.Units == units }); i >= 0 {
			if r.Signal != nil { // as it would be at the training record's power
				return r.Signal.Power * math.Pow(10, r.test.stairs[i].InsideNMSE/10)
			}
			return r.test.stairs[i].MSE
		}
	}
	return math.NaN()
}
