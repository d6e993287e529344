package datafile

import (
	"fmt"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A stepper yields the blocks of a table whose length is known, decoding a few at each step.
type stepper struct {
	name    string
	rows    int64
	fields  []dataset.Field
	threads int
	// values are decoded at a step, or one block if that is more.
	values int
	// sequential is set if a step cannot start until the one before has ended.
	sequential bool
	// fill sets the columns to the rows from the given one on. They have the right length already.
	fill func(pool *parallel.Pool, columns []dataset.Column, from int64) error
}

// mostStepValues limits the steps that are held. A wide table has just one, which its threads share.
const mostStepValues = 1 << 19

type step struct {
	from    int64
	rows    int
	columns []dataset.Column
	err     error
}

func (s *stepper) scan(yield func(*dataset.Block) bool) error {
	block := make([]dataset.Column, len(s.fields))
	for step := range s.steps().inOrder {
		if step.err != nil {
			return step.err
		}
		for first := 0; first < step.rows; first += dataset.BlockRows {
			end := min(step.rows, first+dataset.BlockRows)
			for i := range block {
				block[i] = step.columns[i].Slice(first, end)
			}
			if !yield(&dataset.Block{Rows: end - first, Columns: block, Place: rowPlace(s.name, step.from+int64(first))}) {
				return nil
			}
		}
	}
	return nil
}

func (s *stepper) steps() *pipeline[*step] {
	blockValues := dataset.BlockRows * max(1, len(s.fields))
	blocks := max(1, s.values/blockValues)
	p := &pipeline[*step]{
		threads: s.threads, mostTasks: max(1, mostStepValues/(blocks*blockValues)),
		newTask: func() *step { return &step{columns: emptyColumns(s.fields)} },
	}
	share := parallel.NewPool(s.threads).Threads()
	if !s.sequential {
		share = (share + p.mostTasks - 1) / p.mostTasks
	}
	fill := func(step *step) {
		resize(step.columns, step.rows)
		step.err = s.fill(parallel.NewPool(share), step.columns, step.from)
	}
	var next int64
	p.cut = func(step *step) bool {
		step.from, step.rows = next, blocks*dataset.BlockRows
		if next == 0 { // a caller may want only the first rows
			step.rows = dataset.BlockRows
		}
		step.rows = int(min(int64(step.rows), s.rows-next))
		next += int64(step.rows)
		if s.sequential {
			fill(step)
			return step.err == nil && next < s.rows
		}
		return next < s.rows
	}
	if !s.sequential {
		p.work = fill
	}
	return p
}

// rowPlace names the rows of a block that starts at the given row, counted from 0.
func rowPlace(name string, first int64) func(int) string {
	return func(row int) string { return fmt.Sprintf("%s, row %d", name, first+int64(row)+1) }
}
