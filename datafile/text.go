package datafile

import (
	"bytes"
	"io"
	"strings"
	"sync/atomic"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/parallel"
)

// sampleBytes is how much of a text file decides its layout and its columns' kinds.
const sampleBytes = 1 << 20

// A textTable is the rows of a delimited text, without their heading.
type textTable struct {
	dialect
	data     *io.SectionReader
	name     string
	lineWord string // what messages call a line
	lines    int    // lines above the data
	threads  int
	width    int // the cells that each row must have
	columns  []textColumn
	// chunks keeps their memory from one scan to the next.
	chunks parallel.Stock[*chunk]
	// emptyRows counts those above the last row, once a scan has ended.
	emptyRows atomic.Int64
}

// A textColumn says which cell of a row holds a field, and how it writes numbers.
type textColumn struct {
	notation
	cell    int
	numeric bool
}

func (f *File) readDelimited(data *io.SectionReader) error {
	head, err := f.sample(data, dialect{delimiter: ','})
	if err != nil {
		return err
	}
	return f.readTable(&textTable{dialect: dialect{delimiter: sniffDelimiter(head)}, data: data, name: f.name, lineWord: "line"}, head)
}

// sample returns the first lines of a text, and more bytes where lines are long.
func (f *File) sample(data *io.SectionReader, d dialect) ([]byte, error) {
	head := readHead(data, sampleBytes)
	if int64(len(head)) < data.Size() && bytes.Count(head, []byte{'\n'})+bytes.Count(head, []byte{'\r'}) < 32 {
		head = readHead(data, 2*maxLineBytes+1)
	}
	if int64(len(head)) == data.Size() {
		return head, nil
	}
	end := d.wholeRecords(head)
	if end == 0 {
		end = bytes.LastIndexAny(head, "\r\n") + 1
	}
	if len(head)-end > maxLineBytes {
		return nil, f.errorf("a line is longer than the limit of %d MiB; each example must be a line of its own", maxLineBytes>>20)
	}
	return head[:end], nil
}

// readTable finds the header and the columns of a table whose delimiter is known.
func (f *File) readTable(t *textTable, head []byte) error {
	records := topRecords(t.dialect, head)
	if len(records) == 0 {
		return f.errorf("the file has no rows of data")
	}
	h := findHeading(t.dialect, records)
	if h.width > maxColumns+1 {
		return f.errorf("there are more columns than the limit of %d; each example must be a row", maxColumns)
	}
	f.noteHeading(h, t.lineWord)
	t.chunks.New = func() *chunk { return new(chunk) }
	t.threads, t.lines = f.options.Threads, h.data.lines
	t.data, head = io.NewSectionReader(t.data, int64(h.data.pos), t.data.Size()-int64(h.data.pos)), head[h.data.pos:]
	if label := t.dropTotals(head, h.width); label != "" {
		f.notef("left out the totals at the end, from the row that starts with %q", label)
		head = head[:min(int64(len(head)), t.data.Size())]
	}

	counts := t.takeCensus(head, h.width)
	if first := &counts[0]; first.numbers == 0 && h.names != nil || first.kind() == dataset.Text {
		t.textFirst = true
		if bytes.ContainsAny(head, "#%") {
			counts = t.takeCensus(head, h.width)
		}
	}
	var fields []dataset.Field
	end := len(counts)
	for end > 0 && counts[end-1].filled == 0 {
		end--
	}
	for i, n := range notations(counts, t.delimiter) {
		name := ""
		if i < len(h.names) {
			name = strings.Join(strings.Fields(string(h.names[i])), " ")
		}
		// Empty cells beside the table are no column. Inside one without a header, they keep the others' places.
		if name == "" && counts[i].filled == 0 && (h.names != nil || len(fields) == 0 || i >= end) {
			continue
		}
		fields = append(fields, dataset.Field{Name: name, Kind: counts[i].kind()})
		t.columns, t.width = append(t.columns, textColumn{n, i, counts[i].kind() != dataset.Text}), i+1
	}
	if len(fields) == 0 {
		return f.errorf("the file has no rows of data")
	}
	return f.setColumns(fields, t)
}

func (f *File) noteHeading(h heading, lineWord string) {
	if h.titles == 1 {
		f.notef("skipped a title %s above the table", lineWord)
	} else if h.titles > 1 {
		f.notef("skipped %d title %ss above the table", h.titles, lineWord)
	}
	if h.units > 0 {
		f.notef("skipped %s %d, which holds units", lineWord, h.units)
	}
	if h.numbered {
		f.notef("took the numbers in the first row of the table for the columns' names")
	}
}
