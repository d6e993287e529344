package datafile

import (
	"bytes"
	"io"
	"iter"
)

// sniffRecords is how many records are searched for the delimiter and the header.
const sniffRecords = 1000

// A record is a row of text, or any other line that is not empty.
type record struct {
	cells      [][]byte
	text       []byte
	start, end mark
	comments   []record // those since the record before, which have no cells
	misquoted  bool
	adjacent   bool // whether it directly follows the record before
}

// A mark is a position in a text, and the number of lines before it.
type mark struct {
	pos   int64
	lines int
}

// records splits a text one record at a time, which is too slow for a scan. It ends early at a fault, which a scan reports.
func (d dialect) records(data *io.SectionReader) iter.Seq[record] {
	return func(yield func(record) bool) {
		text := &cutter{dialect: d, data: data, size: chunkBytes}
		r, s := record{adjacent: true}, splitter{dialect: d}
		for more, width := true, 0; more; s.pos = 0 {
			offset := text.offset
			here := func() mark { return mark{offset + int64(s.pos), s.lines} }
			for s.data, more, _ = text.next(new([]byte)); s.pos < len(s.data); {
				from, start := s.pos, here()
				switch {
				case s.atEmptyRow():
					s.skipLine()
					r.adjacent = false
				case s.marked() != markedRow:
					comment := record{text: bytes.TrimSpace(s.skipLine()), start: start}
					comment.end = here()
					r.adjacent, r.comments = false, append(r.comments[max(0, len(r.comments)-sniffRecords):], comment)
				default:
					r.cells = s.record(make([][]byte, 0, width))
					r.text, r.start, r.end = bytes.TrimSpace(s.data[from:s.pos]), start, here()
					r.misquoted, s.fault = s.fault != "", ""
					if !yield(r) {
						return
					}
					r, width, s.pastTop = record{adjacent: true}, len(r.cells), true
				}
			}
		}
	}
}

// topRecords returns the first records of a text.
func topRecords(d dialect, data *io.SectionReader) (records []record) {
	cells := 0
	for r := range d.records(data) {
		records, cells = append(records, r), cells+len(r.cells)
		if len(records) == sniffRecords || cells >= 1<<16 && len(records) >= 16 {
			break
		}
	}
	return records
}
