// Package intake picks the inputs and targets among a source's columns, and reads them as checked batches.
package intake

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/dataset"
)

// Examples are rows of inputs and targets, checked and ready for a model.
// [Assign] makes them for a fit, and [Match] for a model that exists.
type Examples struct {
	data, second                           *feed // second is nil unless the targets have their own source
	inputs, targets, group, order, weights []binding
	columns                                []string
	dropMissing                            bool
	keepBlocks                             bool // a batch for each block, however many rows were dropped
	keepsMost                              bool // it is an error to drop nearly every row
	spellers                               []speller
	notes                                  []string
	gapNote, weightNote                    atomic.Pointer[string]
}

// A feed is a source, and the columns wanted of it.
type feed struct {
	source dataset.Source
	want   []dataset.Field
	// roles has what each wanted column is for.
	roles []columnRole
}

type columnRole struct {
	isInput, takesGaps bool
	// isDate says that its text is read as a time.
	isDate bool
}

// A binding says where in a feed's blocks a field's values are.
type binding struct {
	field dataset.Field
	feed  *feed
	at    []int // two for a pair
}

// bind asks the feed for the column or pair that serves a field.
func (f *feed) bind(field, column dataset.Field) binding {
	b, kind := binding{field: field, feed: f}, field.Kind
	if column.Pair[0] != "" {
		kind = dataset.Real
	}
	isDate := field.Time && !column.Time
	if isDate {
		kind = dataset.Text
	}
	for _, name := range parts(column) {
		b.at = append(b.at, len(f.want))
		f.want = append(f.want, dataset.Field{Name: name, Kind: kind})
		f.roles = append(f.roles, columnRole{isDate: isDate})
	}
	return b
}

// bindInput is bind for an input.
func (f *feed) bindInput(field, column dataset.Field, takesGaps bool) binding {
	b := f.bind(field, column)
	for _, at := range b.at {
		f.roles[at].isInput, f.roles[at].takesGaps = true, takesGaps
	}
	return b
}

// RefuseGaps makes a missing input an error, as any other missing value is.
func (e *Examples) RefuseGaps() {
	for i := range e.data.roles {
		e.data.roles[i].isInput, e.data.roles[i].takesGaps = false, false
	}
}

func newExamples(data, targets dataset.Source, dropMissing bool) *Examples {
	e := &Examples{data: &feed{source: data}, dropMissing: dropMissing}
	if targets != nil {
		e.second = &feed{source: targets}
	}
	return e
}

func (e *Examples) targetFeed() *feed {
	if e.second != nil {
		return e.second
	}
	return e.data
}

// Name returns what messages call the data.
func (e *Examples) Name() string { return e.data.source.Name() }

// Schema returns the fields of every batch.
func (e *Examples) Schema() dataset.Schema {
	s := dataset.Schema{Columns: slices.Clone(e.columns), Reference: dataset.HintsOf(e.targetFeed().source).Reference}
	for _, b := range e.inputs {
		s.Inputs = append(s.Inputs, b.field)
	}
	for _, b := range e.targets {
		s.Targets = append(s.Targets, b.field)
	}
	for _, b := range e.weights {
		s.Weights = b.field.Name
	}
	return s
}

// Notes says what was left out and why. Rows with gaps are counted once a scan has ended.
func (e *Examples) Notes() []string {
	notes := slices.Clone(dataset.HintsOf(e.data.source).Notes)
	if e.second != nil {
		notes = append(notes, dataset.HintsOf(e.second.source).Notes...)
	}
	notes = append(notes, e.notes...)
	for _, note := range []*string{e.gapNote.Load(), e.weightNote.Load()} {
		if note != nil {
			notes = append(notes, *note)
		}
	}
	return notes
}

// Scan reads from the first row on, in batches of [dataset.BlockRows] rows and a last
// one that may be shorter. Every number is finite and no text is empty, but for the gaps in inputs that take them.
func (e *Examples) Scan(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		if err := e.scan(ctx, func(b *Batch) bool { return yield(b, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (e *Examples) scan(ctx context.Context, yield func(*Batch) bool) error {
	cursors := []*cursor{e.data.open(ctx)}
	defer cursors[0].stop()
	if e.second != nil {
		cursors = append(cursors, e.second.open(ctx))
		defer cursors[1].stop()
	}
	cursorOf := func(b binding) *cursor {
		if b.feed == e.second {
			return cursors[1]
		}
		return cursors[0]
	}
	bindings := slices.Concat(e.inputs, e.targets, e.group, e.weights, e.order)
	columns := make([]dataset.Column, len(bindings))
	var (
		gaps     gaps
		weigher  weigher
		waiting  rowBuffer
		spellers = slices.Clone(e.spellers)
	)
	for {
		rows, err := advance(cursors)
		if err != nil {
			return err
		}
		if rows == 0 {
			break
		}
		kept, err := gaps.find(cursors, e.dropMissing)
		if err != nil {
			return err
		}
		for i, b := range bindings {
			columns[i] = cursorOf(b).column(b)
		}
		for _, b := range e.weights {
			if kept, err = weigher.keep(kept, &columns[len(columns)-len(e.order)-1], cursorOf(b).block.Place); err != nil {
				return err
			}
		}
		place := cursors[0].block.Place
		for i := range spellers {
			at := spellers[i].column
			if err := spellers[i].check(&columns[at], cursorOf(bindings[at]).block.Place); err != nil {
				return err
			}
		}
		if len(kept) == rows && len(waiting.origins) == 0 {
			if !yield(e.batch(columns, rows, place)) {
				return nil
			}
			continue
		}
		for rest := kept; ; {
			rest = waiting.add(columns, rest, place)
			if len(waiting.origins) < dataset.BlockRows && !e.keepBlocks {
				break
			}
			batch := e.batch(waiting.take())
			if e.keepBlocks {
				batch.kept, batch.blockRows = kept, rows
			}
			if !yield(batch) {
				return nil
			}
			if len(rest) == 0 {
				break
			}
		}
	}
	remaining := cursors[0].rows
	if e.dropMissing {
		remaining -= gaps.rows
	}
	if err := cmp.Or(e.tally(cursors[0].rows, &gaps), e.tallyWeights(remaining, &weigher)); err != nil {
		return err
	}
	if len(waiting.origins) > 0 {
		yield(e.batch(waiting.take()))
	}
	return nil
}

// tally notes the rows with gaps at the end of a scan, and fails if too few remain.
func (e *Examples) tally(rows int, gaps *gaps) error {
	switch {
	case rows == 0:
		return fmt.Errorf("%s has no rows of data", e.Name())
	case gaps.rows == 0:
	case !e.dropMissing:
		e.gapNote.Store(new(gaps.note(e.Name(), rows)))
	case gaps.rows == rows && !e.keepsMost:
		return fmt.Errorf("%s: all %d rows have a missing value, the first at %s; leave out the columns that are empty with --ignore",
			e.Name(), rows, gaps.first)
	case e.keepsMost && 10*(rows-gaps.rows) <= rows:
		worst := gaps.commonest()[0]
		return fmt.Errorf("%s: --drop-missing would leave %d of %d rows, and column %q alone is missing in %d; "+
			"omit --drop-missing so that missing inputs are modelled, or leave out such columns with --ignore",
			e.Name(), rows-gaps.rows, rows, worst, gaps.counts[worst])
	default:
		note := fmt.Sprintf("left out %d of %d rows for missing values, the first at %s", gaps.rows, rows, gaps.first)
		e.gapNote.Store(&note)
	}
	return nil
}

func (e *Examples) batch(columns []dataset.Column, rows int, place func(int) string) *Batch {
	in, out := len(e.inputs), len(e.inputs)+len(e.targets)
	b := &Batch{Rows: rows, Inputs: columns[:in:in], Targets: columns[in:out:out], Place: place}
	if e.group != nil {
		b.Group = columns[out].Text
	}
	if e.weights != nil {
		b.Weights = columns[out+len(e.group)].Re
	}
	if e.order != nil {
		b.order = &columns[len(columns)-1]
	}
	return b
}
