package datafile

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/parallel"
)

const (
	// chunkBytes of text are parsed as one task, and stay in the cache with their numbers.
	chunkBytes = 256 << 10
	// A round parses chunksPerThread chunks on each thread, but no more than mostChunks.
	chunksPerThread = 4
	mostChunks      = 32
)

// A cutter cuts a text into chunks that end where a record does.
type cutter struct {
	sync.Mutex
	table  *textTable
	offset int64
	chunks []*chunk
	cut    int // how many of the chunks this round has filled
}

// next fills the next chunk with text, or returns nil at the end.
func (c *cutter) next() *chunk {
	c.Lock()
	defer c.Unlock()
	left := c.table.data.Size() - c.offset
	if left == 0 {
		return nil
	}
	k := c.chunks[c.cut]
	c.cut++
	k.reset()
	for size := chunkBytes; ; size = min(2*size, MaxLineBytes+2) {
		n := int(min(int64(size), left))
		k.data = slices.Grow(k.data[:0], n)[:n]
		if read, err := c.table.data.ReadAt(k.data, c.offset); read < n {
			return c.fail(k, fmt.Sprintf(": can't read on: %v", err))
		}
		if int64(n) < left {
			k.data = k.data[:c.table.wholeRecords(k.data)]
		}
		if len(k.data) > 0 {
			c.offset += int64(len(k.data))
			return k
		}
		if size > MaxLineBytes {
			return c.fail(k, fmt.Sprintf(": the line is longer than the limit of %d MiB, or a quote in it is never closed", MaxLineBytes>>20))
		}
	}
}

func (c *cutter) fail(k *chunk, problem string) *chunk {
	k.data, k.problem, c.offset = k.data[:0], problem, c.table.data.Size()
	return k
}

func (t *textTable) scan(ctx context.Context, want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	pool := parallel.NewPool(t.threads)
	plan := t.plan(want, at)
	cutter := &cutter{table: t}
	block := &textBlock{table: t, columns: emptyColumns(want)}
	lines := t.lines
	// Rounds start small, since a caller may want only the first block.
	for round := 1; cutter.offset < t.data.Size(); round = min(2*round, chunksPerThread*pool.Threads(), mostChunks) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for len(cutter.chunks) < round {
			cutter.chunks = append(cutter.chunks, &chunk{splitter: splitter{dialect: t.dialect}, plan: plan, columns: emptyColumns(want)})
		}
		cutter.cut = 0
		pool.For(round, func(int) {
			if k := cutter.next(); k != nil {
				k.parse()
			}
		})
		for _, k := range cutter.chunks[:cutter.cut] {
			for from := 0; from < k.rows; {
				if from = block.add(k, from, lines); block.rows == dataset.BlockRows && !yield(block.take()) {
					return nil
				}
			}
			if k.problem != "" {
				return fmt.Errorf("%s%s", t.place(lines+k.problemLine), k.problem)
			}
			lines += k.lines
		}
	}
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
		clearRows(b.columns)
	}
	to = min(k.rows, from+dataset.BlockRows-b.rows)
	for i := range b.columns {
		b.columns[i].Append(k.columns[i].Slice(from, to))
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
