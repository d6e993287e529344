package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// parquetStepValues are enough for threads to gain by sharing a step's columns.
const parquetStepValues = 1 << 18

func (t *parquetTable) scan(want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	fields, cursors := slices.Clone(want), make([]*parquetCursor, len(want))
	for i := range cursors {
		fields[i].Kind, cursors[i] = t.file.fields[at[i]].Kind, t.cursor(at[i])
		defer t.release(at[i], cursors[i])
	}
	steps := stepper{name: t.file.name, rows: t.rows, fields: fields, threads: t.file.options.Threads, values: parquetStepValues, sequential: true}
	steps.fill = func(pool *parallel.Pool, columns []dataset.Column, row int64) error {
		return cmp.Or(parallel.Map(pool, len(cursors), func(i int) error {
			if implied := cursors[i].implied; implied != nil {
				fillSeries(&columns[i], implied, row)
			} else if err := cursors[i].read(&columns[i]); err != nil {
				return t.file.damaged(fmt.Errorf("column %q: %w", want[i].Name, err))
			}
			return nil
		})...)
	}
	return steps.scan(yield)
}

// cursor returns one at the start of a column.
func (t *parquetTable) cursor(column int) *parquetCursor {
	if c := t.rewound[column].Swap(nil); c != nil {
		return c
	}
	return &parquetCursor{parquetColumn: t.columns[column], groups: t.groups}
}

// release keeps a cursor that is still on its first page, so that a
// look at the first rows does not cost a second reading of the dictionary.
func (t *parquetTable) release(column int, c *parquetCursor) {
	if c.turns == 1 && !c.failed {
		c.startPage()
		c = t.rewound[column].Swap(c)
	}
	if c != nil {
		c.closeGroup()
	}
}

// A parquetCursor reads through a column's pages, and holds those of only one row group.
type parquetCursor struct {
	parquetColumn
	groups []parquet.RowGroup // those not yet begun
	pages  parquet.Pages
	page   parquet.Page
	turns  int
	failed bool
	// The page has been read up to row. It is plain numbers, or else has values.
	row, rows int
	numbers   func(to []float64, row int)
	values    parquet.ValueReader
	buffer    []parquet.Value
}

// read replaces a column's values with the next.
func (c *parquetCursor) read(to *dataset.Column) (err error) {
	defer func() { c.failed = err != nil }()
	defer parallel.Recover(&err)
	for done := 0; done < to.Len() && err == nil; {
		n := min(c.rows-c.row, to.Len()-done)
		switch {
		case n == 0:
			err = c.turnPage()
		case c.numbers != nil:
			c.numbers(to.Re[done:][:n], c.row)
		default:
			n, err = c.decode(to.Slice(done, done+n))
		}
		done, c.row = done+n, c.row+n
	}
	return err
}

func (c *parquetCursor) turnPage() (err error) {
	parquet.Release(c.page)
	for c.page, c.turns = nil, c.turns+1; c.page == nil; {
		if c.pages == nil {
			if len(c.groups) == 0 {
				return io.ErrUnexpectedEOF
			}
			c.pages, c.groups = c.groups[0].ColumnChunks()[c.Index()].Pages(), c.groups[1:]
		}
		if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
			c.closeGroup()
		} else if err != nil {
			return err
		}
	}
	if c.startPage(); c.rows < 0 {
		return errors.New("a page has a negative length")
	}
	return nil
}

func (c *parquetCursor) startPage() {
	c.row, c.rows, c.numbers, c.values = 0, int(c.page.NumValues()), nil, c.page.Values()
	if !c.plain || c.page.NumNulls() > 0 {
		return
	}
	var indexes []int32
	data := c.page.Data()
	if dictionary := c.page.Dictionary(); dictionary != nil {
		indexes, data = slices.Clip(data.Int32()), dictionary.Page().Data()
	}
	switch data.Kind() {
	case encoding.Double:
		c.numbers = widener(data.Double(), indexes)
	case encoding.Float:
		c.numbers = widener(data.Float(), indexes)
	case encoding.Int32:
		c.numbers = widener(data.Int32(), indexes)
	case encoding.Int64:
		c.numbers = widener(data.Int64(), indexes)
	}
}

// widener returns a function that reads the values from a row on, or those at the indexes if there are any.
func widener[T int32 | int64 | float32 | float64](values []T, indexes []int32) func(to []float64, row int) {
	values = slices.Clip(values)
	if indexes != nil {
		return func(to []float64, row int) {
			for i, index := range indexes[row:][:len(to)] {
				to[i] = float64(values[index])
			}
		}
	}
	if doubles, ok := any(values).([]float64); ok {
		return func(to []float64, row int) { copy(to, doubles[row:][:len(to)]) }
	}
	return func(to []float64, row int) {
		for i, x := range values[row:][:len(to)] {
			to[i] = float64(x)
		}
	}
}

// decode sets some of a column's first values, whatever their type, and returns how many.
func (c *parquetCursor) decode(to dataset.Column) (int, error) {
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, 256)
	}
	n, err := c.values.ReadValues(c.buffer[:min(to.Len(), len(c.buffer))])
	if n == 0 || err != nil && !errors.Is(err, io.EOF) {
		return 0, cmp.Or(err, io.ErrNoProgress)
	}
	for i, v := range c.buffer[:n] {
		switch {
		case c.text != nil && v.IsNull():
			to.Text[i] = ""
		case c.text != nil:
			to.Text[i] = c.text(v)
		case v.IsNull():
			to.Re[i] = math.NaN()
		default:
			to.Re[i] = c.number(v)
		}
	}
	return n, nil
}

func (c *parquetCursor) closeGroup() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close()
		c.page, c.pages = nil, nil
	}
}
