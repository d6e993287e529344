package datafile

import (
	"context"

	"github.com/newel-ml/newel/dataset"
)

// stepValues are decoded at a step, or one block if that is more. Threads gain little on less.
const stepValues = 1 << 18

// scanInSteps yields the blocks of a table whose length is known. At each step, fill
// sets the columns to count rows from the given one on. They have that length already.
func scanInSteps(ctx context.Context, name string, rows int64, columns []dataset.Column, yield func(*dataset.Block) bool, fill func(from int64, count int) error) error {
	block := make([]dataset.Column, len(columns))
	// The first step is short, since a caller may want only the first rows.
	for from, blocks := int64(0), 1; from < rows; blocks = max(1, stepValues/dataset.BlockRows/max(1, len(columns))) {
		if err := ctx.Err(); err != nil {
			return err
		}
		count := int(min(int64(blocks*dataset.BlockRows), rows-from))
		clearRows(columns)
		reserveRows(columns, count)
		for i := range columns {
			columns[i] = columns[i].Slice(0, count)
		}
		if err := fill(from, count); err != nil {
			return err
		}
		for first := 0; first < count; first += dataset.BlockRows {
			end := min(count, first+dataset.BlockRows)
			for i := range columns {
				block[i] = columns[i].Slice(first, end)
			}
			if !yield(&dataset.Block{Rows: end - first, Columns: block, Place: rowPlace(name, int(from)+first)}) {
				return nil
			}
		}
		from += int64(count)
	}
	return nil
}
