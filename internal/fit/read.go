package fit

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/method/race"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// read surveys the data, fixes its scaling and gives it to the problem.
func (j *Job) read(ctx context.Context, data intake.Data) (notes []string, err error) {
	o := &j.options
	examples, err := data.Assign(o.Roles)
	if err != nil {
		return nil, err
	}
	if data.Weights != "" && (j.method.plain || j.method.name == "reil") {
		return nil, search.Refuse("method %s weighs all rows alike, as its paper does; use the default method, or instant", j.method.name)
	}
	style := encode.Style{Unscaled: o.NoScale, RealForRealTargets: j.method.streams, Factors: j.mayRace() && race.HasKernels(&j.problem)}
	style.Factors = style.Factors && !j.hasMaxError()
	survey, err := encode.TakeSurvey(ctx, examples, style, data.NotMissing, !j.method.streams)
	if err != nil {
		return nil, err
	}
	j.frame, notes, err = survey.Model()
	if err != nil {
		return nil, err
	}
	survey.ModelGaps(ctx, j.frame, o.MaxParams)
	raw := survey.Sample.Raw()
	j.sample, j.inputs = survey.Sample, raw.Inputs
	responds, err := j.mayRespond()
	if err != nil {
		return nil, err
	}
	if responds {
		j.shareScale()
	}
	j.encode(raw)

	p := &j.problem
	p.Total, p.Factors = survey.Rows, factorsOf(j.frame)
	if err := j.readValidation(ctx); err != nil {
		return nil, err
	}
	if err := j.aimAtMaxError(raw); err != nil {
		return nil, err
	}
	if j.onlyPoles() {
		j.method = raceMethod
	}
	if j.method.name == auto {
		var why string
		j.method, why = pickMethod(p, len(o.Log) > 0, responds)
		notes = append(notes, fmt.Sprintf("the method is %s, because %s", j.method.name, why))
	}
	if j.method.name == raceMethod.name && j.frame.Classes() != nil {
		j.useLogits()
		j.encode(raw)
		if err := j.readValidation(ctx); err != nil {
			return nil, err
		}
	}
	if !j.method.plain {
		known := validate.Known{Groups: survey.Sample.Groups, Times: survey.Sample.Times, Name: j.nameFeature}
		for _, levels := range p.Factors {
			known.Levels += levels
		}
		p.Specimens = validate.Study(p.Rows, known)
	}
	if responds {
		p.Specimens = p.Specimens.Along(raw.Inputs.Row(0))
	}
	if p.Specimens.Note != "" && o.Validation.Source == nil && j.method.name != "reil" {
		notes = append(notes, p.Specimens.Note)
	}
	if err := j.warp(ctx, data, raw); err != nil {
		return nil, err
	}
	if responds {
		j.respond(raw)
		notes = append(notes, j.gapNotes()...)
		if err := j.readValidation(ctx); err != nil {
			return nil, err
		}
	}
	p.Scan = func(ctx context.Context) iter.Seq2[network.Rows, error] { return j.coder.Scan(ctx, examples) }
	if p.Rows.Len() == p.Total {
		p.Scan = scanMemory(p.Rows)
	}
	return slices.Concat(examples.Notes(), notes, capture.Hint(j.frame.Schema, j.inputs, raw.Targets)), nil
}

// reserveImputation takes the imputation's numbers from those that a search may spend. A constant needs none of them.
func (j *Job) reserveImputation() {
	if limit := j.options.MaxParams; limit > 0 {
		constant := j.frame.NumberLen() * len(j.frame.Outputs)
		j.problem.MaxParams = max(limit-j.frame.Imputation.Params(), min(limit, constant))
	}
}

// mayRace reports whether the method is race, or will be if the data suits it.
func (j *Job) mayRace() bool {
	return j.method.name == raceMethod.name || j.method.name == auto && !j.problem.KeepState
}

// encode gives the problem its rows, as the frame now has them.
func (j *Job) encode(raw encode.Raw) {
	j.coder = encode.NewCoder(j.frame)
	j.problem.Rows = j.coder.WeightedRows(j.problem.Rows, raw)
}

// factorsOf returns the number of levels of each feature that numbers them.
func factorsOf(frame *spec.Model) (factors []int) {
	for _, feature := range frame.Features {
		if feature.Part == spec.Number {
			factors = append(factors, len(frame.Inputs[feature.Column].Levels))
		}
	}
	return factors
}

func (j *Job) nameFeature(feature int) string {
	return j.frame.Schema.Inputs[j.frame.Features[feature-1].Column].Name
}

// readValidation gives the problem what it needs to score held-out rows: the classes, and any rows of the user's.
func (j *Job) readValidation(ctx context.Context) error {
	p := &j.problem
	if j.frame.Classes() != nil {
		p.Loss.Shares = nil
		for _, output := range j.frame.Outputs {
			p.Loss.Shares = append(p.Loss.Shares, output.Center[0])
		}
	}
	data := j.options.Validation
	if data.Source == nil {
		return nil
	}
	validation, err := data.Match(j.frame, true)
	if err != nil {
		return err
	}
	if err := encode.CheckFills(ctx, validation, data.NotMissing); err != nil {
		return err
	}
	if j.signal != nil {
		p.Validation, err = j.signal.Validation(ctx, data.Name(), validation)
	} else {
		p.Validation, j.validationInputs, err = j.coder.Load(ctx, validation)
	}
	// Only their ratios count, and those of the training rows have a mean of 1 too.
	simd.Scale(p.Validation.Weights, math.Sqrt(float64(p.Validation.Len())/p.Validation.Weight()), p.Validation.Weights)
	return err
}

// scanMemory spares reading the data again when the sample is all of it.
func scanMemory(rows network.Rows) func(context.Context) iter.Seq2[network.Rows, error] {
	return func(ctx context.Context) iter.Seq2[network.Rows, error] {
		return func(yield func(network.Rows, error) bool) {
			for from := 0; from < rows.Len(); from += dataset.BlockRows {
				if err := ctx.Err(); !yield(rows.Slice(from, dataset.BlockRows), err) || err != nil {
					return
				}
			}
		}
	}
}
