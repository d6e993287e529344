// Package study prepares a signal for a fit. It finds the delay, the scaling and the taps, and turns records into rows.
package study

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/dsp"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/radio/predistort"
	"github.com/newel-ml/newel/internal/radio/taps"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// Options steer a study. Those that are encoded are the user's, as package newel documents them, and identify a checkpoint.
type Options struct {
	Taps      *Taps
	LookAhead *int
	Conjugate bool
	Inverse   bool
	Gain      float64
	Image     string
	Refine    []intake.Data `json:"-"`

	// Envelopes says that the method fits envelope terms, without which a modulator's faults would fold into the weights.
	Envelopes bool `json:"-"`
	// Capture says how the record was aligned, and Plan is set if it is a predistorter's.
	Capture spec.Capture     `json:"-"`
	Plan    *predistort.Plan `json:"-"`
	Pool    *parallel.Pool   `json:"-"`
}

// Taps are the lags From to To.
type Taps struct{ From, To int }

const (
	// UsualLookAhead is the most samples beyond the delay that a prediction reads, unless the taps are named.
	UsualLookAhead = 5
	// MaxTaps bounds the lags times the inputs.
	MaxTaps        = 512
	extensionOrder = 24
)

// ErrTooManyTaps is wrapped by the error for a window past MaxTaps.
var ErrTooManyTaps = fmt.Errorf("more than the limit of %d in all", MaxTaps)

// A Study is what a fit knows of a signal before it has any weights.
type Study struct {
	Options
	// unlagged is the frame with a feature for each channel, and coder its coder, made before it has a history.
	unlagged spec.Model
	coder    *encode.Coder
	window   taps.Window
	// head is the start of the training record, and record all of it.
	head, record capture.Record
}

// New studies a record, given the frame that it would have as a table. It also returns the rows to fit.
func New(ctx context.Context, frame *spec.Model, r capture.Record, options Options) (*Study, Training, error) {
	s := &Study{Options: options, unlagged: *frame, record: r}
	if err := s.examine(ctx, r); err != nil {
		return nil, Training{}, err
	}
	first, _ := s.window.Inside(r.Inputs.Cols)
	head := min(r.Inputs.Cols, first+capture.EdgeSamples+extensionOrder)
	s.head = capture.Record{Inputs: r.Inputs.ColRange(0, head).Clone(), Targets: r.Targets.ColRange(0, head).Clone()}
	return s, s.training(r), nil
}

// examine finds the delay, the scaling and the taps.
func (s *Study) examine(ctx context.Context, r capture.Record) error {
	m := &s.unlagged
	m.Signal = &spec.Signal{Channels: make([]spec.Channel, len(m.Inputs)), Capture: &s.Capture}
	if p := s.Plan; p != nil {
		m.Signal.Inverse, m.Signal.Limit, m.Signal.Channels[0].Limit = &p.Inverse, p.DriveLimit, p.InputLimit
	} else {
		link, err := r.Link()
		if err != nil {
			return err
		}
		m.Signal.Delay = link.Delay
	}
	if t := s.Taps; t != nil {
		m.Signal.Delay = max(t.From, min(m.Signal.Delay, t.To))
	}
	m.Signal.Power = dsp.Power(r.Targets) / float64(len(m.Targets))
	s.uncentre()
	s.coder = encode.NewCoder(m)
	finder := taps.NewFinder(ctx, s.Pool, s.coder.Rows(network.Rows{}, r.Inputs, r.Targets), m.Signal.Delay)
	causal := false
	if t := s.Taps; t != nil {
		s.window, causal = finder.Window(network.Span(t.From, t.To-t.From+1)), t.From >= 0
	} else {
		ahead := *cmp.Or(s.LookAhead, new(UsualLookAhead))
		causal = ahead == 0
		if causal && m.Signal.Delay < 0 {
			return fmt.Errorf("%s: the output leads the input by %d samples, so a model must look ahead; "+
				"allow that, or align the records", r.Name, -m.Signal.Delay)
		}
		s.window, m.Signal.Delay = finder.Find(ahead)
	}
	if err := s.checkWindow(r); err != nil {
		return err
	}
	s.window.Distorted, s.window.Limited = finder.Distorted(s.window), s.Plan != nil
	if m.Complex && s.Envelopes {
		s.findModulators(finder)
	}
	s.findExtensions(r.Inputs, causal)
	return ctx.Err()
}

func (s *Study) checkWindow(r capture.Record) error {
	lags := s.window.Lags
	if len(lags)*s.window.Channels > MaxTaps {
		return fmt.Errorf("%d taps of %d inputs are %w", len(lags), s.window.Channels, ErrTooManyTaps)
	}
	if _, count := s.window.Inside(r.Inputs.Cols); count < capture.FewestSamples/2 {
		return fmt.Errorf("%s: only %d of the %d samples have all of the taps %d:%d inside the record; use a longer one",
			r.Name, count, r.Inputs.Cols, lags[0], lags[len(lags)-1])
	}
	return nil
}

// uncentre leaves complex columns their own origin, which envelopes are measured from.
// An offset costs a parameter, so other columns are centred only if theirs is large.
func (s *Study) uncentre() {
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

func (s *Study) findModulators(finder *taps.Finder) {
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
func (s *Study) findExtensions(inputs simd.Mat, causal bool) {
	length := min(inputs.Cols, fittedSamples)
	inputs = inputs.ColRange(dsp.Busiest(inputs, length), length).Clone()
	filter.Prepare(inputs, s.coder.Inputs, s.unlagged.Signal.Channels)
	for i := range s.unlagged.Inputs {
		e := dsp.Extender{Weights: [][2]float64{{1}}}
		if !causal {
			e = dsp.NewExtender(s.coder.Inputs.Planes(inputs, i), min(extensionOrder, length/8))
		}
		channel := &s.unlagged.Signal.Channels[i]
		channel.Extension, channel.Peak = e.Weights, e.Peak
	}
}
