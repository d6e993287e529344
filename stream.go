package newel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/intake"
	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/simd"
)

// StreamOptions say what a [Stream] gives besides the predictions.
type StreamOptions struct {
	// Scores adds a column with each class's score.
	Scores bool
	// Interval, if not 0, adds columns that hold the true value with this probability.
	Interval float64
	// Threads is the most that work at once, or 0 for one per CPU.
	Threads int
}

// A Stream predicts a table of any length, finding the inputs by name.
type Stream struct {
	// Fields describes the columns that Run gives: first one for each target.
	Fields []dataset.Field

	model    *Model
	examples *intake.Examples
	options  StreamOptions
	radii    []float64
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
		if s.radii, err = m.Interval(options.Interval); err != nil {
			return nil, err
		}
		s.Fields = append(s.Fields, intervalFields(s.Fields)...)
	}
	s.examples, err = data.matchModel(m.spec, false)
	return s, err
}

// Run passes the predictions to write in batches, a row for each of the data's.
// The columns are valid until it returns. The notes say what the user should know about them.
func (s *Stream) Run(ctx context.Context, write func([]dataset.Column) error) (notes []string, err error) {
	m, pool := s.model, parallel.NewPool(s.options.Threads)
	var predictions simd.Mat
	var rows, outside, overflowed int
	var filter *Filter
	if m.spec.Signal != nil {
		filter = m.newFilter()
	}
	// A filter's predictions trail its input, so they go with no batch.
	emit := func(predictions simd.Mat, batch *intake.Batch) error {
		overflowed += len(overflows(predictions))
		switch {
		case batch != nil:
			return write(batch.Restore(s.columns(predictions)))
		case predictions.Cols > 0:
			return write(s.columns(predictions))
		}
		return nil
	}
	for raw, err := range m.coder.ScanRaw(ctx, s.examples) {
		if err != nil {
			return nil, err
		}
		rows += raw.Inputs.Cols
		outside += m.coder.Inputs.CountOutside(raw.Inputs)
		if filter != nil {
			filter.take(raw.Inputs)
			err = emit(filter.give(pool), nil)
		} else {
			predictions = predictions.Reuse(m.OutputWidth(), raw.Inputs.Cols)
			m.predictInParallel(pool, predictions, raw.Inputs)
			err = emit(predictions, raw.Batch)
		}
		if err != nil {
			return nil, err
		}
	}
	notes = s.examples.Notes()
	if filter != nil {
		if err := emit(filter.finish(pool), nil); err != nil {
			return nil, err
		}
		notes = append(notes, limitNotes(filter.limited)...)
	}
	if outside > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d rows have an input outside its training range", outside, rows))
	}
	if overflowed > 0 {
		notes = append(notes, fmt.Sprintf("the model overflows on %d rows, whose predictions are not finite", overflowed))
	}
	return notes, nil
}

func (m *Model) predictInParallel(pool *parallel.Pool, predictions, raw simd.Mat) {
	const piece = 2 * chunkRows
	pool.For((raw.Cols+piece-1)/piece, func(i int) {
		count := min(piece, raw.Cols-i*piece)
		m.predictPlanes(predictions.ColRange(i*piece, count), raw.ColRange(i*piece, count))
	})
}

// overflows lists the rows whose prediction is not finite.
func overflows(predictions simd.Mat) (rows []int) {
	if network.Finite(predictions.SumSquares()) {
		return nil
	}
	for row := range predictions.Cols {
		if !network.Finite(predictions.ColRange(row, 1).SumSquares()) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *Stream) columns(predictions simd.Mat) []dataset.Column {
	var columns []dataset.Column
	if classes := s.model.spec.Classes(); classes != nil {
		labels := make([]string, predictions.Cols)
		for row := range labels {
			labels[row] = classes[winner(predictions, row)]
		}
		columns = append(columns, dataset.Column{Text: labels})
		for k := range len(s.Fields) - 1 {
			columns = append(columns, dataset.Column{Re: predictions.Row(k)})
		}
	} else {
		for t := range s.model.spec.Targets {
			planes := s.model.coder.Targets.Planes(predictions, t)
			columns = append(columns, dataset.Column{Re: planes.Row(0)})
			if planes.Rows == 2 {
				columns[t].Im = planes.Row(1)
			}
		}
		columns = append(columns, intervalColumns(s.Fields, columns, s.radii)...)
	}
	for i := range columns {
		columns[i].Field = s.Fields[i]
	}
	return columns
}

// winner returns the first class with the highest score.
func winner(scores simd.Mat, row int) int {
	best := 0
	for k := range scores.Rows {
		if scores.At(k, row) > scores.At(best, row) {
			best = k
		}
	}
	return best
}
