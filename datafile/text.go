package datafile

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// sampleBytes is how much of a text file decides its layout and its columns' kinds.
const sampleBytes = 1 << 20

// A textTable is the rows of a delimited text.
type textTable struct {
	dialect
	*File
	name       string
	text, data *io.SectionReader // all of it, and what follows the heading
	lineWord   string            // what messages call a line
	lines      int               // lines above the data
	width      int               // the cells that each row must have
	columns    []textColumn
	// under are the records between the header and the rows, and closing those after the rows, from the last up.
	// Their marks count from the start of the data.
	under, closing []record
	titles         []record
	// chunks keeps their memory from one scan to the next.
	chunks *parallel.Stock[*chunk]
	// skipped has the notes of the last scan that ended.
	skipped *atomic.Pointer[[]string]
}

// A textColumn says which cell of a row holds a field, and how to read it.
type textColumn struct {
	notation
	cell    int
	numeric bool
	sparse  bool // most of its cells are empty
	// labels are spellings that never mean a missing value. In a category, none but the empty one does.
	labels   map[string]bool
	category bool
}

// readText finds the header and the columns of a text. A delimiter of 0 is found too.
func (f *File) readText(text *io.SectionReader, delimiter byte, name, lineWord string) error {
	t := &textTable{
		delimiter: delimiter, missing: f.missingCells, File: f, name: name, text: text, data: text, lineWord: lineWord,
		chunks: &parallel.Stock[*chunk]{New: func() *chunk { return new(chunk) }}, skipped: new(atomic.Pointer[[]string]),
	}
	skip := f.options.Skip
	if skip != nil {
		t.skipLines(*skip)
	}
	if _, _, problem := t.cutter(chunkBytes).next(new([]byte)); problem != "" {
		return fmt.Errorf("%s%s", t.place(t.lines), problem)
	}
	if delimiter == 0 {
		t.delimiter = sniffDelimiter(t.dialect, t.data)
	}
	records := topRecords(t.dialect, t.data)
	if len(records) == 0 {
		return f.errorf("the file has no rows of data")
	}
	h := findHeading(t.dialect, records, skip != nil)
	if len(h.holds) > maxColumns+1 {
		return f.errorf("there are more columns than the limit of %d; each example must be a row", maxColumns)
	}
	if i := slices.IndexFunc(h.names, func(name []byte) bool { return !utf8.Valid(name) }); i >= 0 {
		return fmt.Errorf("%s: the name %s %s", t.place(t.lines+h.top), quote(h.names[i]), notUTF8)
	}
	t.titles = h.titles
	t.noteHeading(h)
	t.shape, t.lines, t.data = h.shape, t.lines+h.data.lines, from(t.data, h.data.pos)

	counts, metWords := t.takeCensus()
	if skip != nil {
		t.endAtNextTable()
	} else if metWords {
		if err := t.refuseTables(); err != nil {
			return err
		}
	}
	fields := t.makeColumns(h.names, counts, notations(counts, t.delimiter, delimiter != 0, f.options.Decimal))
	if len(fields) == 0 {
		return f.errorf("the file has no rows of data")
	}
	t.findClosing()
	return f.setColumns(fields, t)
}

func (t *textTable) cutter(size int) *cutter {
	return &cutter{dialect: t.dialect, data: t.data, size: size}
}

func (t *textTable) skipLines(count int) {
	for t.lines < count && t.data.Size() > 0 {
		s := splitter{data: readHead(t.data, maxLineBytes), lines: t.lines}
		for s.lines < count && s.pos < len(s.data) {
			s.skipLine()
		}
		t.lines, t.data = s.lines, from(t.data, int64(s.pos))
	}
}

func (t *textTable) makeColumns(names [][]byte, counts []census, notations []notation) (fields []dataset.Field) {
	end := len(counts)
	for end > 0 && counts[end-1].filled == 0 {
		end--
	}
	for i, c := range counts {
		name := ""
		if i < len(names) {
			name = strings.Join(strings.Fields(string(names[i])), " ")
		}
		if c.numbers+c.texts > 0 {
			t.shape.holds[i] = map[bool]reading{true: isText, false: isReal}[c.kind() == dataset.Text]
		}
		// Empty cells beside the table are no column. Inside one without a header, they keep the others' places.
		if name == "" && c.filled == 0 && (names != nil || len(fields) == 0 || i >= end) {
			continue
		}
		fields = append(fields, dataset.Field{Name: name, Kind: c.kind()})
		t.columns = append(t.columns, textColumn{notation: notations[i], cell: i, numeric: c.kind() != dataset.Text, sparse: 2*c.filled < c.cells})
		t.width = i + 1
	}
	return fields
}

func (t *textTable) noteHeading(h heading) {
	if len(h.titles) > 0 {
		t.notef("skipped %s above the table", describe.Count(len(h.titles), "title "+t.lineWord))
	}
	for _, r := range h.under {
		r.start = mark{r.start.pos - h.data.pos, r.start.lines - h.data.lines}
		t.under = append(t.under, r)
	}
	if len(h.omitted) > 0 {
		t.notef("the header names %q, but the rows end before that", bytes.Join(h.omitted, []byte(", ")))
	}
	if slices.ContainsFunc(h.names, holdsNumber) {
		t.notef("took the numbers in the first row of the table for the columns' names")
	}
}

// WithLabels returns the file as a model reads it that knows some labels in each of some columns.
// Those are labels even if they look like a missing value, a comment or a total.
func (f *File) WithLabels(labels map[string][]string) dataset.Source {
	text, ok := f.rows.(*textTable)
	if !ok {
		return f
	}
	file, t := *f, *text
	file.rows, t.columns = &t, slices.Clone(t.columns)
	for i, field := range f.fields {
		t.columns[i].labels = map[string]bool{}
		for _, label := range labels[field.Name] {
			t.columns[i].labels[label] = true
		}
	}
	return &file
}
