package newel

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/radio/taps"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

const (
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
	survey, err := encode.TakeSurvey(ctx, examples, data.NotMissing, true)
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
	p.Specimens = validate.Runs(p.Rows.Len(), max(fewestRuns, min(mostRuns, p.Rows.Len()/shortestRun)))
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
	examples, err := data.match(j.frame, true)
	if err != nil {
		return err
	}
	if err := encode.CheckFills(ctx, examples, data.NotMissing); err != nil {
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
