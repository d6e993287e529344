package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/predistort"
	"github.com/newel-ml/newel/internal/radio/receiver"
	"github.com/newel-ml/newel/internal/radio/study"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// readSignal is read for a signal.
func (j *Job) readSignal(ctx context.Context, data intake.Data) (notes []string, err error) {
	examples, err := data.Assign(j.options.Roles)
	if err != nil {
		return nil, err
	}
	examples.RefuseGaps()
	if err := study.CheckColumns(examples.Schema(), j.options.Signal.Inverse); err != nil {
		return nil, fmt.Errorf("%s: %w", data.Name(), err)
	}
	options := *j.options.Signal
	options.Envelopes, options.Pool = j.method.name == raceMethod.name, j.problem.Pool
	aligned, err := j.readCapture(ctx, data, examples)
	if err != nil {
		return nil, err
	}
	record := aligned.Record
	options.Capture = aligned.Found
	if options.Inverse {
		if options.Plan, err = j.planPredistorter(ctx, aligned); err != nil {
			return nil, err
		}
		record = options.Plan.Record(record)
	}
	frame, notes, err := j.frameRecord(ctx, record)
	if err != nil {
		return nil, err
	}
	frame.Rows = aligned.Targets.Cols
	if aligned.Mirrored {
		notes = append(notes, "the output follows the conjugate of the input, so its distortion cannot be modelled; "+
			"add or leave out --conjugate")
	}
	if options.Inverse && predistort.LooksPredistorted(aligned.Record) {
		notes = append(notes, "the input leaks more beside its band than the output does, as a predistorted drive would, and such a capture "+
			"hides the distortion; if it is one, fit the capture of the plain signal, and give this one with --refine DRIVE,OUTPUT")
	}
	signal, training, err := study.New(ctx, frame, record, options)
	if errors.Is(err, study.ErrTooManyTaps) {
		return nil, search.Refuse("%v", err)
	}
	if err != nil {
		return nil, err
	}
	j.signal, j.frame = signal, signal.Frame()
	j.coder = encode.NewCoder(j.frame)
	j.poseSignal(training)
	if options.Inverse && j.problem.Unit == "" {
		j.problem.Signal.Emphasis = options.Plan.Emphasis(record)
	}
	return slices.Concat(examples.Notes(), notes), j.readValidation(ctx)
}

// readCapture reads a record, and undoes what its receiver did.
func (j *Job) readCapture(ctx context.Context, data intake.Data, examples *intake.Examples) (receiver.Aligned, error) {
	r, err := capture.ReadToFit(ctx, data.Name(), examples, data.NotMissing)
	if err != nil {
		return receiver.Aligned{}, err
	}
	if samples := min(r.Inputs.Cols, r.Targets.Cols); samples < capture.FewestSamples {
		return receiver.Aligned{}, fmt.Errorf("%s: a signal needs at least %d samples, and this has %d",
			r.Name, capture.FewestSamples, samples)
	}
	o := j.options.Signal
	// A real system may be slow, and its delay is then no more than the peak of a correlation.
	options := receiver.Options{WholeDelay: o.Inverse && r.Targets.Rows == 2, AnyDelay: o.Taps != nil && !o.Inverse}
	options.Conjugate, options.Pool = o.Conjugate, j.problem.Pool
	return receiver.Align(ctx, r, options)
}

// frameRecord returns the frame that an aligned record would have as a table.
func (j *Job) frameRecord(ctx context.Context, r capture.Record) (*spec.Model, []string, error) {
	data, err := r.Data()
	if err != nil {
		return nil, nil, err
	}
	examples, err := intake.Match(data.Source, data.Targets, r.Schema, intake.MatchOptions{Targets: true})
	if err != nil {
		return nil, nil, err
	}
	style := encode.Style{Unscaled: j.options.NoScale, RealForRealTargets: true}
	survey, err := encode.TakeSurvey(ctx, examples, style, data.NotMissing, false)
	if err != nil {
		return nil, nil, err
	}
	return survey.Model()
}

// planPredistorter models the amplifier from its first capture and any later ones, in half of the job's time.
func (j *Job) planPredistorter(ctx context.Context, first receiver.Aligned) (*predistort.Plan, error) {
	o, captures := j.options.Signal, []receiver.Aligned{first}
	for _, data := range o.Refine {
		examples, err := matchCapture(data, first.Schema)
		if err != nil {
			return nil, err
		}
		later, err := j.readCapture(ctx, data, examples)
		if err != nil {
			return nil, err
		}
		captures = append(captures, later)
	}
	options := predistort.Options{Gain: o.Gain, Image: o.Image, Time: j.options.Time / 2, FitReal: j.fitAmplifier, Pool: j.problem.Pool}
	return predistort.New(ctx, captures, options)
}

// matchCapture finds a later capture's columns. A file with only a drive has it under the output's name, as predict writes it.
func matchCapture(data intake.Data, schema dataset.Schema) (*intake.Examples, error) {
	examples, err := data.Match(&spec.Model{Schema: schema}, true)
	if err != nil && data.Source != nil && data.Targets != nil {
		if alone, errAlone := data.Assign(dataset.Roles{}); errAlone == nil && study.CheckColumns(alone.Schema(), true) == nil &&
			alone.Schema().Inputs[0].Kind == schema.Inputs[0].Kind {
			return alone, nil
		}
	}
	return examples, err
}

// addFloor adds to a predistorter's errors that of its amplifier's model, since the drive that it was fitted to is no better.
func (j *Job) addFloor(stair *spec.Stair) {
	if floor := j.signal.Floor(); floor > 0 {
		stair.TrainMSE[0] += floor
		if stair.HeldOut != nil {
			stair.HeldOut.MSE[0] += floor
		}
	}
}

// poseSignal gives the problem a record's rows.
func (j *Job) poseSignal(t study.Training) {
	p := &j.problem
	p.Rows, p.Total, p.Scan = t.Rows, t.Total, t.Scan
	// Runs are long beside a signal's memory, and many enough to sample all its moods.
	const shortestRun, fewestRuns, mostRuns = 256, 12, 48
	p.Specimens = validate.Runs(p.Rows.Len(), max(fewestRuns, min(mostRuns, p.Rows.Len()/shortestRun)))
	// A band-limited input says nothing of the response outside its band, where a predistorter
	// will drive it. So weights off the main tap get this much more decay for each sample. It acts as white
	// noise, weaker than the errors, that passes with the main tap's gain.
	const stiffnessPerSample = 0.02
	stiffness := max(1, stiffnessPerSample*float64(p.Rows.Len()))
	p.Signal = &search.Signal{Near: t.Window.Near, Terms: t.Window.Terms(stiffness), Stiffness: stiffness, Samples: t.Samples}
	p.Signal.Centred = slices.ContainsFunc(j.frame.Outputs, func(o spec.Output) bool { return o.Center != [2]float64{} })
	if j.signal.Envelopes { // only they keep an offset from folding into weights
		p.Signal.Params = j.signal.Params()
	}
}

// fitAmplifier models the record of an amplifier of real signals.
func (j *Job) fitAmplifier(ctx context.Context, r capture.Record) (*predict.Predictor, error) {
	const units = 125 // at which a model has nearly all of an amplifier's behaviour
	began := time.Now()
	data, err := r.Data()
	if err != nil {
		return nil, err
	}
	problem := search.Problem{MaxUnits: units, Seed: j.problem.Seed, Pool: j.problem.Pool, Progress: func(int, int) {}}
	options := Options{Problem: problem, Signal: &study.Options{}, Time: j.options.Time / 2}
	amplifier, err := Prepare(ctx, data, options)
	if err != nil {
		return nil, err
	}
	result, err := amplifier.Run(ctx, began)
	if err != nil {
		return nil, err
	}
	return result.Model, nil
}
