package report

import (
	"slices"

	"github.com/newel-ml/newel/internal/support/chart"
)

// fullWidth is the page's, in points.
const fullWidth = 880

// hasOneInput reports whether a table's model is a function of one number or one category, and so can be drawn whole.
func (r *report) hasOneInput() bool { return r.Signal == nil && r.model.InputWidth() == 1 }

// refine adds the rows' own values to a sweep, so that it passes through a narrow peak among them.
func (r *report) refine(s *sweep) {
	low, high := s.x[0], s.x[len(s.x)-1]
	rows := r.surveys[0]
	for _, e := range slices.Concat(rows.worst, rows.sample[:min(len(rows.sample), len(s.x))]) {
		if x := e.inputs[0]; low < x && x < high {
			s.x = append(s.x, x)
		}
	}
	slices.Sort(s.x)
	s.x = slices.Compact(s.x)
}

// curveSection draws a model of one input over its data, and then its residuals along that input.
func (r *report) curveSection(target column, s *sweep) section {
	out := section{Title: target.Name + " against " + r.inputs[0].Name, Columns: 1}
	data := []*survey{r.surveys[0]}
	if r.test != nil && r.test != data[0] {
		data = append(data, r.test)
	}
	along := func(surveys []*survey, value func(example) float64) (series []chart.Series) {
		for _, rows := range surveys {
			series = append(series, rows.cloud(func(e example) (x, y float64) { return s.place(e), value(e) }))
		}
		return series
	}
	panel := chart.Panel{X: s.axis, Y: r.responseAxis(target)}
	for _, t := range r.traces(target) {
		if target.Levels == nil {
			panel.Series = append(panel.Series, along(data, func(e example) float64 { return e.actual[t.at] })...)
		} else if len(target.Levels) == 2 {
			panel.Series = append(panel.Series, along(data, func(e example) float64 { return e.actual[0] })...)
		}
		panel.Series = append(panel.Series, r.curve(s, t)...)
	}
	out.Plots = []plot{draw("", "The model over the training range. "+r.bandNote(), fullWidth, 300, panel)}
	if target.Levels == nil && target.width == 1 {
		residuals := chart.Panel{X: s.axis, Y: chart.Axis{Label: target.missLabel()}, Series: along(r.judged(), target.plottedMiss)}
		if !s.axis.Log {
			residuals.Series = append(residuals.Series, guide(1, 0))
		}
		out.Plots = append(out.Plots, draw("", "The residuals along the input.", fullWidth, 150, residuals))
	}
	return out.withSharedLegend()
}
