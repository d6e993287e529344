package newel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/dsp"
	"github.com/newel-ml/newel/internal/encode"
	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/simd"
	"github.com/newel-ml/newel/internal/split"
	"github.com/newel-ml/newel/internal/taps"
	"github.com/newel-ml/newel/spec"
)

// SignalOptions steer the fit of rows that are samples in time. The zero value is right for most signals.
type SignalOptions struct {
	// Taps fixes the lags at which the inputs may be read, which are otherwise found from the data.
	Taps *Taps
	// LookAhead is the most samples beyond the delay that a prediction may read, 5 if nil.
	// With 0 no prediction depends on a later sample, even at the start of a record.
	LookAhead *int
	// Inverse fits a predistorter for the amplifier whose input and output the data holds.
	Inverse bool
	// Gain is what the predistorted amplifier should have, or 0 for the ratio of its peak output to its peak input.
	Gain float64
}

// Taps are the lags From to To. Lag 1 is the sample before the one predicted, and lag -1 the one after.
type Taps struct{ From, To int }

const (
	usualLookAhead = 5
	// maxTaps bounds the lags times the inputs.
	maxTaps = 512
	// A shorter record could not show a correlation, and spare samples to hold out.
	fewestSamples = 64
	// The weights are fitted to at most fittedSamples, in runs that are spread over the record.
	fittedSamples, fittedRuns = 1 << 16, 32
	extensionOrder            = 24
	// A band-limited input says nothing of the response outside its band, where a predistorter
	// will drive it. So weights off the main tap get this much more decay for each sample. It acts as white
	// noise, weaker than the errors, that passes with the main tap's gain.
	stiffnessPerSample = 0.02
)

func (s *SignalOptions) check(o *Options) error {
	switch t := s.Taps; {
	case o.Classify || o.Group != "" || o.KeepState || o.Basis != nil:
		return search.Refuse("a signal cannot be fitted with classes, groups, a state or a basis")
	case s.LookAhead != nil && (*s.LookAhead < 0 || *s.LookAhead > usualLookAhead):
		return search.Refuse("the look-ahead must be 0 to %d samples, not %d; for more, name the taps", usualLookAhead, *s.LookAhead)
	case s.Gain != 0 && !s.Inverse:
		return search.Refuse("only a predistorter has a gain; ask for the inverse too")
	case s.Gain < 0 || s.Gain != 0 && !network.Finite(s.Gain, 1/s.Gain):
		return search.Refuse("the gain must be a positive ratio of amplitudes, not %g", s.Gain)
	case t == nil:
		return nil
	case s.LookAhead != nil:
		return search.Refuse("the taps say how far to look ahead; give them or a look-ahead, not both")
	case t.From > t.To || t.From < -spec.MaxLag || t.To > spec.MaxLag || t.To-t.From >= maxTaps:
		return search.Refuse("taps %d:%d should rise, number at most %d, and lie within %d of 0", t.From, t.To, maxTaps, spec.MaxLag)
	}
	return nil
}

// A signalJob is what a job knows of a signal besides its frame.
type signalJob struct {
	SignalOptions
	// unlagged is the frame with a feature for each channel, and coder its coder, made before it has a history.
	unlagged spec.Model
	coder    *encode.Coder
	window   taps.Window
	// head is the start of the training record.
	head record
	// rehearsal is set for a predistorter.
	rehearsal *rehearsal
}

// readSignal is read for a signal.
func (j *job) readSignal(ctx context.Context, data Data) (notes []string, err error) {
	if data.DropMissing {
		return nil, errSignalGaps
	}
	examples, err := j.options.assign(data)
	if err != nil {
		return nil, err
	}
	if err := checkSignalColumns(examples.Schema(), j.options.Signal.Inverse); err != nil {
		return nil, fmt.Errorf("%s: %w", data.name(), err)
	}
	survey, err := encode.TakeSurvey(ctx, examples, true)
	if err != nil {
		return nil, err
	}
	if survey.Rows < fewestSamples {
		return nil, fmt.Errorf("%s: a signal needs at least %d samples, and this has %d", data.name(), fewestSamples, survey.Rows)
	}
	frame, notes, err := survey.Model(encode.Style{Unscaled: j.options.NoScale, RealForRealTargets: true})
	if err != nil {
		return nil, err
	}
	s := &signalJob{SignalOptions: *j.options.Signal, unlagged: *frame}
	r, err := s.study(ctx, j, record{data.name(), survey.Sample.Inputs(), survey.Sample.Targets()})
	if err != nil {
		return nil, err
	}
	j.signal, j.frame = s, s.frame()
	j.coder = encode.NewCoder(j.frame)
	s.pose(&j.problem, r)
	if j.method.name == Race { // only envelopes keep an offset from folding into weights
		j.problem.Signal.Params = s.params()
	}
	return slices.Concat(examples.Notes(), notes), s.readValidation(ctx, j)
}

func checkSignalColumns(schema dataset.Schema, inverse bool) error {
	for _, field := range slices.Concat(schema.Inputs, schema.Targets) {
		if field.Kind == dataset.Text {
			return fmt.Errorf("column %q is text, and a signal's columns must be numbers; leave it out with --ignore", field.Name)
		}
	}
	switch {
	case max(len(schema.Inputs), len(schema.Targets)) > spec.MaxChannels:
		return fmt.Errorf("a signal has at most %d inputs and %[1]d outputs, a column or a pair each, with a row for each sample", spec.MaxChannels)
	case inverse && (len(schema.Inputs) != 1 || len(schema.Targets) != 1 || schema.Inputs[0].Kind != schema.Targets[0].Kind):
		return errors.New("a predistorter needs one input and one output, both real or both complex; name them with --inputs and --target")
	}
	return nil
}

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

// frame returns the model without stairs, with a feature for each channel at each lag.
func (s *signalJob) frame() *spec.Model {
	m := s.unlagged
	m.Features = nil
	for _, lag := range s.window.Lags {
		for _, feature := range s.unlagged.Features {
			feature.Lag = lag
			m.Features = append(m.Features, feature)
		}
	}
	return &m
}

// encode returns a record's channels and outputs.
func (s *signalJob) encode(r record) network.Rows {
	inputs := r.inputs.Clone()
	s.coder.Prepare(inputs)
	return s.coder.Rows(network.Rows{}, inputs, r.targets)
}

// runs returns the samples of a record to fit or to score: those inside it, or an even share of them.
func (s *signalJob) runs(length int) (runs []taps.Run) {
	first, count := s.window.Inside(length)
	if count <= fittedSamples {
		return []taps.Run{{First: first, Count: count}}
	}
	for i := range fittedRuns {
		runs = append(runs, taps.Run{First: first + i*count/fittedRuns, Count: fittedSamples / fittedRuns})
	}
	return runs
}

// pose gives a problem the record's rows.
func (s *signalJob) pose(p *search.Problem, r record) {
	encoded, runs := s.encode(r), s.runs(r.inputs.Cols)
	first, count := s.window.Inside(encoded.Len())
	p.Rows, p.Total = s.window.Rows(network.Rows{}, encoded, runs...), count
	// Runs are long beside a signal's memory, and many enough to sample all its moods.
	const shortestRun, fewestRuns, mostRuns = 256, 12, 48
	p.Specimens = split.Runs(p.Rows.Len(), max(fewestRuns, min(mostRuns, p.Rows.Len()/shortestRun)))
	p.Scan = func(ctx context.Context) iter.Seq2[network.Rows, error] {
		return func(yield func(network.Rows, error) bool) {
			var rows network.Rows
			for done := 0; done < count; done += dataset.BlockRows {
				rows = s.window.Rows(rows, encoded, taps.Run{First: first + done, Count: min(dataset.BlockRows, count-done)})
				if err := ctx.Err(); !yield(rows, err) || err != nil {
					return
				}
			}
		}
	}
	stiffness := max(1, stiffnessPerSample*float64(p.Rows.Len()))
	p.Signal = &search.Signal{Near: s.window.Near, Terms: s.window.Terms(stiffness), Stiffness: stiffness}
	p.Signal.Centred = slices.ContainsFunc(s.unlagged.Outputs, func(o spec.Output) bool { return o.Center != [2]float64{} })
	for _, run := range runs {
		p.Signal.Samples = append(p.Signal.Samples, network.Span(run.First, run.Count)...)
	}
	head := min(r.inputs.Cols, first+edgeSamples+extensionOrder)
	s.head = record{inputs: r.inputs.ColRange(0, head).Clone(), targets: r.targets.ColRange(0, head).Clone()}
}

// params counts the real numbers in the channels' images and offsets.
func (s *signalJob) params() (count int) {
	var numbers []float64
	for _, feature := range s.unlagged.Features {
		numbers = append(numbers, feature.Center[:]...)
	}
	for _, channel := range s.unlagged.Signal.Channels {
		numbers = append(numbers, channel.Image[:]...)
	}
	return len(slices.DeleteFunc(numbers, func(x float64) bool { return x == 0 }))
}

func (s *signalJob) readValidation(ctx context.Context, j *job) error {
	data := j.options.Validation
	if data.Source == nil {
		return nil
	}
	examples, err := data.matchModel(j.frame, true)
	if err != nil {
		return err
	}
	r, err := readRecord(ctx, data, s.coder, examples)
	if err != nil {
		return err
	}
	if _, err := r.link(s.coder); err != nil {
		return err
	}
	r = s.lesson(r)
	if err := s.checkWindow(r); err != nil {
		return err
	}
	j.problem.Validation = s.window.Rows(network.Rows{}, s.encode(r), s.runs(r.inputs.Cols)...)
	return nil
}

// finish drops the taps that no stair reads. If the training record plainly
// began from rest, as a simulation does, it takes others to do so too.
func (s *signalJob) finish(m *spec.Model) {
	blocks := make([]network.Block, len(m.Bases))
	for i, basis := range m.Bases {
		blocks[i].Reads = basis.Reads
	}
	m.Features = encode.Narrow(m.Features, blocks)
	for i := range m.Bases {
		m.Bases[i].Reads = blocks[i].Reads
	}
	atRest := *m
	atRest.Signal = new(*m.Signal)
	atRest.Signal.Channels = slices.Clone(m.Signal.Channels)
	for i := range m.Inputs {
		atRest.Signal.Channels[i].Extension, atRest.Signal.Channels[i].Peak = nil, 0
	}
	headError := func(m *spec.Model) float64 {
		errors, _ := newModel(m, m.Chosen).respond(nil, s.head.inputs)
		errors.AddScaled(-1, s.head.targets)
		return errors.ColRange(0, max(0, errors.Cols-extensionOrder-m.Latency())).SumSquares()
	}
	if headError(&atRest) < headError(m)/2 {
		*m = atRest
	}
}
