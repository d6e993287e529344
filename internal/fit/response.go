package fit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/contest"
	"github.com/newel-ml/newel/internal/method/poles"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/response"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// fewestFrequencies leaves a fold enough of them for a pair of poles.
const fewestFrequencies = 5

// onlyPoles reports whether the options ask for poles and nothing else.
func (j *Job) onlyPoles() bool { return j.options.Unit == network.Pole || j.options.Passive }

// mayRespond reports whether poles are to be fitted, alone or beside a race. It fails if they were asked for, and cannot be.
func (j *Job) mayRespond() (bool, error) {
	o := &j.options
	if j.onlyPoles() {
		return true, j.checkResponse()
	}
	isFree := o.Unit == "" && !o.Exactly && o.MaxUnits != 0 && len(o.Settings) == 0 && o.Ensemble <= 1 && o.Ridge == nil && len(o.Log) == 0 && !o.NoScale
	return isFree && j.mayRace() && j.checkResponse() == nil, nil
}

// checkResponse says why the columns are no frequency response.
func (j *Job) checkResponse() error {
	if !response.Suits(j.frame.Schema) {
		return errors.New("poles need one input, a frequency, and complex targets; " +
			"choose them with --inputs and --target, and name the two parts of a target as z_re and z_im")
	}
	name, domain := j.frame.Schema.Inputs[0].Name, j.frame.Inputs[0]
	switch {
	case domain.Gaps:
		return fmt.Errorf("some rows have no %q, and poles need every frequency; add --drop-missing to leave those out", name)
	case domain.Low[0] < 0:
		return fmt.Errorf("%q goes down to %g, and poles need frequencies of 0 or more", name, domain.Low[0])
	case len(metric.Distinct(j.inputs.Row(0))) < fewestFrequencies || len(j.frame.Features) == 0:
		return fmt.Errorf("poles need at least %d different values of %q", fewestFrequencies, name)
	case j.options.Passive && !response.LayoutOf(j.frame.Schema.Targets).IsScattering():
		return errors.New("only S-parameters can be made passive, and the targets must be all of them, named as S11, S21 and so on")
	}
	return nil
}

// gapNotes names the widest gap in the band, if it is far wider than the steps on either side of it.
func (j *Job) gapNotes() []string {
	const farWider = 20
	frequencies := metric.Distinct(j.inputs.Row(0))
	step := func(i int) float64 { return frequencies[i+1] - frequencies[i] }
	widest := 0
	for i := 1; i+2 < len(frequencies); i++ {
		if step(i) > farWider*max(step(i-1), step(i+1)) && (widest == 0 || step(i) > step(widest)) {
			widest = i
		}
	}
	if widest == 0 {
		return nil
	}
	return []string{fmt.Sprintf("no row has %q between %.4g and %.4g, so the model and its error estimate say nothing of that stretch",
		j.frame.Schema.Inputs[0].Name, frequencies[widest], frequencies[widest+1])}
}

// shareScale gives network parameters of one unit one scale. Otherwise the noise in a well isolated port would count as much as the through path.
func (j *Job) shareScale() {
	if !response.LayoutOf(j.frame.Schema.Targets).HasOneUnit() {
		return
	}
	scale := 0.0
	for k, output := range j.frame.Outputs {
		if domain := j.frame.Targets[k]; !slices.Equal(domain.Low, domain.High) { // one that never varies has a scale of 1
			scale = math.Hypot(scale, output.Scale)
		}
	}
	for k := 0; k < len(j.frame.Outputs) && scale > 0; k++ {
		j.frame.Outputs[k].Scale = scale / math.Sqrt(float64(len(j.frame.Outputs)))
	}
}

// respond gives the frame a feature for poles to read, and the problem what they need.
func (j *Job) respond(raw encode.Raw) {
	layout := response.LayoutOf(j.frame.Schema.Targets)
	j.frame.Features = append(j.frame.Features, spec.Feature{Scale: j.frame.Inputs[0].High[0]})
	r := &search.Response{Feature: len(j.frame.Features), Mirrors: layout.Mirrors(), Passive: j.options.Passive, Layout: layout}
	unit, _ := response.Hertz(j.frame.Schema.Inputs[0].Name)
	r.Hertz = unit * j.frame.Inputs[0].High[0]
	for _, output := range j.frame.Outputs {
		r.Offsets = append(r.Offsets, complex(output.Center[0]/output.Scale, output.Center[1]/output.Scale))
		r.Scale = output.Scale
	}
	j.problem.Response = r
	j.encode(raw)
	j.method.start = poles.New
	if !j.onlyPoles() {
		j.method.start = contest.New
	}
}
