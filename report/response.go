package report

import (
	"context"
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/chart"
)

const (
	// The plotted targets share mostCurves.
	mostCurves, mostLevels = 60, 12
	// A response curve has curvePoints points, each from curveRows rows.
	curvePoints, curveRows = 48, 63
)

// A sweep is how the predictions move as one real number of the inputs runs over its training range.
type sweep struct {
	axis chart.Axis
	// at is its place in a row, and x the values that it takes.
	at         int
	x          []float64
	isCategory bool
	// responses goes by the place of a traced output.
	responses map[int]response
}

// A trace is an output to draw, and its place in a row of predictions.
type trace struct {
	name   string
	at     int
	colour color.NRGBA
}

func (r *report) traces(target column) (traces []trace) {
	palette := []color.NRGBA{chart.Ink, chart.Purple, chart.Blue, chart.Orange, chart.Green, chart.Red, chart.Sky, chart.Grey, {0x8c, 0x56, 0x1b, 0xff}, {0xbc, 0xbd, 0x22, 0xff}}
	for k := range min(len(target.Levels), len(palette)) {
		traces = append(traces, trace{r.class(k), k, palette[k]})
	}
	for part := range target.Low {
		traces = append(traces, trace{partName("prediction", part, target.width), target.at + part, palette[part]})
	}
	return traces
}

func partName(name string, part, width int) string {
	if width == 1 {
		return name
	}
	return name + [2]string{", real part", ", imaginary part"}[part]
}

// sweeps lays out those of the inputs that matter most, and says whether that is all of them.
func (r *report) sweeps(most int) (sweeps []*sweep, all bool) {
	for _, input := range r.importantFirst() {
		if levels := input.Levels[:min(len(input.Levels), mostLevels)]; len(levels) > 1 {
			s := &sweep{axis: chart.Axis{Label: input.Name, Include: []float64{-0.4, float64(len(levels)) - 0.6}}, at: input.at}
			s.isCategory = true
			for k, level := range levels {
				s.x, s.axis.Names = append(s.x, float64(k)), append(s.axis.Names, clip(describe.Level(level), 12))
			}
			if s.axis.Ticks = s.x; len(input.Levels) > len(levels) {
				s.axis.Label += fmt.Sprintf(" (%d of %d levels)", len(levels), len(input.Levels))
			}
			sweeps = append(sweeps, s)
		}
		points := curvePoints
		if r.model.InputWidth() == 1 {
			points *= 6
		}
		for part, low := range input.Low {
			s := &sweep{axis: chart.Axis{Label: partName(input.Name, part, input.width)}, at: input.at + part}
			for i := range points {
				s.x = append(s.x, low+(input.High[part]-low)*float64(i)/float64(points-1))
			}
			if input.Time {
				s.axis.Ticks = []float64{s.x[points/6], s.x[points-1-points/6]}
				s.axis.Names = dates(s.axis.Ticks)
			}
			if low < input.High[part] {
				sweeps = append(sweeps, s)
			}
		}
		if len(sweeps) > most {
			return sweeps[:most], false
		}
	}
	return sweeps, true
}

// dates spells two times, by their days alone if they are some days apart.
func dates(seconds []float64) (names []string) {
	const day = 24 * 60 * 60
	for _, moment := range seconds {
		if seconds[1]-seconds[0] > 10*day {
			moment = day * math.Floor(moment/day)
		}
		names = append(names, describe.Date(moment))
	}
	return names
}

func (r *report) run(s *sweep, traces []trace) error {
	var x []float64
	sample := r.surveys[0].sample
	rows, in, out := min(curveRows, len(sample)), r.model.InputWidth(), r.model.OutputWidth()
	for _, e := range sample[:rows] {
		x = append(x, e.inputs...)
	}
	y, curves := make([]float64, rows*out), make([]simd.Mat, len(traces))
	for t := range curves {
		curves[t] = simd.NewMat(rows, len(s.x))
	}
	for i, value := range s.x {
		for row := range rows {
			x[row*in+s.at] = value
		}
		if err := r.model.Predict(y, x); err != nil {
			return err
		}
		for t, trace := range traces {
			for row := range rows {
				curves[t].Set(row, i, y[row*out+trace.at])
			}
		}
	}
	s.responses = map[int]response{}
	for t, trace := range traces {
		s.responses[trace.at] = summarise(curves[t])
	}
	return nil
}

// A response is the typical one of some rows' curves, and a band that holds 80% of them.
type response struct{ typical, low, high []float64 }

// summarise first moves the curves to one level, so that the band shows only how their shapes differ.
func summarise(curves simd.Mat) (r response) {
	levels := make([]float64, curves.Rows)
	for row := range levels {
		levels[row] = trimmedMean(slices.Clone(curves.Row(row)))
	}
	level, values := trimmedMean(slices.Clone(levels)), make([]float64, curves.Rows)
	for i := range curves.Cols {
		for row := range values {
			values[row] = curves.At(row, i) - levels[row] + level
		}
		r.typical = append(r.typical, trimmedMean(values))
		r.low, r.high = append(r.low, quantile(values, 0.1)), append(r.high, quantile(values, 0.9))
	}
	return r
}

// trimmedMean sorts values and averages the middle 80%. That is smoother than a median, and as safe from a pole.
func trimmedMean(values []float64) float64 {
	slices.Sort(values)
	return metric.Mean(values[len(values)/10 : len(values)-len(values)/10])
}

func (r *report) responses(ctx context.Context) (sections []section, err error) {
	if r.Signal != nil { // its transfer curves take their place
		return nil, nil
	}
	var traces []trace
	targets := r.plotted()
	for _, target := range targets {
		traces = append(traces, r.traces(target)...)
	}
	sweeps, all := r.sweeps(mostCurves / len(targets))
	for _, s := range sweeps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.run(s, traces); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(targets) && sweeps != nil; i++ {
		s := r.responseSection(targets[i], sweeps)
		if s.Folded = i > 0 && len(sweeps) > 1; !all {
			s.Text += " The least important inputs are left out."
		}
		sections = append(sections, s)
	}
	return sections, nil
}

func (r *report) responseSection(target column, sweeps []*sweep) section {
	out := section{Title: "Response of " + target.Name, Columns: min(4, max(2, len(sweeps))),
		Text: "Each input runs over its training range while the others keep their values in some real rows. " +
			"The ticks below show where the data lies."}
	y := chart.Axis{Label: "class score"}
	if target.Levels == nil {
		out.Text, y.Label = out.Text+" A wide band means that the effect depends on the other inputs.", target.Name
	}
	if drawn := len(r.traces(target)); drawn < len(target.Levels) {
		out.Text += fmt.Sprintf(" These are the first %d classes.", drawn)
	}
	if r.model.InputWidth() == 1 {
		out.Text, out.Columns = "The model over the input's training range.", 1
	}
	panels := make([]chart.Panel, len(sweeps))
	for i, s := range sweeps {
		for _, t := range r.traces(target) {
			panels[i].Series = append(panels[i].Series, r.curve(s, t, target.Levels == nil)...)
		}
		for _, series := range panels[i].Series { // one scale for all, so that they can be compared
			y.Include = append(y.Include, slices.Min(series.Y), slices.Max(series.Y))
		}
	}
	width := 880 / float64(out.Columns)
	for i, s := range sweeps {
		panels[i].X, panels[i].Y = s.axis, y
		if !s.isCategory && len(sweeps) > 1 {
			rug := chart.Series{Style: chart.Rug, Colour: chart.Ink}
			for _, e := range r.surveys[0].sample[:min(150, len(r.surveys[0].sample))] {
				rug.X, rug.Y = append(rug.X, e.inputs[s.at]), append(rug.Y, y.Include[0])
			}
			panels[i].Series = append(panels[i].Series, rug)
		}
		out.Plots = append(out.Plots, draw("", "", width, min(0.8*width, halfHeight), panels[i]))
	}
	return out.withSharedLegend()
}

func (r *report) curve(s *sweep, t trace, numeric bool) (series []chart.Series) {
	low, typical, high := s.responses[t.at].low, s.responses[t.at].typical, s.responses[t.at].high
	line := chart.Series{Name: t.name, X: s.x, Y: typical, Colour: t.colour}
	band := func(x, low, high []float64) chart.Series {
		outline := chart.Series{X: slices.Concat(x, x), Y: slices.Concat(low, high), Colour: t.colour, Style: chart.Area}
		slices.Reverse(outline.X[len(x):])
		slices.Reverse(outline.Y[len(x):])
		return outline
	}
	if s.isCategory {
		line.Style, line.Marker = chart.Marks, chart.Disc
	}
	switch {
	case !numeric:
	case r.model.InputWidth() == 1:
		series = r.clouds(func(e example) (x, y float64) { return e.inputs[0], e.actual[t.at] })
	case s.isCategory:
		for i, x := range s.x {
			series = append(series, band([]float64{x - 0.25, x + 0.25}, []float64{low[i], low[i]}, []float64{high[i], high[i]}))
		}
	default:
		series = append(series, band(s.x, low, high))
	}
	return append(series, line)
}
