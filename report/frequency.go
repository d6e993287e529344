package report

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	ports "github.com/newel-ml/newel/internal/model/response"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/chart"
)

// The plots of magnitude and phase are of at most mostResponses targets, which share responseDots of each kind of row.
const mostResponses, responseDots = 16, 3200

// A band is the frequencies that a response is drawn over.
type band struct {
	axis chart.Axis
	// x has them in the input's units, of which unit makes one of the axis's. Hertz is that one in Hz.
	x           []float64
	unit, hertz float64
}

// isFrequencyResponse reports whether the one input is a frequency, and the targets are complex.
func (r *report) isFrequencyResponse() bool {
	if r.Signal != nil || !ports.Suits(r.Schema) || r.inputs[0].Low[0] < 0 || r.inputs[0].Low[0] == r.inputs[0].High[0] {
		return false
	}
	return ports.IsFrequency(r.Schema.Inputs[0].Name) || r.stair.Units > 0 && r.model.Rational() != nil
}

// newBand is logarithmic if most rows are in the lowest tenth of it. It passes through each pole's peak.
func (r *report) newBand(rational *newel.Rational) band {
	const points = 500
	input, own := r.inputs[0], r.surveys[0].sample
	low, high := input.Low[0], input.High[0]
	hertz, _ := ports.Hertz(r.Schema.Inputs[0].Name)
	b := band{x: floats.Span(make([]float64, points), low, high)}
	upper := slices.DeleteFunc(slices.Clone(own), func(e example) bool { return e.inputs[0] < high/10 })
	symbol := "Hz"
	b.hertz, b.axis.Log = 1, low > 0 && 2*len(upper) < len(own)
	if b.axis.Log {
		floats.LogSpan(b.x, low, high)
	} else {
		b.hertz, symbol = describe.FrequencyUnit(hertz * high)
	}
	b.unit, b.axis.Label = b.hertz/hertz, "frequency, "+symbol
	for i := 0; rational != nil && i < len(rational.Poles); i++ {
		if peak := imag(rational.Poles[i]) / (2 * math.Pi * hertz); low < peak && peak < high {
			b.x = append(b.x, peak)
		}
	}
	b.x = metric.Distinct(b.x)
	return b
}

func (r *report) frequencySections() ([]section, error) {
	rational := r.model.Rational()
	b := r.newBand(rational)
	predicted, err := r.predict(simd.Dense(len(b.x), 1, b.x))
	if err != nil {
		return nil, err
	}
	out := section{Title: "Frequency response", Columns: 2, Text: "The line is the model, and the dots are the data."}
	targets := r.targets
	if len(targets) > mostResponses {
		targets = r.weakestFirst()[:mostResponses]
		out.Text += fmt.Sprintf(" These are the %d targets that it predicts worst.", mostResponses)
	}
	for _, target := range targets {
		magnitude := r.responsePanel(b, predicted, target, len(targets), "magnitude, dB", func(z complex128) float64 { return 20 * math.Log10(cmplx.Abs(z)) })
		phase := r.responsePanel(b, predicted, target, len(targets), "phase, degrees", func(z complex128) float64 { return cmplx.Phase(z) * 180 / math.Pi })
		out.Plots = append(out.Plots, draw(target.Name, "", fullWidth/2, 150, magnitude), draw("Phase of "+target.Name, "", fullWidth/2, 150, phase))
	}
	sections := []section{out.withSharedLegend()}
	if rational != nil && len(rational.Poles) > 0 {
		sections = append(sections, r.poleSection(b, rational))
	}
	return sections, nil
}

// responsePanel draws a function of one of so many targets, for the data and for the model's predictions over a band.
func (r *report) responsePanel(b band, predicted simd.Mat, target column, targets int, label string, value func(complex128) float64) chart.Panel {
	panel := chart.Panel{X: b.axis, Y: chart.Axis{Label: label}}
	for _, rows := range slices.Compact([]*survey{r.surveys[0], cmp.Or(r.test, r.surveys[0])}) {
		dots := rows.cloud(func(e example) (x, y float64) { return e.inputs[0] / b.unit, value(target.value(e.actual)) })
		kept := min(len(dots.X), responseDots/targets)
		dots.X, dots.Y = dots.X[:kept], dots.Y[:kept]
		panel.Series = append(panel.Series, dots)
	}
	line := chart.Series{Name: "model", Colour: chart.Ink}
	for i, x := range b.x {
		line.X, line.Y = append(line.X, x/b.unit), append(line.Y, value(target.value(predicted.Row(i))))
	}
	panel.Series = append(panel.Series, line)
	return panel
}

func (r *report) poleSection(b band, rational *newel.Rational) section {
	out := section{Title: "Poles", Columns: 2, Plots: []plot{r.polePlot(b, rational.Poles)}}
	if layout := ports.LayoutOf(r.Schema.Targets); layout.IsScattering() {
		out.Plots = append(out.Plots, gainPlot(b, (*ports.Rational)(rational), layout))
	}
	return out
}

// polePlot draws the upper half of the s-plane or, since that cannot show decades, each pole's quality factor.
func (r *report) polePlot(b band, poles []complex128) plot {
	const width, height = fullWidth / 2, 240
	marks, far := chart.Series{Colour: chart.Red, Style: chart.Marks, Marker: chart.Ring}, 0
	for _, p := range poles {
		p /= complex(2*math.Pi*b.hertz, 0)
		switch {
		case !b.axis.Log && cmplx.Abs(p) > 2*b.x[len(b.x)-1]/b.unit:
			far++
		case imag(p) >= 0 && b.axis.Log:
			marks.X, marks.Y = append(marks.X, cmplx.Abs(p)), append(marks.Y, cmplx.Abs(p)/(-2*real(p)))
		case imag(p) >= 0:
			marks.X, marks.Y = append(marks.X, real(p)), append(marks.Y, imag(p))
		}
	}
	panel := chart.Panel{X: b.axis, Y: chart.Axis{Label: "Q", Log: true, Include: []float64{0.4, 1}}, Series: []chart.Series{marks}}
	if b.axis.Log {
		return draw("Each pole's sharpness", "A real pole has a Q of 0.5.", width, height, panel)
	}
	symbol := strings.TrimPrefix(b.axis.Label, "frequency")
	panel.X = chart.Axis{Label: "real part / 2π" + symbol, Include: []float64{0}}
	panel.Y = chart.Axis{Label: "imaginary part / 2π" + symbol, Include: []float64{0, b.x[len(b.x)-1] / b.unit}}
	note := "Each pole above the real axis has a twin below it. The nearer it is to the right, the sharper its resonance."
	if far > 0 {
		note += fmt.Sprintf(" %s far beyond the band cannot be seen.", count(far, "pole"))
	}
	return draw("The s-plane", note, width, height, panel)
}

// gainPlot goes on past the band, where a model is most likely not to be passive.
func gainPlot(b band, rational *ports.Rational, layout *ports.Layout) plot {
	const points = 600
	low, high := b.x[0]/b.unit, b.x[len(b.x)-1]/b.unit
	gain := chart.Series{Name: "model", Colour: chart.Ink, X: floats.Span(make([]float64, points), 0, 2*high)}
	if b.axis.Log {
		floats.LogSpan(gain.X, low/10, 10*high)
	}
	gauge, outputs := ports.NewGauge(layout), make([]complex128, len(layout.Entries))
	for _, x := range gain.X {
		rational.At(outputs, 2*math.Pi*b.hertz*x)
		gain.Y = append(gain.Y, gauge.Gain(outputs))
	}
	limit := chart.Series{Name: "passive below", Colour: chart.Red, Style: chart.Dashed, X: []float64{gain.X[0], gain.X[points-1]}, Y: []float64{1, 1}}
	panel := chart.Panel{X: b.axis, Y: chart.Axis{Label: "largest singular value"}, Series: []chart.Series{limit, gain}}
	return draw("Gain", "The model's, within the data's band and beyond it.", fullWidth/2, 240, panel)
}

func (r *report) checkPassivity() *check {
	passivity, err := r.model.Passivity()
	if passivity == nil || err != nil {
		return nil
	}
	finding := "The gain is at most 1 at every frequency."
	if passivity.Violations != nil {
		worst := slices.MaxFunc(passivity.Violations, func(a, b newel.Violation) int { return cmp.Compare(a.Gain, b.Gain) })
		finding = fmt.Sprintf("The gain is %s at %s.", describe.Gain(worst.Gain), describe.Hertz(worst.At))
	}
	return verdict(passivity.Violations != nil, "Passive", "Not passive", finding, "A simulation with the model can blow up. If the device is passive, fit with --passive.")
}
