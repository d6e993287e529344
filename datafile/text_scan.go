package datafile

import (
	"fmt"
	"sort"

	"github.com/newel-ml/newel/dataset"
)

func (t *textTable) scan(want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	plan := t.plan(want, at)
	var taken []*chunk
	defer func() {
		for _, k := range taken {
			t.chunks.Return(k)
		}
	}()
	// A chunk has a cost for each column, which a wide table must spread over several rows.
	text := &cutter{dialect: t.dialect, data: t.data, size: max(chunkBytes, 512*min(t.width, 4096))}
	// New memory costs a short text more than reading far ahead gains it.
	chunks := pipeline[*chunk]{threads: t.threads, mostTasks: 2 + int(t.data.Size()/int64(8*text.size)), work: (*chunk).parse}
	chunks.cut = func(k *chunk) (more bool) {
		k.data, more, k.problem = text.next(&k.buffer)
		return more
	}
	chunks.newTask = func() *chunk {
		k := t.chunks.Take()
		k.dialect, k.plan, k.columns, k.labels = t.dialect, plan, reuseColumns(k.columns, want), nil
		taken = append(taken, k)
		return k
	}
	block := &textBlock{table: t, columns: emptyColumns(want)}
	lines, empty, emptyAbove := t.lines, 0, 0
	for k := range chunks.inOrder {
		for from := 0; from < k.rows; {
			if from = block.add(k, from, lines); block.rows == dataset.BlockRows && !yield(block.take()) {
				return nil
			}
		}
		if k.problem != "" {
			return fmt.Errorf("%s%s", t.place(lines+k.problemLine), k.problem)
		}
		if k.rows > 0 {
			emptyAbove = empty + k.emptyAbove
		}
		lines, empty = lines+k.lines, empty+k.empty
	}
	t.emptyRows.Store(int64(emptyAbove))
	if block.rows > 0 {
		yield(block.take())
	}
	return nil
}

// place names the line that has the given number of lines above it.
func (t *textTable) place(lines int) string {
	return fmt.Sprintf("%s, %s %d", t.name, t.lineWord, lines+1)
}

// A lineMap gives the line of each row. It holds only the rows that don't follow on the line after the last.
type lineMap []struct{ row, line int }

func (m lineMap) line(row int) int {
	run := m[sort.Search(len(m), func(i int) bool { return m[i].row > row })-1]
	return run.line + row - run.row
}

func (m *lineMap) set(row, line int) {
	if n := len(*m); n == 0 || (*m)[n-1].line+row-(*m)[n-1].row != line {
		*m = append(*m, struct{ row, line int }{row, line})
	}
}

// A textBlock gathers rows from chunks.
type textBlock struct {
	table   *textTable
	columns []dataset.Column
	rows    int
	rowLine lineMap
}

// add takes a chunk's rows from the given one on, until the block is full, and returns where it stopped.
func (b *textBlock) add(k *chunk, from, linesAbove int) (to int) {
	if b.rows == 0 {
		expected := b.table.data.Size() * int64(k.rows) / int64(len(k.data))
		makeRoom(b.columns, int(min(expected, dataset.BlockRows)))
	}
	to = min(k.rows, from+dataset.BlockRows-b.rows)
	for i := range b.columns {
		appendRows(&b.columns[i], &k.columns[i], from, to)
	}
	b.rowLine.set(b.rows, linesAbove+k.rowLine.line(from))
	for _, run := range k.rowLine {
		if run.row > from && run.row < to {
			b.rowLine.set(b.rows+run.row-from, linesAbove+run.line)
		}
	}
	b.rows += to - from
	return to
}

func (b *textBlock) take() *dataset.Block {
	table, rowLine, rows := b.table, b.rowLine, b.rows
	b.rowLine, b.rows = nil, 0
	return &dataset.Block{Rows: rows, Columns: b.columns, Place: func(row int) string { return table.place(rowLine.line(row)) }}
}
