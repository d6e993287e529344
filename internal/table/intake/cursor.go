package intake

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/newel-ml/newel/dataset"
)

// A cursor is a scan of a feed that is under way.
type cursor struct {
	*feed
	next           func() (*dataset.Block, error, bool)
	stop           func()
	block          *dataset.Block
	columns, spare []dataset.Column // the block's columns in the wanted kinds, and memory for that
	rows           int
}

func (f *feed) open(ctx context.Context) *cursor {
	c := &cursor{feed: f, columns: make([]dataset.Column, len(f.want)), spare: make([]dataset.Column, len(f.want))}
	c.next, c.stop = iter.Pull2(f.source.Scan(ctx, f.want))
	return c
}

// step reads the next block and returns its rows, which are 0 at the end.
func (c *cursor) step() (int, error) {
	block, err, ok := c.next()
	if !ok || err != nil {
		return 0, err
	}
	if c.rows%dataset.BlockRows != 0 || block.Rows < 1 || block.Rows > dataset.BlockRows || len(block.Columns) != len(c.want) ||
		slices.ContainsFunc(block.Columns, func(c dataset.Column) bool { return !hasRows(&c, block.Rows) }) {
		return 0, fmt.Errorf("%s: a scan must give the wanted columns in blocks of %d rows", c.source.Name(), dataset.BlockRows)
	}
	c.block, c.rows = block, c.rows+block.Rows
	for i, f := range c.want {
		if c.columns[i], err = convert(&block.Columns[i], f.Kind, &c.spare[i], block.Place); err != nil {
			return 0, err
		}
		if !c.roles[i].isDate {
			continue
		}
		c.columns[i], err = readTimes(&c.columns[i], block.Place)
		if err != nil {
			return 0, err
		}
	}
	return block.Rows, nil
}

// hasRows reports whether a column has that many values in each of its kind's parts, and nothing in the others.
func hasRows(c *dataset.Column, rows int) bool {
	switch lengths := [3]int{len(c.Re), len(c.Im), len(c.Text)}; c.Kind {
	case dataset.Real:
		return lengths == [3]int{rows, 0, 0}
	case dataset.Complex:
		return lengths == [3]int{rows, rows, 0}
	default:
		return c.Kind == dataset.Text && lengths == [3]int{0, 0, rows}
	}
}

func (c *cursor) column(b binding) dataset.Column {
	column := c.columns[b.at[0]]
	column.Field = b.field
	if len(b.at) == 2 {
		column.Im = c.columns[b.at[1]].Re
	}
	return column
}

// advance steps the cursors together, and fails if their sources differ in length.
func advance(cursors []*cursor) (rows int, err error) {
	for _, c := range cursors {
		if rows, err = c.step(); err != nil {
			return 0, err
		}
	}
	first, last := cursors[0], cursors[len(cursors)-1]
	if first.rows == last.rows {
		return rows, nil
	}
	for _, c := range cursors {
		for rows = 1; rows > 0; {
			if rows, err = c.step(); err != nil {
				return 0, err
			}
		}
	}
	return 0, fmt.Errorf("%s has %d rows, but %s has %d; each row of inputs needs one row of targets",
		first.source.Name(), first.rows, last.source.Name(), last.rows)
}
