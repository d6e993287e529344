package datafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/parallel"
)

func (t *parquetTable) scan(ctx context.Context, want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	columns, cursors := emptyColumns(want), make([]parquetCursor, len(want))
	for i := range cursors {
		columns[i].Kind, cursors[i].parquetColumn = t.file.fields[at[i]].Kind, t.columns[at[i]]
		defer cursors[i].close()
	}
	pool := parallel.NewPool(t.file.options.Threads)
	return scanInSteps(ctx, t.file.name, t.rows, columns, yield, func(int64, int) error {
		return cmp.Or(parallel.Map(pool, len(cursors), func(i int) error {
			if err := cursors[i].read(&columns[i]); err != nil {
				return t.file.damaged(fmt.Errorf("column %q: %w", want[i].Name, err))
			}
			return nil
		})...)
	})
}

// A parquetCursor reads through a column's pages.
type parquetCursor struct {
	parquetColumn
	pages parquet.Pages
	page  parquet.Page
	// What is left of the page is in doubles, in doubles at indexes, or else in values.
	left    int
	doubles []float64
	indexes []int32
	values  parquet.ValueReader
	buffer  []parquet.Value
}

// read replaces a column's values with the next.
func (c *parquetCursor) read(to *dataset.Column) (err error) {
	defer recoverInto(&err)
	rows := to.Len()
	*to = to.Slice(0, 0)
	for to.Len() < rows && err == nil {
		switch n := min(c.left, rows-to.Len()); {
		case n == 0:
			err = c.turnPage()
		case c.values != nil:
			err = c.decode(to, n)
		case c.indexes != nil:
			out, doubles := to.Re[len(to.Re):][:n], c.doubles
			for i, index := range c.indexes[:n] {
				out[i] = doubles[index]
			}
			to.Re, c.indexes, c.left = to.Re[:len(to.Re)+n], c.indexes[n:], c.left-n
		default:
			to.Re, c.doubles, c.left = append(to.Re, c.doubles[:n]...), c.doubles[n:], c.left-n
		}
	}
	return err
}

func (c *parquetCursor) turnPage() (err error) {
	if c.pages == nil {
		c.pages = c.Pages()
	}
	parquet.Release(c.page)
	c.page, c.indexes, c.values = nil, nil, nil
	if c.page, err = c.pages.ReadPage(); err != nil {
		return err
	}
	if c.left = int(c.page.NumValues()); c.left < 0 {
		return errors.New("a page has a negative length")
	}
	if c.Type().Kind() != parquet.Double || c.number == nil || c.page.NumNulls() > 0 {
		c.values = c.page.Values()
		return nil
	}
	data := c.page.Data()
	if data.Kind() == encoding.Int32 {
		c.indexes, data = slices.Clip(data.Int32()), c.page.Dictionary().Page().Data()
	}
	c.doubles = slices.Clip(data.Double())
	return nil
}

// decode appends up to n values of any type.
func (c *parquetCursor) decode(to *dataset.Column, n int) error {
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, 256)
	}
	n, err := c.values.ReadValues(c.buffer[:min(n, len(c.buffer))])
	if c.left -= n; errors.Is(err, io.EOF) || err == nil && n == 0 {
		c.left = 0
	} else if err != nil {
		return err
	}
	for _, v := range c.buffer[:n] {
		switch {
		case c.text != nil && v.IsNull():
			to.Text = append(to.Text, "")
		case c.text != nil:
			to.Text = append(to.Text, c.text(v))
		case v.IsNull():
			to.Re = append(to.Re, math.NaN())
		default:
			to.Re = append(to.Re, c.number(v))
		}
	}
	return nil
}

func (c *parquetCursor) close() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close()
	}
}
