package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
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
	style := encode.Style{Unscaled: j.options.NoScale, RealForRealTargets: true}
	survey, err := encode.TakeSurvey(ctx, examples, style, data.NotMissing, true)
	if err != nil {
		return nil, err
	}
	if survey.Rows < capture.FewestSamples {
		return nil, fmt.Errorf("%s: a signal needs at least %d samples, and this has %d", data.Name(), capture.FewestSamples, survey.Rows)
	}
	frame, notes, err := survey.Model()
	if err != nil {
		return nil, err
	}
	options := *j.options.Signal
	options.Envelopes, options.FitAmplifier, options.Pool = j.method.name == raceMethod.name, j.fitAmplifier, j.problem.Pool
	record := capture.Record{Name: data.Name(), Inputs: survey.Sample.Inputs(), Targets: survey.Sample.Targets()}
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
	return slices.Concat(examples.Notes(), notes), j.readValidation(ctx)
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

// fitAmplifier models the record of the amplifier that a predistorter is for, in half of the job's time.
func (j *Job) fitAmplifier(ctx context.Context, r capture.Record) (*predict.Predictor, error) {
	const units = 125 // at which a model has nearly all of an amplifier's behaviour
	began := time.Now()
	table := func(planes simd.Mat) (*dataset.Table, error) {
		column := dataset.Reals("x", planes.Row(0))
		if planes.Rows == 2 {
			column.Kind, column.Im = dataset.Complex, planes.Row(1)
		}
		return dataset.NewTable(r.Name, column)
	}
	inputs, errInputs := table(r.Inputs)
	targets, errTargets := table(r.Targets)
	if err := cmp.Or(errInputs, errTargets); err != nil {
		return nil, err
	}
	problem := search.Problem{MaxUnits: units, Seed: j.problem.Seed, Pool: j.problem.Pool, Progress: func(int, int) {}}
	options := Options{Problem: problem, Signal: &study.Options{}, Time: j.options.Time / 2}
	amplifier, err := Prepare(ctx, intake.Data{Source: inputs, Targets: targets}, options)
	if err != nil {
		return nil, err
	}
	result, err := amplifier.Run(ctx, began)
	if err != nil {
		return nil, err
	}
	return result.Model, nil
}
