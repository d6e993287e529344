package report

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/support/chart"
)

// These bound the page's size.
const mostTargets, mostTableRows = 4, 100

// A third of the page has room for a plot of this size, in points.
const thirdWidth, thirdHeight = 290, 262

func (r *report) weakestFirst() []column {
	shares := make([]float64, len(r.targets))
	for t := range shares {
		shares[t], _ = r.explained(r.targets[t])
	}
	return slices.SortedStableFunc(slices.Values(r.targets), func(a, b column) int { return cmp.Compare(shares[a.index], shares[b.index]) })
}

// plotted returns the targets that get plots.
func (r *report) plotted() []column {
	if len(r.targets) <= mostTargets {
		return r.targets
	}
	return r.weakestFirst()[:mostTargets]
}

func (r *report) accuracy() (sections []section) {
	if len(r.targets) > 1 {
		sections = append(sections, section{Title: "Targets", Columns: 1, Tables: []table{r.targetTable()}})
	}
	for _, target := range r.plotted() {
		if r.Signal != nil {
			sections = append(sections, r.signalSection(target))
		}
		s := section{Title: "Accuracy", Text: r.foldNote(), Columns: 3, Plots: r.realPlots(target)}
		if target.width == 2 {
			s.Plots = r.complexPlots(target)
		}
		if len(r.targets) > 1 {
			s.Title += " of " + target.Name
		}
		sections = append(sections, s.withSharedLegend())
	}
	return sections
}

func (r *report) targetTable() table {
	t := table{Head: []string{"Target", "Variance explained", "Test RMSE", "Held-out RMSE", "Training RMSE"}}
	targets := r.targets
	if len(targets) > mostTargets {
		targets, t.Note = r.weakestFirst(), fmt.Sprintf("The weakest come first, and %d of them are plotted below.", mostTargets)
	}
	for _, target := range targets[:min(len(targets), mostTableRows)] {
		share, _ := r.explained(target)
		row := []cell{{Text: target.Name}, {percent(max(share, 0)), "bar", max(share, 0)}}
		for _, rate := range r.errorRates(target).fairestFirst() {
			switch {
			case math.IsNaN(rate):
				row = append(row, cell{Text: "–"})
			case target.isRelative:
				row = append(row, cell{Text: target.spellError(rate) + " relative"})
			default:
				row = append(row, cell{Text: figure(rate)})
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// cloud returns a dot for each of a survey's shown rows.
func (s *survey) cloud(point func(example) (x, y float64)) chart.Series {
	series := chart.Series{Name: s.role + " rows", Colour: s.colour, Style: chart.Dots}
	for _, e := range s.shown() {
		x, y := point(e)
		series.X, series.Y = append(series.X, x), append(series.Y, y)
	}
	return series
}

func (r *report) clouds(point func(example) (x, y float64)) (series []chart.Series) {
	for _, s := range r.judged() {
		series = append(series, s.cloud(point))
	}
	return series
}

// guide returns the line through the origin and another point.
func guide(x, y float64) chart.Series {
	return chart.Series{X: []float64{0, x}, Y: []float64{0, y}, Colour: chart.Ink, Style: chart.Guide}
}

func (r *report) realPlots(target column) []plot {
	actual := func(e example) float64 { return e.actual[target.at] }
	predicted := func(e example) float64 { return e.predicted[target.at] }
	diagonal, level := guide(1, 1), guide(1, 0)
	isLog := target.spansDecades()
	if isLog { // a guide needs linear axes
		ends := []float64{target.Low[0], target.High[0]}
		diagonal = chart.Series{X: ends, Y: ends, Colour: chart.Ink, Style: chart.Dashed}
		level = chart.Series{X: ends, Y: []float64{0, 0}, Colour: chart.Ink, Style: chart.Dashed}
	}
	return []plot{
		draw("Predicted against actual", "A perfect model lies on the diagonal.", thirdWidth, thirdHeight, chart.Panel{
			X: chart.Axis{Label: "actual " + target.Name, Log: isLog}, Y: chart.Axis{Label: "predicted", Log: isLog}, Square: true,
			Series: append(r.clouds(func(e example) (x, y float64) { return actual(e), predicted(e) }), diagonal),
		}),
		draw("Residuals", "A bend is a missed pattern, and a fan uneven noise.", thirdWidth, thirdHeight, chart.Panel{
			X: chart.Axis{Label: "predicted " + target.Name, Log: isLog}, Y: chart.Axis{Label: target.missLabel()},
			Series: append(r.clouds(func(e example) (x, y float64) { return predicted(e), target.plottedMiss(e) }), level),
		}),
		draw("Spread of the residuals", r.errorSizes(target), thirdWidth, thirdHeight, r.histogram(target.missLabel(), target.plottedMiss)),
	}
}

func (r *report) errorSizes(target column) string {
	s := r.fairest()
	if target.isRelative {
		return "A relative residual is the logarithm of actual over predicted."
	}
	score := s.Targets[target.index]
	return fmt.Sprintf("On %s rows the mean absolute error is %s, and the largest %s.", s.role, target.spellError(score.MAE), target.spellError(score.Max))
}

func (r *report) complexPlots(target column) []plot {
	parts := func(z complex128) (re, im float64) { return real(z), imag(z) }
	plane := func(series ...chart.Series) chart.Panel {
		return chart.Panel{X: chart.Axis{Label: "real part"}, Y: chart.Axis{Label: "imaginary part"}, Square: true, Series: series}
	}
	s := r.fairest()
	actual := s.cloud(func(e example) (x, y float64) { return parts(target.value(e.actual)) })
	actual.Name, actual.Colour = "actual", chart.Grey
	return []plot{
		draw("Complex plane", "Predictions should cover the actual values.", thirdWidth, thirdHeight,
			plane(actual, s.cloud(func(e example) (x, y float64) { return parts(target.value(e.predicted)) }))),
		draw("Predicted against actual", "A perfect model lies on the diagonal.", thirdWidth, thirdHeight, chart.Panel{
			X: chart.Axis{Label: "actual |" + target.Name + "|"}, Y: chart.Axis{Label: "predicted modulus"}, Square: true,
			Series: append(r.clouds(func(e example) (x, y float64) {
				return cmplx.Abs(target.value(e.actual)), cmplx.Abs(target.value(e.predicted))
			}), guide(1, 1)),
		}),
		draw("Residuals", "Noise is a round cloud. "+r.errorSizes(target), thirdWidth, thirdHeight,
			plane(append(r.clouds(func(e example) (x, y float64) { return parts(target.residual(e)) }), guide(1, 0), guide(0, 1))...)),
	}
}

// histogram counts the samples' values. The farthest go in the end bins, so that they do not squash the rest.
func (r *report) histogram(label string, value func(example) float64) chart.Panel {
	values := make([][]float64, len(r.judged()))
	low, high := math.Inf(1), math.Inf(-1)
	for i, s := range r.judged() {
		for _, e := range s.sample {
			values[i] = append(values[i], value(e))
		}
		slices.Sort(values[i])
		low, high = min(low, quantile(values[i], 0.005)), max(high, quantile(values[i], 0.995))
	}
	panel := chart.Panel{X: chart.Axis{Label: label}, Y: chart.Axis{Label: "% of rows"}}
	bins := min(40, 4+2*int(math.Sqrt(float64(len(r.fairest().sample)))))
	width := cmp.Or((high-low)/float64(bins), 1)
	for i, s := range r.judged() {
		shares := make([]float64, bins)
		for _, x := range values[i] {
			shares[max(0, min(bins-1, int((min(x, high)-low)/width)))] += 100 / float64(len(values[i]))
		}
		outline := chart.Series{X: []float64{low}, Y: []float64{0}, Colour: s.colour}
		for bin, share := range shares {
			outline.X, outline.Y = append(outline.X, low+float64(bin)*width, low+float64(bin+1)*width), append(outline.Y, share, share)
		}
		outline.X, outline.Y = append(outline.X, low+float64(bins)*width), append(outline.Y, 0)
		area := outline
		area.Name, area.Style = s.role+" rows", chart.Area
		panel.Series = append(panel.Series, area, outline)
	}
	panel.Series = append(panel.Series, guide(0, 1))
	return panel
}

func quantile(sorted []float64, p float64) float64 {
	return sorted[int(math.Round(p*float64(len(sorted)-1)))]
}
