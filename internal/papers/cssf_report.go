package papers

import (
	"context"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/newel-ml/newel/internal/support/chart"
)

// cssfRuns is each method's run on one data set.
type cssfRuns = [cssfMethods]cssfRun

func reproduceCSSF(ctx context.Context, o *Options, r *report) error {
	first, second := teacherExperiment(), spiralsExperiment()
	onTeacher, err := first.runAll(ctx, o)
	if err != nil {
		return err
	}
	onSpirals, err := second.runAll(ctx, o)
	if err != nil {
		return err
	}
	r.paragraph("# Satoh and Nakano's C-SSF experiments, reproduced")
	r.paragraph("The data is drawn with seed %d. The paper's figures are in brackets; its times are MATLAB 2014a's, on other machines.\n"+
		"C-BP has 10 restarts at each size, where the paper has 100.", o.Seed)
	if o.Quick {
		r.paragraph("This is a quick run: searches end after 1,000 steps, not 10,000, C-BFGS too has 10 restarts, and data 2 has fewer sizes.\n" +
			"So its times can't be set against the paper's, and the conclusions that need a full run are left out.")
	}
	r.paragraph("## Data 1: a teacher network")
	r.claims(teacherClaims(onTeacher, o.Quick))
	first.describe(r, onTeacher, 1)
	r.paragraph("## Data 2: logarithmic spirals")
	r.claims(spiralsClaims(onSpirals, o.Quick))
	second.describe(r, onSpirals, 2)
	r.paragraph("### Figure 5: outputs")
	r.paragraph("The real part of the output of each method's best model, by test error as in the paper, over the true function in grey.\n" +
		"The training data ends at x = 10.")
	r.figure("figure-5", "Outputs of the best models", 150, outputPanels(second.probes, onSpirals)...)
	return nil
}

// describe adds the figure and the tables for the paper's data 1 or 2.
func (e cssfExperiment) describe(r *report, runs cssfRuns, data int) {
	r.paragraph("### Figure %d: errors", data+2)
	r.figure(fmt.Sprint("figure-", data+2), fmt.Sprint("Training and test errors on data ", data), 290, []chart.Panel{
		errorPanel("(a) Training error", runs, func(s cssfStair) float64 { return s.Train }),
		errorPanel("(b) Test error", runs, func(s cssfStair) float64 { return s.Test }),
	})
	r.paragraph("Training MSE / test MSE / median of the test error's modulus:")
	r.table(stairRows(runs, func(_ int, s cssfStair) string { return fmt.Sprintf("%.3g / %.3g / %.2g", s.Train, s.Test, s.Median) }))
	r.paragraph("### Table %d: searches", 2*data-1)
	r.table(comparedRows(runs, e.searches, "%.0f", func(s cssfStair) float64 { return float64(s.Searches) }))
	r.paragraph("These include the pruned ones: %d for version 1.1, and %d for 1.3.", runs[cSSF11].pruned(), runs[cSSF13].pruned())
	r.paragraph("### Table %d: CPU seconds", 2*data)
	r.table(comparedRows(runs, e.seconds, "%.1f", func(s cssfStair) float64 { return s.Seconds }))
}

func (r cssfRun) pruned() (total int) {
	for _, s := range r.Stairs {
		total += s.Pruned
	}
	return total
}

// stairRows lays out a row for each size and a column for each method.
func stairRows(runs cssfRuns, cell func(method int, s cssfStair) string) [][]string {
	rows := [][]string{append([]string{"J"}, cssfNames[:]...)}
	for method, run := range runs {
		for _, s := range run.Stairs {
			if s.Units == len(rows) {
				rows = append(rows, append([]string{fmt.Sprint(s.Units)}, make([]string, cssfMethods)...))
			}
			rows[s.Units][1+method] = cell(method, s)
		}
	}
	return rows
}

// comparedRows sets a measure beside the paper's, with totals.
func comparedRows(runs cssfRuns, published [cssfMethods][]int, format string, measure func(cssfStair) float64) [][]string {
	var ours [cssfMethods]float64
	var theirs [cssfMethods]int
	format += " (%d)"
	rows := stairRows(runs, func(method int, s cssfStair) string {
		ours[method] += measure(s)
		theirs[method] += published[method][s.Units-1]
		return fmt.Sprintf(format, measure(s), published[method][s.Units-1])
	})
	totals := []string{"total"}
	for method := range runs {
		totals = append(totals, fmt.Sprintf(format, ours[method], theirs[method]))
	}
	return append(rows, totals)
}

var (
	cssfColours = [cssfMethods]color.NRGBA{chart.Orange, chart.Green, chart.Red, chart.Blue}
	cssfMarkers = [cssfMethods]draw.GlyphDrawer{draw.TriangleGlyph{}, draw.SquareGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{}}
)

func errorPanel(title string, runs cssfRuns, measure func(cssfStair) float64) chart.Panel {
	p := chart.Panel{Title: title, X: chart.Axis{Label: "hidden units, J", Whole: true}, Y: chart.Axis{Label: "mean squared error", Log: true}, Legend: true}
	for method, run := range runs {
		l := chart.Series{Name: cssfNames[method], Colour: cssfColours[method], Marker: cssfMarkers[method]}
		for _, s := range run.Stairs {
			l.X, l.Y = append(l.X, float64(s.Units)), append(l.Y, measure(s))
		}
		p.Series = append(p.Series, l)
	}
	p.X.Ticks = p.Series[cSSF13].X
	return p
}

func outputPanels(x []float64, runs cssfRuns) (rows [][]chart.Panel) {
	truth := chart.Series{X: x, Colour: chart.Grey}
	for _, x := range x {
		truth.Y = append(truth.Y, real(spiralsOutput(x)))
	}
	edge := chart.Series{X: []float64{10, 10}, Y: []float64{slices.Min(truth.Y), slices.Max(truth.Y)}, Colour: chart.Ink, Style: chart.Dashed}
	for method, run := range runs {
		rows = append(rows, []chart.Panel{{
			Title: fmt.Sprintf("(%c) %s, J = %d", 'a'+method, cssfNames[method], run.best().Units),
			X:     chart.Axis{Label: "x", Ticks: []float64{0, 2, 4, 6, 8, 10, 13}}, Y: chart.Axis{Label: "Re y", Ticks: []float64{-20, 0, 20}},
			Series: []chart.Series{truth, {X: x, Y: run.Outputs, Colour: cssfColours[method]}, edge},
		}})
	}
	return rows
}
