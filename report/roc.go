package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/newel-ml/newel/internal/support/chart"
)

// roc plots the second of two classes on each kind of row. Of more, it plots each against the rest, on the fairest rows.
func (r *report) roc() plot {
	whole := []float64{0, 1}
	panel := chart.Panel{X: chart.Axis{Label: "false positive rate", Include: whole}, Y: chart.Axis{Label: "true positive rate", Include: whole}}
	note := fmt.Sprintf("Finding “%s”, at every threshold.", r.class(1))
	if classes := len(r.Classes()); classes == 2 {
		for _, s := range r.judged() {
			curve := r.rocCurve(s, 1)
			curve.Name, curve.Colour = s.role+" rows", s.colour
			panel.Series = append(panel.Series, curve)
		}
	} else {
		note = fmt.Sprintf("Each class against the rest, on %s rows.", r.fairest().role)
		for _, class := range r.traces(r.targets[0]) {
			curve := r.rocCurve(r.fairest(), class.at)
			curve.Name, curve.Colour = class.name, class.colour
			panel.Series = append(panel.Series, curve)
		}
		if len(panel.Series) < classes {
			note += fmt.Sprintf(" These are the first %d classes.", len(panel.Series))
		}
	}
	panel.Series = append(panel.Series, guide(1, 1))
	return draw("ROC curve", note+" The diagonal is chance.", halfWidth, halfHeight, panel)
}

// rocCurve has no points unless the sample has rows of the class, and others.
func (r *report) rocCurve(s *survey, class int) (curve chart.Series) {
	var scores, weights []float64
	var members []bool
	for _, e := range s.sample {
		scores, weights, members = append(scores, e.predicted[class]), append(weights, e.weight), append(members, int(e.actual[0]) == class)
	}
	if !slices.Contains(members, true) || !slices.Contains(members, false) {
		return curve
	}
	if r.isConstant() { // the folds' constants differ, and against their own rows
		clear(scores)
	}
	curve.Bold = true
	stat.SortWeightedLabeled(scores, members, weights)
	found, alarms, _ := stat.ROC(nil, scores, members, weights)
	// Points nearer than this to the last one cannot be seen.
	const step = 0.004
	for i := range found {
		last := len(curve.X) - 1
		if last < 0 || i == len(found)-1 || alarms[i]-curve.X[last]+found[i]-curve.Y[last] >= step {
			curve.X, curve.Y = append(curve.X, alarms[i]), append(curve.Y, found[i])
		}
	}
	return curve
}
