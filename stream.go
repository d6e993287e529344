package newel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/radio/capture"
	"github.com/newel-ml/newel/internal/radio/filter"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/internal/table/predict"
)

// StreamOptions say what a [Stream] gives besides the predictions.
type StreamOptions struct {
	// Scores adds a column with each class's probability.
	Scores bool
	// Interval, if not 0, adds columns that hold the true value with this probability.
	Interval float64
	// Inputs puts the input columns first. A signal model cannot.
	Inputs bool
	// Threads is the most that work at once, or 0 for one per CPU.
	Threads int
}

// A Stream predicts a table of any length, finding the inputs by name.
type Stream struct {
	// Fields describes the columns that Run gives: first one for each target, unless the inputs were asked for.
	Fields []dataset.Field

	// own is Fields without the inputs.
	own      []dataset.Field
	model    *Model
	examples *intake.Examples
	options  StreamOptions
	coverage predict.Coverage
}

// Stream prepares to predict the data's rows.
func (m *Model) Stream(data Data, options StreamOptions) (*Stream, error) {
	s := &Stream{Fields: slices.Clone(m.spec.Schema.Targets), model: m, options: options}
	if m.inverse() != nil { // its predictions are the amplifier's input
		s.Fields = slices.Clone(m.spec.Schema.Inputs)
	}
	if options.Scores {
		if m.spec.Classes() == nil {
			return nil, errors.New("the model is not a classifier, so it has no class scores")
		}
		for _, class := range m.spec.Classes() {
			s.Fields = append(s.Fields, dataset.Field{Name: "score_" + class, Kind: dataset.Real})
		}
	}
	var err error
	if options.Interval != 0 {
		s.coverage, err = m.predictor.Coverage(options.Interval)
		if err != nil {
			return nil, err
		}
		s.Fields = append(s.Fields, intervalFields(s.Fields)...)
	}
	s.own = s.Fields
	if options.Inputs && m.spec.Signal != nil {
		return nil, errors.New("a signal's predictions cannot be written beside its input")
	} else if options.Inputs {
		s.Fields = slices.Concat(m.spec.Schema.Inputs, s.own)
	}
	s.examples, err = data.match(m.spec, false)
	return s, err
}

// Run passes the predictions to write in batches, a row for each of the data's.
// The columns are valid until it returns. The notes say what the user should know about them.
func (s *Stream) Run(ctx context.Context, write func([]dataset.Column) error) (notes []string, err error) {
	defer parallel.Recover(&err)
	r := &streamRun{Stream: s, pool: parallel.NewPool(s.options.Threads), write: write}
	if s.model.spec.Signal != nil {
		notes, err = r.filter(ctx)
	} else {
		err = r.predict(ctx)
	}
	if err != nil {
		return nil, err
	}
	notes = append(s.examples.Notes(), notes...)
	notes = append(notes, r.unseen.Notes(s.model.predictor.Coder.Inputs)...)
	if s.options.Scores {
		notes = append(notes, s.model.scoreNotes()...)
	}
	if name := s.model.spec.Schema.Weights; name != "" && s.options.Interval != 0 {
		notes = append(notes, fmt.Sprintf("the intervals hold over rows of every weight together, since they do not read column %q", name))
	}
	if outside := r.outside.Load(); outside > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d rows have an input outside its training range", outside, r.rows))
	}
	if r.overflowed > 0 {
		notes = append(notes, fmt.Sprintf("the model overflows on %d rows, whose predictions are huge or not finite", r.overflowed))
	}
	return notes, nil
}

// A streamRun is one call of Run.
type streamRun struct {
	*Stream
	pool             *parallel.Pool
	write            func([]dataset.Column) error
	rows, overflowed int
	outside          atomic.Int64
	unseen           encode.UnseenCount
	// bounds has the intervals of the batch in hand, if they were asked for.
	bounds simd.Mat
}

// bound sets the intervals of some of the batch's rows, from the given one on.
func (r *streamRun) bound(predictions simd.Mat, from int, raw simd.Mat) {
	if r.options.Interval != 0 {
		r.model.predictor.Bounds(r.bounds.ColRange(from, predictions.Cols), predictions, raw, r.coverage)
	}
}

func (r *streamRun) reserveBounds(rows int) {
	if r.options.Interval != 0 {
		r.bounds = r.bounds.Reuse(2*len(r.model.spec.Targets), rows)
	}
}

// countUnusual counts the rows that are unlike the training rows.
func (r *streamRun) countUnusual(raw simd.Mat) {
	side := r.model.predictor.Coder.Inputs
	r.outside.Add(int64(side.CountOutside(raw)))
	r.unseen.Add(side, raw)
}

// count notes some predictions, and returns them as columns.
func (r *streamRun) count(predictions simd.Mat) []dataset.Column {
	r.rows, r.overflowed = r.rows+predictions.Cols, r.overflowed+len(predict.Overflows(predictions))
	return r.columns(predictions, r.bounds)
}

func (r *streamRun) predict(ctx context.Context) error {
	var predictions simd.Mat
	for batch, err := range r.examples.Scan(ctx) {
		if err != nil {
			return err
		}
		predictions = predictions.Reuse(r.model.OutputWidth(), batch.Rows)
		r.reserveBounds(batch.Rows)
		look := func(from int, raw simd.Mat) {
			r.countUnusual(raw)
			r.bound(predictions.ColRange(from, raw.Cols), from, raw)
		}
		if err := r.model.predictor.Batch(r.pool, predictions, batch, look); err != nil {
			return err
		}
		columns := r.count(predictions)
		if r.options.Inputs {
			columns = slices.Concat(batch.Inputs, columns)
		}
		if err := r.write(batch.Restore(columns)); err != nil {
			return err
		}
	}
	return nil
}

// filter is predict for a signal, whose predictions trail its input.
func (r *streamRun) filter(ctx context.Context) (notes []string, err error) {
	engine := filter.New(r.model.predictor)
	level := capture.NewLevelMeter(r.model.predictor.Coder.Inputs, r.model.spec.Inputs)
	emit := func(predictions simd.Mat) error {
		if predictions.Cols == 0 {
			return nil
		}
		r.reserveBounds(predictions.Cols)
		r.bound(predictions, 0, simd.Mat{})
		return r.write(r.count(predictions))
	}
	for raw, err := range r.model.predictor.Coder.ScanRaw(ctx, r.examples) {
		if err != nil {
			return nil, err
		}
		level.Add(raw.Inputs)
		if err := level.Check(r.examples.Name(), raw.Inputs.Cols < dataset.BlockRows); err != nil {
			return nil, err
		}
		r.countUnusual(raw.Inputs)
		engine.Take(raw.Inputs)
		if err := emit(engine.Give(r.pool)); err != nil {
			return nil, err
		}
	}
	if err := level.Check(r.examples.Name(), true); err != nil {
		return nil, err
	}
	err = emit(engine.Finish(r.pool))
	return filter.LimitNotes(engine.Limited()), err
}

func (s *Stream) columns(predictions, bounds simd.Mat) []dataset.Column {
	var columns []dataset.Column
	if classes := s.model.spec.Classes(); classes != nil {
		labels := make([]string, predictions.Cols)
		for row := range labels {
			labels[row] = classes[metric.Winner(predictions, row)]
		}
		columns = append(columns, dataset.Column{Text: labels})
		for k := range len(s.own) - 1 {
			columns = append(columns, dataset.Column{Re: predictions.Row(k)})
		}
	} else {
		for t := range s.model.spec.Targets {
			planes := s.model.predictor.Coder.Targets.Planes(predictions, t)
			columns = append(columns, dataset.Column{Re: planes.Row(0)})
			if planes.Rows == 2 {
				columns[t].Im = planes.Row(1)
			}
		}
		columns = append(columns, intervalColumns(s.own, bounds)...)
	}
	for i := range columns {
		columns[i].Field = s.own[i]
	}
	return columns
}

// intervalFields names a real target's two ends, or the radius of a complex target's disc.
func intervalFields(targets []dataset.Field) (fields []dataset.Field) {
	for _, target := range targets {
		suffixes := []string{"_low", "_high"}
		if target.Kind == dataset.Complex {
			suffixes = []string{"_radius"}
		}
		for _, suffix := range suffixes {
			fields = append(fields, dataset.Field{Name: target.Name + suffix, Kind: dataset.Real})
		}
	}
	return fields
}

func intervalColumns(targets []dataset.Field, bounds simd.Mat) (columns []dataset.Column) {
	for end := range bounds.Rows {
		if targets[end/2].Kind != dataset.Complex || end%2 == 1 {
			columns = append(columns, dataset.Column{Re: bounds.Row(end)})
		}
	}
	return columns
}
