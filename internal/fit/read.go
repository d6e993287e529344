package fit

import (
	"context"
	"iter"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
)

// read surveys the data, fixes its scaling and gives it to the problem.
func (j *Job) read(ctx context.Context, data intake.Data) (notes []string, err error) {
	o := &j.options
	examples, err := data.Assign(o.Roles)
	if err != nil {
		return nil, err
	}
	survey, err := encode.TakeSurvey(ctx, examples, data.NotMissing, !j.method.streams)
	if err != nil {
		return nil, err
	}
	j.frame, notes, err = survey.Model(encode.Style{Unscaled: o.NoScale, RealForRealTargets: j.method.streams})
	if err != nil {
		return nil, err
	}
	j.coder, j.inputs = encode.NewCoder(j.frame), survey.Sample.Inputs()

	p := &j.problem
	p.Rows, p.Total = j.coder.Rows(network.Rows{}, j.inputs, survey.Sample.Targets()), survey.Rows
	p.Specimens = survey.Sample.Specimens().Loosen(len(j.frame.Features))
	p.Scan = func(ctx context.Context) iter.Seq2[network.Rows, error] { return j.coder.Scan(ctx, examples) }
	if p.Rows.Len() == p.Total {
		p.Scan = scanMemory(p.Rows)
	}
	return slices.Concat(examples.Notes(), notes, capture.Hint(j.frame.Schema, j.inputs, survey.Sample.Targets())), j.readValidation(ctx)
}

// readValidation gives the problem what it needs to score held-out rows: the classes, and any rows of the user's.
func (j *Job) readValidation(ctx context.Context) error {
	p := &j.problem
	if j.frame.Classes() != nil {
		for _, output := range j.frame.Outputs {
			p.Classes = append(p.Classes, output.Center[0])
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
		p.Validation, err = j.coder.Load(ctx, validation)
	}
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
