package datafile

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A span is a run of records of one shape, which words end.
type span struct {
	*shape
	first, rows int      // counted in records
	above, top  []record // the few before it, and its first few
	repeats     bool     // whether a first cell comes again
}

// isTable tells rows from a list of settings, whose lines each start with a name of their own.
func (s *span) isTable() bool {
	if s.rows < 3 {
		return false
	}
	first := s.top[0].cells
	if s.repeats || startsWithNumber(first) {
		return true
	}
	header := lastOf(slices.Values(s.above)).cells
	return filled(first) > 2 && len(header) == len(first) && !slices.ContainsFunc(header, holdsNumber)
}

func startsWithNumber(cells [][]byte) bool { return holdsNumber(cells[firstFilled(cells)]) }

// takes reports whether a record goes on with the span. Once that is a table, a faulty row does too.
func (s *span) takes(cells [][]byte) bool {
	if s.isTable() {
		return !s.isWords(cells)
	}
	return len(cells) == len(s.holds) && startsWithNumber(cells) == startsWithNumber(s.top[0].cells) && !s.isWords(cells)
}

// tablesIn yields the spans that are tables.
func tablesIn(records iter.Seq[record]) iter.Seq[*span] {
	const kept = 8
	return func(yield func(*span) bool) {
		s, count := new(span), 0
		for r := range records {
			switch {
			case s.rows == 0 || s.takes(r.cells):
			case !s.isTable():
				s = &span{above: slices.Concat(s.above, s.top)}
			case !yield(s):
				return
			default:
				s = new(span)
			}
			switch count++; {
			case s.rows == 0 && !slices.ContainsFunc(r.cells, holdsNumber):
				s.above = append(s.above[max(0, len(s.above)-kept):], r)
				continue
			case s.rows == 0:
				s.first, s.above = count-1, s.above[max(0, len(s.above)-kept):]
			}
			s.rows++
			if s.rows <= kept {
				s.repeats = s.repeats || slices.ContainsFunc(s.top, func(above record) bool { return string(above.cells[0]) == string(r.cells[0]) })
				s.top = append(s.top, r)
			}
			if s.rows == 1 || s.rows == kept {
				s.shape = shapeOf(s.top, len(s.top[0].cells))
			}
		}
		if s.isTable() {
			yield(s)
		}
	}
}

// firstTable returns the records up to the end of the first table, and where its rows start. Without one, it returns them all and 0.
func firstTable(records []record) (_ []record, first int) {
	for s := range tablesIn(slices.Values(records)) {
		return records[:s.first+s.rows], s.first
	}
	return records, 0
}

// refuseTables fails if the text holds several tables, and gives the lines to skip for each.
func (t *textTable) refuseTables() error {
	const most = 12
	var list []string
	for s := range tablesIn(dialect{delimiter: t.delimiter, missing: t.missing}.records(t.text)) {
		if len(list) == most {
			list = append(list, "and more")
			break
		}
		h := findHeading(t.dialect, slices.Concat(s.above, s.top), false)
		names := bytes.Trim(bytes.Join(h.names, []byte(", ")), ", ")
		list = append(list, fmt.Sprintf("--skip %d for %d rows from %s %d, under the names %s", h.top, s.rows, t.lineWord, s.top[0].start.lines+1, quote(names)))
	}
	if len(list) < 2 {
		return nil
	}
	return fmt.Errorf("%s holds more than one table; choose one, or remove the %ss between them:\n  %s", t.name, t.lineWord, strings.Join(list, "\n  "))
}

// endAtNextTable ends the rows where words lead to another table.
func (t *textTable) endAtNextTable() {
	for r := range t.records(t.data) {
		if !t.shape.isWords(r.cells) {
			continue
		}
		rest := dialect{delimiter: t.delimiter, missing: t.missing}.records(from(t.data, r.start.pos))
		for range tablesIn(rest) {
			t.notef("read one table, and not the %d %ss from %[2]s %d on", lastOf(rest).end.lines, t.lineWord, t.lines+r.start.lines+1)
			t.data = upTo(t.data, r.start.pos)
			break
		}
		return
	}
}

func lastOf(records iter.Seq[record]) (last record) {
	for last = range records {
	}
	return last
}
