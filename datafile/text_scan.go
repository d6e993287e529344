package datafile

import (
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
)

func (t *textTable) scan(want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	// A chunk has a cost for each column, which a wide table must spread over several rows.
	plan, text := t.plan(want, at), t.cutter(max(chunkBytes, 512*min(t.width, 4096)))
	text.shape = &shape{t.shape.holds, t.columns}
	hasLabel := func(r record) bool { return text.shape.hasLabel(r.text, r.cells) }
	if i := slices.IndexFunc(t.titles, hasLabel); i >= 0 {
		return fmt.Errorf("%s: %s could be a title or a row; give --skip with the number of lines before the header", t.name, quote(t.titles[i].text))
	}
	data, lines, notes := t.rowsAlone(hasLabel)
	text.data = data
	var taken []*chunk
	defer func() {
		for _, k := range taken {
			t.chunks.Return(k)
		}
	}()
	// New memory costs a short text more than reading far ahead gains it.
	chunks := pipeline[*chunk]{threads: t.options.Threads, mostTasks: 2 + int(t.data.Size()/int64(8*text.size)), work: (*chunk).parse}
	chunks.cut = func(k *chunk) (more bool) {
		k.data, more, k.problem = text.next(&k.buffer)
		return more
	}
	chunks.newTask = func() *chunk {
		k := t.chunks.Take()
		k.dialect, k.plan, k.columns, k.labels = text.dialect, plan, reuseColumns(k.columns, want), nil
		taken = append(taken, k)
		return k
	}
	block := &textBlock{table: t, columns: emptyColumns(want)}
	var skipped skipCounts
	rows, empty := 0, 0
	for k := range chunks.inOrder {
		for from := 0; from < k.rows; {
			from = block.add(k, from, lines)
			if block.rows == dataset.BlockRows && !yield(block.take()) {
				return nil
			}
		}
		if k.problem != "" {
			return t.explain(k, lines, rows+k.rows)
		}
		if k.rows > 0 { // empty lines after the last row are only the end of the file
			skipped.empty = empty + k.emptyAbove
		}
		skipped.comments, skipped.commentedOut = skipped.comments+k.comments, skipped.commentedOut+k.commentedOut
		lines, rows, empty = lines+k.lines, rows+k.rows, empty+k.empty
	}
	if all := rows + skipped.commentedOut; 10*skipped.commentedOut > all {
		return fmt.Errorf("%s: %d of the %d rows start with # or %% and a number; if those are labels, give --categories %q, and if they are comments, remove them",
			t.name, skipped.commentedOut, all, t.fields[0].Name)
	}
	t.skipped.Store(new(append(notes, t.describe(skipped)...)))
	if block.rows > 0 {
		yield(block.take())
	}
	return nil
}

// rowsAlone returns the rows, the lines above them, and notes on the records around them.
// One of those that has a label which the model knows is a row after all.
func (t *textTable) rowsAlone(hasLabel func(record) bool) (rows *io.SectionReader, lines int, notes []string) {
	start, end := mark{}, t.data.Size()
	for _, r := range t.under {
		if hasLabel(r) {
			start = r.start
			break
		}
		notes = append(notes, fmt.Sprintf("%s: skipped %s, between the header and the rows", t.place(t.lines+r.start.lines), quote(r.text)))
	}
	closing := t.closing
	if i := slices.IndexFunc(closing, hasLabel); i >= 0 {
		closing = closing[:i]
	}
	if first := lastOf(slices.Values(closing)); len(closing) > 0 {
		end = first.start.pos
		notes = append(notes, fmt.Sprintf("%s: skipped %s of totals or words after the last row, from %s", t.name, describe.Count(len(closing), t.lineWord), quote(first.text)))
	}
	outer, offset, _ := t.data.Outer()
	return io.NewSectionReader(outer, offset+start.pos, end-start.pos), t.lines + start.lines, notes
}

// explain returns a chunk's problem, given the lines above the chunk and the good rows so far.
func (t *textTable) explain(k *chunk, lines, rows int) error {
	if k.atWords && t.options.Skip == nil {
		if err := t.refuseTables(); err != nil {
			return err
		}
	}
	advice := ""
	if k.atWords && rows == 0 {
		advice = "; if the header is not the line above, give --skip with the number of lines before it"
	} else if k.atWords {
		advice = "; start a comment with #"
	}
	return fmt.Errorf("%s%s%s", t.place(lines+k.problemLine), k.problem, advice)
}

func (t *textTable) describe(skipped skipCounts) (notes []string) {
	nouns := []string{"empty " + t.lineWord, "comment " + t.lineWord, "commented-out row"}
	for i, count := range []int{skipped.empty, skipped.comments, skipped.commentedOut} {
		if count > 0 {
			notes = append(notes, fmt.Sprintf("%s: skipped %s inside the table", t.name, describe.Count(count, nouns[i])))
		}
	}
	return notes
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
