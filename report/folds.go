package report

import (
	"context"
	"errors"
	"fmt"

	"github.com/newel-ml/newel"
)

// surveyTraining surveys the training rows and, in the same pass, those of them that the folds held out.
func (r *report) surveyTraining(ctx context.Context, options Options) (err error) {
	folds, scoring := options.OutOfFold, newel.EvaluateOptions{Threads: options.Threads}
	if folds == nil {
		r.train, err = r.newSurvey(ctx, options.Train, scoring, nil)
		return err
	}
	width := r.model.OutputWidth()
	if folds.Score.Units != r.Chosen || len(folds.Predictions) != width*len(folds.Rows) {
		return fmt.Errorf("the out-of-fold predictions are not those of this model's stair of %d units", r.Chosen)
	}
	predictions := map[int][][]float64{}
	for i, row := range folds.Rows {
		predictions[row] = append(predictions[row], folds.Predictions[i*width:][:width])
	}
	r.heldOut = r.blankSurvey(options.Train, folds.Score)
	r.heldOut.isOutOfFold = true
	r.train, err = r.newSurvey(ctx, options.Train, scoring, func(row int, e example, place func() string) {
		for _, e.predicted = range predictions[row] {
			r.add(r.heldOut, e, place)
		}
	})
	if err != nil {
		return err
	}
	if r.train.Rows != r.Rows || r.heldOut.seen != len(folds.Rows) {
		return errors.New("the out-of-fold predictions are not those of these training rows")
	}
	r.heldOut.shuffle()
	return nil
}

// foldNote says where the predictions of held-out rows come from, if that is not the model itself.
func (r *report) foldNote() string {
	if r.heldOut == nil || !r.heldOut.isOutOfFold {
		return ""
	}
	return "Each held-out row is predicted out of fold, by a fit that did not see it."
}
