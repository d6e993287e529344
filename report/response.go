package report

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/chart"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/internal/support/parallel"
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

// place returns where a row lies along the sweep, or NaN for a level that is not on it.
func (s *sweep) place(e example) float64 {
	if x := e.inputs[s.at]; !s.isCategory || slices.Contains(s.x, x) {
		return x
	}
	return math.NaN()
}

// A trace is an output to draw, and its place in a row of predictions.
type trace struct {
	name   string
	at     int
	colour color.NRGBA
	// target is the column that it is of.
	target column
}

func (r *report) traces(target column) (traces []trace) {
	palette := []color.NRGBA{chart.Ink, chart.Purple, chart.Blue, chart.Orange, chart.Green, chart.Red, chart.Sky, chart.Grey, {0x8c, 0x56, 0x1b, 0xff}, {0xbc, 0xbd, 0x22, 0xff}}
	for k := range min(len(target.Levels), len(palette)) {
		traces = append(traces, trace{r.class(k), k, palette[k], target})
	}
	if len(target.Levels) == 2 { // the first mirrors the second
		return []trace{{r.class(1), 1, chart.Ink, target}}
	}
	for part := range target.Low {
		traces = append(traces, trace{partName("model", part, target.width), target.at + part, palette[part], target})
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
			s.axis.Ticks = s.x
			if len(input.Levels) > len(levels) {
				s.axis.Label += fmt.Sprintf(" (%d of %d levels)", len(levels), len(input.Levels))
			}
			sweeps = append(sweeps, s)
		}
		points := curvePoints
		if r.hasOneInput() {
			points *= 6
		}
		for part, low := range input.Low {
			s := &sweep{axis: chart.Axis{Label: partName(input.Name, part, input.width)}, at: input.at + part}
			span := floats.Span
			s.axis.Log = input.spansDecades()
			if s.axis.Log {
				span = floats.LogSpan
			}
			s.x = span(make([]float64, points), low, input.High[part])
			if input.Time {
				s.axis.Ticks = []float64{s.x[points/6], s.x[points-1-points/6]}
				s.axis.Names = dates(s.axis.Ticks)
			}
			if r.hasOneInput() {
				r.refine(s)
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

// run gives a sweep its responses.
func (r *report) run(s *sweep, traces []trace) error {
	sample := r.surveys[0].sample
	rows := min(curveRows, len(sample))
	if r.hasOneInput() {
		rows = 1
	}
	var x []float64
	for _, e := range sample[:rows] {
		x = append(x, e.inputs...)
	}
	// Each value of the sweep has a run of all the rows.
	inputs, count := simd.Dense(rows, r.model.InputWidth(), x), rows*len(s.x)
	var predicted, bounds simd.Mat
	for i, value := range s.x {
		for row := range rows {
			inputs.Set(row, s.at, value)
		}
		own, err := r.predict(inputs)
		if err != nil {
			return err
		}
		ends, err := r.bound(inputs, r.bandLevel())
		if err != nil {
			return err
		}
		if i == 0 {
			predicted, bounds = simd.NewMat(count, own.Cols), simd.NewMat(count, ends.Cols)
		}
		predicted.RowRange(i*rows, rows).Copy(own)
		bounds.RowRange(i*rows, rows).Copy(ends)
	}
	s.responses = map[int]response{}
	for _, t := range traces {
		response := t.summarise(len(s.x), rows, func(i int) float64 { return predicted.At(i, t.at) })
		if bounds.Cols > 0 {
			response.band = t.band(response.typical, predicted, bounds)
		}
		s.responses[t.at] = response
	}
	return nil
}

// bandLevel returns the probability of the curves' bands: the usual one, or the highest that the held-out rows support, or 0 for none.
func (r *report) bandLevel() float64 {
	held := r.stair.HeldOut
	if held == nil || len(held.Coverage) == 0 || r.Classes() != nil || held.Coverage[0] > level {
		return 0
	}
	return min(level, held.Coverage[len(held.Coverage)-1])
}

func (r *report) bandNote() string {
	if r.bandLevel() == 0 {
		return ""
	}
	return fmt.Sprintf("The band is the %s interval for a new row.", numeral.Percent(r.bandLevel(), 3))
}

// A response is the typical one of some rows' curves.
type response struct {
	typical []float64
	// shapes has the lower and the upper edge of 80% of the curves, and band those of the typical interval, or nil.
	shapes, band [2][]float64
}

// summarise first moves the curves to one level, so that their edges show only how their shapes differ.
// Each point has a run of values, one for each row.
func (t trace) summarise(points, rows int, value func(i int) float64) (r response) {
	into, back := func(y float64) float64 { return y }, func(y float64) float64 { return y }
	if t.target.spansDecades() {
		into, back = math.Log, math.Exp
	}
	average := trimmedMean
	if t.target.Levels != nil { // a rare class's rows would all be trimmed
		average = metric.Mean
	}
	curves, levels := simd.NewMat(rows, points), make([]float64, rows)
	for row := range rows {
		for i := range points {
			curves.Set(row, i, into(value(i*rows+row)))
		}
		levels[row] = average(slices.Clone(curves.Row(row)))
	}
	level, values := average(slices.Clone(levels)), make([]float64, rows)
	for i := range points {
		for row := range values {
			values[row] = curves.At(row, i) - levels[row] + level
		}
		slices.Sort(values)
		r.typical = append(r.typical, back(average(values)))
		r.shapes[0], r.shapes[1] = append(r.shapes[0], back(quantile(values, 0.1))), append(r.shapes[1], back(quantile(values, 0.9)))
	}
	return r
}

// band sets the rows' typical interval about a typical curve. A logged target's goes by ratios, and each part of a complex one has the radius.
func (t trace) band(typical []float64, predicted, bounds simd.Mat) (band [2][]float64) {
	offsets := make([]float64, predicted.Rows/len(typical))
	for side, sign := range []float64{-1, 1} {
		for i, centre := range typical {
			for row := range offsets {
				own, ends := predicted.At(i*len(offsets)+row, t.at), bounds.Row(i*len(offsets) + row)[2*t.target.index:]
				switch {
				case t.target.width == 2:
					offsets[row] = sign * ends[1]
				case t.target.isLogged:
					offsets[row] = centre * (ends[side]/own - 1)
				default:
					offsets[row] = ends[side] - own
				}
			}
			band[side] = append(band[side], centre+trimmedMean(offsets))
		}
	}
	return band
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
	if r.isFrequencyResponse() {
		return r.frequencySections()
	}
	var traces []trace
	targets := r.plotted()
	for _, target := range targets {
		traces = append(traces, r.traces(target)...)
	}
	sweeps, all := r.sweeps(mostCurves / len(targets))
	failures := parallel.Map(r.pool, len(sweeps), func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return r.run(sweeps[i], traces)
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	for i := 0; i < len(targets) && sweeps != nil; i++ {
		if r.hasOneInput() {
			sections = append(sections, r.curveSection(targets[i], sweeps[0]))
			continue
		}
		s := r.responseSection(targets[i], sweeps)
		s.Folded = i > 0
		if !all {
			s.Text += " The least important inputs are left out."
		}
		sections = append(sections, s)
	}
	return sections, nil
}

func (r *report) responseAxis(target column) chart.Axis {
	switch {
	case target.Levels == nil:
		return chart.Axis{Label: target.Name, Log: target.spansDecades()}
	case r.HasProbabilities():
		return chart.Axis{Label: "probability", Include: []float64{0}}
	}
	return chart.Axis{Label: "class score"}
}

func (r *report) responseSection(target column, sweeps []*sweep) section {
	const rugRows = 150
	out := section{Title: "Response of " + target.Name, Columns: min(4, max(2, len(sweeps))),
		Text: "Each input runs over its training range while the others keep their values in some real rows. " +
			"The ticks below show where the data lies."}
	if target.Levels == nil {
		out.Text += " Where the dashed lines part, the effect depends on the other inputs. " + r.bandNote()
	} else if drawn := len(r.traces(target)); drawn > 1 && drawn < len(target.Levels) {
		out.Text += fmt.Sprintf(" These are the first %d classes.", drawn)
	}
	y, panels := r.responseAxis(target), make([]chart.Panel, len(sweeps))
	for i, s := range sweeps {
		for _, t := range r.traces(target) {
			panels[i].Series = append(panels[i].Series, r.curve(s, t)...)
		}
		for _, series := range panels[i].Series { // one scale for all, so that they can be compared
			y.Include = append(y.Include, slices.Min(series.Y), slices.Max(series.Y))
		}
	}
	width, sample := fullWidth/float64(out.Columns), r.surveys[0].sample
	for i, s := range sweeps {
		panels[i].X, panels[i].Y = s.axis, y
		if !s.isCategory {
			rug := chart.Series{Style: chart.Rug, Colour: chart.Ink}
			for _, e := range sample[:min(rugRows, len(sample))] {
				rug.X, rug.Y = append(rug.X, e.inputs[s.at]), append(rug.Y, y.Include[0])
			}
			panels[i].Series = append(panels[i].Series, rug)
		}
		out.Plots = append(out.Plots, draw("", "", width, min(0.8*width, halfHeight), panels[i]))
	}
	return out.withSharedLegend()
}

// curve returns a trace's band, the edges of its shapes, and its line. A category has a mark and a box for each level.
func (r *report) curve(s *sweep, t trace) (series []chart.Series) {
	response := s.responses[t.at]
	line := chart.Series{Name: t.name, X: s.x, Y: response.typical, Colour: t.colour, Bold: true}
	pieces := func(edge []float64) (xs, ys [][]float64) {
		if !s.isCategory {
			return [][]float64{s.x}, [][]float64{edge}
		}
		for i, x := range s.x {
			xs, ys = append(xs, []float64{x - 0.25, x + 0.25}), append(ys, []float64{edge[i], edge[i]})
		}
		return xs, ys
	}
	if s.isCategory {
		line.Style, line.Marker = chart.Marks, chart.Disc
	}
	if response.band[0] != nil {
		xs, lows := pieces(response.band[0])
		_, highs := pieces(response.band[1])
		for i, x := range xs {
			outline := chart.Series{X: slices.Concat(x, x), Y: slices.Concat(lows[i], highs[i]), Colour: t.colour, Style: chart.Area}
			slices.Reverse(outline.X[len(x):])
			slices.Reverse(outline.Y[len(x):])
			series = append(series, outline)
		}
	}
	if t.target.Levels == nil && !r.hasOneInput() {
		for _, edge := range response.shapes {
			xs, ys := pieces(edge)
			for i, x := range xs {
				series = append(series, chart.Series{X: x, Y: ys[i], Colour: t.colour, Style: chart.Dashed})
			}
		}
	}
	return append(series, line)
}
