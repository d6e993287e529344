package report

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/receiver"
	"github.com/newel-ml/newel/internal/support/chart"
)

func (r *report) signalSection(target column) section {
	s := section{Title: "Signal", Columns: 2, Plots: []plot{r.spectra(target), r.drift(target)}}
	if len(r.targets) > 1 {
		s.Title += " " + target.Name
	}
	s.Text = fmt.Sprintf("The plots and the checks leave out the delay, and %d samples at each end of a record.", capture.EdgeSamples)
	if r.Signal.Inverse != nil {
		s.Text += " A predistorter is judged here by how well it recovers the amplifier's input from its output, divided by the gain."
	}
	if len(r.inputs) == 1 {
		s.Plots = append(s.Plots, r.transfer(r.inputs[0], target)...)
	}
	return s
}

func (r *report) spectra(target column) plot {
	s := r.fairest()
	// A generated input has no noise, and would stretch the scale.
	floor := max(-200, slices.Min(s.spectra[target.index][3])-25)
	panel := chart.Panel{X: chart.Axis{Label: "frequency / sample rate"}, Y: chart.Axis{Label: "power, dB from the peak"}}
	for i, series := range []chart.Series{
		{Name: "input", Colour: chart.Grey}, {Name: "actual", Colour: chart.Ink}, {Name: "predicted", Colour: s.colour}, {Name: "error", Colour: chart.Purple},
	} {
		levels := s.spectra[target.index][i]
		for bin, level := range levels {
			if frequency := (float64(bin)+0.5)/float64(len(levels)) - 0.5; frequency >= 0 || target.width == 2 {
				series.X, series.Y = append(series.X, frequency), append(series.Y, max(level, floor))
			}
		}
		panel.Series = append(panel.Series, series)
	}
	return draw("Spectra", fmt.Sprintf("Of the %s record. A flat error is noise; humps in it are distortion or memory that the model misses.", s.role), halfWidth, halfHeight, panel)
}

func (r *report) drift(target column) plot {
	panel := chart.Panel{X: chart.Axis{Label: "% of the record", Include: []float64{0, 100}}, Y: chart.Axis{Label: "NMSE, dB"}}
	for _, s := range r.surveys {
		series := chart.Series{Name: s.role, Y: s.drift[target.index], Colour: s.colour}
		for i := range series.Y {
			series.X = append(series.X, 100*(float64(i)+0.5)/float64(len(series.Y)))
		}
		// A narrow scale would make chance look like drift.
		panel.Y.Include = append(panel.Y.Include, s.InsideNMSE-5, s.InsideNMSE+5)
		panel.Series = append(panel.Series, series)
	}
	return draw("Error along the record", "A slope is drift, and a spike a glitch.", halfWidth, halfHeight, panel)
}

// transfer plots the actual and the predicted output against the input.
func (r *report) transfer(input, target column) []plot {
	s := r.fairest()
	both := func(xLabel, yLabel string, point func(x, y complex128) (float64, float64)) chart.Panel {
		actual := s.cloud(func(e example) (x, y float64) { return point(input.value(e.inputs), target.value(e.actual)) })
		predicted := s.cloud(func(e example) (x, y float64) { return point(input.value(e.inputs), target.value(e.predicted)) })
		actual.Name, actual.Colour, predicted.Name = "actual", chart.Grey, "predicted"
		return chart.Panel{X: chart.Axis{Label: xLabel}, Y: chart.Axis{Label: yLabel}, Series: []chart.Series{actual, predicted}}
	}
	const memory = "The cloud's width is memory, which the model should match."
	if input.width+target.width < 4 {
		value := func(z complex128, c column) float64 { return []float64{real(z), cmplx.Abs(z)}[c.width-1] }
		return []plot{draw("Transfer curve", memory, halfWidth, halfHeight,
			both("input", "output", func(x, y complex128) (float64, float64) { return value(x, input), value(y, target) }))}
	}
	var rotation complex128
	peak := 0.0
	for _, e := range s.sample {
		rotation += target.value(e.actual) * cmplx.Conj(input.value(e.inputs))
		peak = max(peak, cmplx.Abs(input.value(e.inputs)))
	}
	return []plot{
		draw("AM/AM", memory, halfWidth, halfHeight,
			both("|input|", "|output|", func(x, y complex128) (float64, float64) { return cmplx.Abs(x), cmplx.Abs(y) })),
		draw("AM/PM", "The mean shift is taken out. Below a tenth of the peak input, phase means little and is not shown.", halfWidth, halfHeight,
			both("|input|", "phase shift, degrees", func(x, y complex128) (float64, float64) {
				if cmplx.Abs(x) < peak/10 {
					return 0, math.NaN()
				}
				return cmplx.Abs(x), cmplx.Phase(y*cmplx.Conj(x*rotation)) * 180 / math.Pi
			})),
	}
}

// signalTable says what the stair in use is made of, and what running it takes.
func (r *report) signalTable() table {
	t := table{Title: "Structure", Head: []string{"Property", "Value"}}
	first, last := r.Lags()
	t.Rows = [][]cell{
		cells("Delay", count(r.Signal.Delay, "sample")), cells("Taps", fmt.Sprintf("%d to %d", first, last)), cells("Latency", count(r.Latency(), "sample")),
	}
	if inverse := r.Signal.Inverse; inverse != nil {
		t.Rows = append(t.Rows, cells("Amplifier's gain", figure(inverse.Gain)), cells("Drive limit", figure(r.Signal.Limit)))
		if a := inverse.Amplifier; a != nil {
			nmse := fmt.Sprintf("%.2f dB, from %s", a.NMSE, count(a.Captures, "capture"))
			t.Rows = append(t.Rows, cells("NMSE of the amplifier's model", nmse))
		}
	}
	if c := r.Signal.Capture; c != nil && receiver.Drifts(*c) != nil {
		t.Rows = append(t.Rows, cells("Removed from the capture", strings.Join(receiver.Drifts(*c), ", ")))
	}
	for _, blocks := range describe.Blocks(r.Model) {
		t.Rows = append(t.Rows, cells(strings.ToUpper(blocks.Noun[:1])+blocks.Noun[1:]+"s", grouped(blocks.Count)))
	}
	for _, input := range r.inputs {
		t.Rows = append(t.Rows, cells("Range of "+input.Name, input.trainingRange()))
	}
	return t
}

func (r *report) signalFigures() (figures []keyFigure) {
	if r.test != nil {
		figures = append(figures, keyFigure{"Test NMSE", decibels(r.test.InsideNMSE), decibels(r.test.NMSE) + " with the record's edges", hex(chart.Orange)})
	}
	if held := r.stair.HeldOut; held != nil {
		figures = append(figures, keyFigure{"Held-out NMSE", decibels(r.nmse(metric.Mean(held.MSE))), "expected on a new record", hex(chart.Green)})
	}
	return append(figures,
		keyFigure{"Training NMSE", decibels(r.nmse(metric.Mean(r.stair.TrainMSE))), "inside the record fitted", hex(chart.Blue)},
		keyFigure{Label: "Parameters", Value: grouped(r.stair.Params), Note: "real numbers"},
		keyFigure{Label: "Latency", Value: count(r.Latency(), "sample"), Note: "of look-ahead"})
}

func decibels(level float64) string { return fmt.Sprintf("%.2f dB", level) }

func (r *report) nmse(mse float64) float64 { return dsp.Decibels(mse, r.Signal.Power) }
