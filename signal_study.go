package newel

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/taps"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// study finds the delay, the scaling and the taps. It returns the record that the model is to be fitted to.
func (s *signalJob) study(ctx context.Context, j *job, r record) (record, error) {
	m := &s.unlagged
	link, err := r.link(encode.NewCoder(m))
	if err != nil {
		return r, err
	}
	m.Signal = &spec.Signal{Delay: link.Delay, Channels: make([]spec.Channel, len(m.Inputs))}
	if s.Inverse {
		s.invert(r)
		if s.rehearsal, err = newRehearsal(ctx, j, r, m.Signal); err != nil {
			return r, err
		}
		if r = s.lesson(r); r.inputs.Cols < fewestSamples {
			return r, fmt.Errorf("%s: a predistorter needs at least %d samples beyond the delay", r.name, fewestSamples+2*edgeSamples)
		}
	}
	if t := s.Taps; t != nil {
		m.Signal.Delay = max(t.From, min(m.Signal.Delay, t.To))
	}
	m.Signal.Power = dsp.Power(r.targets) / float64(len(m.Targets))
	s.uncentre()
	s.coder = encode.NewCoder(m)
	finder := taps.NewFinder(ctx, j.problem.Pool, s.coder.Rows(network.Rows{}, r.inputs, r.targets), m.Signal.Delay)
	causal := false
	if t := s.Taps; t != nil {
		s.window, causal = finder.Window(network.Span(t.From, t.To-t.From+1)), t.From >= 0
	} else {
		ahead := *cmp.Or(s.LookAhead, new(usualLookAhead))
		if causal = ahead == 0; causal && m.Signal.Delay < 0 {
			return r, fmt.Errorf("%s: the output leads the input by %d samples, so a model must look ahead; allow that, or align the records", r.name, -m.Signal.Delay)
		}
		s.window, m.Signal.Delay = finder.Find(ahead)
	}
	if err := s.checkWindow(r); err != nil {
		return r, err
	}
	s.window.Distorted = finder.Distorted(s.window)
	if m.Complex && j.method.name == Race {
		s.findModulators(finder)
	}
	s.findExtensions(r.inputs, causal)
	return r, ctx.Err()
}

func (s *signalJob) checkWindow(r record) error {
	lags := s.window.Lags
	if len(lags)*s.window.Channels > maxTaps {
		return search.Refuse("%d taps of %d inputs are more than the limit of %d in all", len(lags), s.window.Channels, maxTaps)
	}
	if _, count := s.window.Inside(r.inputs.Cols); count < fewestSamples/2 {
		return fmt.Errorf("%s: only %d of the %d samples have all of the taps %d:%d inside the record; use a longer one", r.name, count, r.inputs.Cols, lags[0], lags[len(lags)-1])
	}
	return nil
}

// uncentre leaves complex columns their own origin, which envelopes are measured from.
// An offset costs a parameter, so other columns are centred only if theirs is large.
func (s *signalJob) uncentre() {
	const slight = 0.5
	m := &s.unlagged
	for i := range m.Features {
		if f := &m.Features[i]; m.Schema.Inputs[f.Column].Kind == dataset.Complex || math.Abs(f.Center[0]) < slight*f.Scale {
			f.Center, f.Scale = [2]float64{}, math.Hypot(f.Scale, math.Hypot(f.Center[0], f.Center[1]))
		}
	}
	for k := range m.Outputs {
		if o := &m.Outputs[k]; math.Hypot(o.Center[0], o.Center[1]) < slight*o.Scale {
			o.Center = [2]float64{}
		}
	}
}

func (s *signalJob) findModulators(finder *taps.Finder) {
	m := &s.unlagged
	for i := range m.Features {
		if f := &m.Features[i]; m.Schema.Inputs[f.Column].Kind == dataset.Complex {
			found := finder.Modulator(s.window, i)
			m.Signal.Channels[f.Column].Image = [2]float64{real(found.Image), imag(found.Image)}
			f.Center = [2]float64{0 - f.Scale*real(found.Leak), 0 - f.Scale*imag(found.Leak)}
		}
	}
}

// findExtensions says how to make up the time around a record. A causal model can only hold the first sample.
func (s *signalJob) findExtensions(inputs simd.Mat, causal bool) {
	length := min(inputs.Cols, fittedSamples)
	inputs = inputs.ColRange(dsp.Busiest(inputs, length), length).Clone()
	s.coder.Prepare(inputs)
	for i := range s.unlagged.Inputs {
		e := dsp.Extender{Weights: [][2]float64{{1}}}
		if !causal {
			e = dsp.NewExtender(s.coder.Inputs.Planes(inputs, i), min(extensionOrder, length/8))
		}
		channel := &s.unlagged.Signal.Channels[i]
		channel.Extension, channel.Peak = e.Weights, e.Peak
	}
}
