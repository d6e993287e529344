package datafile

import (
	"bytes"
)

// A dialect says how text is split into records and cells.
type dialect struct {
	// delimiter is the byte between cells. A space stands for any run of
	// spaces and tabs, and a line feed for none.
	delimiter byte
	// shape, once it is known, says which of the lines that start with # or % are rows.
	shape   *shape
	pastTop bool // whether a record has been met
	// missing are cells that the user has said to read as empty.
	missing map[string]bool
}

// split returns the cells of one record.
func (d dialect) split(text []byte) [][]byte {
	s := splitter{dialect: d, data: text}
	return s.record(nil)
}

// A fault is a way in which a record's quotes are wrong.
type fault string

const (
	unclosedQuote  fault = "a quote is never closed"
	textAfterQuote fault = "text follows a closing quote"
)

// A splitter walks through the records of a text.
type splitter struct {
	dialect
	data  []byte
	pos   int
	lines int   // line ends passed
	fault fault // the last one met
	skipCounts
}

// skipCounts count the lines that were no rows.
type skipCounts struct{ empty, comments, commentedOut int }

// endOfFile is the byte that DOS ended its files with.
const endOfFile = 0x1a

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// nextRecord skips comments and rows with nothing in them, and reports whether a record follows.
func (s *splitter) nextRecord() bool {
	for s.pos < len(s.data) {
		if c := s.data[s.pos]; c-'0' < 10 || c == '-' {
			return true
		}
		switch marked := s.marked(); {
		case marked == markedComment:
			s.comments++
		case marked == commentedOut:
			s.commentedOut++
		case s.atEmptyRow():
			s.empty++
		default:
			return true
		}
		s.skipLine()
	}
	return false
}

// marked says what the next line is. One without a # or % in front is a row.
func (s *splitter) marked() markedLine {
	rest := s.data[s.skipBlanks(s.pos):]
	if len(rest) == 0 || rest[0] != '#' && rest[0] != '%' {
		return markedRow
	}
	line := splitter{data: rest}
	return s.classify(line.skipLine())
}

// atEmptyRow reports whether the line holds only delimiters and empty cells.
// A lone "" is how programs write a missing value in a file of one column.
func (s *splitter) atEmptyRow() bool {
	quoted, delimited := false, false
	for i := s.pos; i < len(s.data) && !isLineEnd(s.data[i]); i++ {
		switch c := s.data[i]; {
		case c == s.delimiter:
			delimited = true
		case c == '"' && i+1 < len(s.data) && s.data[i+1] == '"' && (i+2 == len(s.data) || s.data[i+2] != '"'):
			quoted = true
			i++
		case c != ' ' && c != '\t' && c != endOfFile:
			return false
		}
	}
	return delimited || !quoted
}

// skipLine moves past the end of the line, and returns the text on the way.
func (s *splitter) skipLine() []byte {
	start := s.pos
	for s.pos < len(s.data) && !isLineEnd(s.data[s.pos]) {
		s.pos++
	}
	line := s.data[start:s.pos]
	s.endCell(s.pos)
	return line
}

// skipBlanks passes the spaces and tabs that pad a cell.
func (s *splitter) skipBlanks(i int) int {
	for i < len(s.data) && (s.data[i] == ' ' || s.data[i] == '\t' && s.delimiter != '\t') {
		i++
	}
	return i
}

// endCell moves past the delimiter or line end at or after the blanks at i, if
// there is one, and reports whether the record has ended.
func (s *splitter) endCell(i int) (last, ok bool) {
	next := s.skipBlanks(i)
	switch {
	case next == len(s.data):
		s.pos = next
		return true, true
	case isLineEnd(s.data[next]):
		if s.data[next] == '\r' && next+1 < len(s.data) && s.data[next+1] == '\n' {
			next++
		}
		s.pos, s.lines = next+1, s.lines+1
		return true, true
	case s.data[next] == s.delimiter:
		s.pos = next + 1
		return false, true
	case s.delimiter == ' ' && next > i:
		s.pos = next
		return false, true
	}
	return false, false
}

// cell returns the next cell, trimmed and unquoted, and whether it ends its record.
func (s *splitter) cell() (text []byte, last bool) {
	start := s.skipBlanks(s.pos)
	if start < len(s.data) && s.data[start] == '"' {
		text, last = s.quotedCell(start + 1)
	} else {
		end := s.cellEnd(start)
		if s.delimiter == ' ' {
			end = s.complexEnd(start, end)
		}
		text = s.data[start:end]
		last, _ = s.endCell(end)
	}
	text = bytes.TrimSpace(text)
	if s.missing != nil && s.missing[string(text)] {
		return nil, last
	}
	return text, last
}

func (s *splitter) cellEnd(i int) int {
	other := s.delimiter
	if other == ' ' {
		other = '\t'
	}
	for ; i < len(s.data); i++ {
		if c := s.data[i]; c == s.delimiter || c <= '\r' && (c == other || isLineEnd(c)) {
			break
		}
	}
	return i
}

// complexEnd extends a cell over the spaces in 1 + 2im and 1 +2j, where spaces also part the cells.
func (s *splitter) complexEnd(start, end int) int {
	sign := s.skipBlanks(end)
	if sign+1 >= len(s.data) || s.data[sign] != '+' && s.data[sign] != '-' {
		return end
	}
	longer := s.cellEnd(s.skipBlanks(sign + 1))
	if s.data[longer-1]-'0' < 10 {
		return end
	}
	if _, _, r := parseNumber(s.data[start:longer], '.'); r == isComplex {
		return longer
	}
	return end
}

func (s *splitter) quotedCell(start int) (text []byte, last bool) {
	end, doubled := start, false
	for {
		i := bytes.IndexByte(s.data[end:], '"')
		if i < 0 {
			s.pos, s.fault = len(s.data), unclosedQuote
			return s.data[start:], true
		}
		end += i
		if end+1 == len(s.data) || s.data[end+1] != '"' {
			break
		}
		end, doubled = end+2, true
	}
	text = s.data[start:end]
	s.lines += bytes.Count(text, []byte{'\n'})
	last, ok := s.endCell(end + 1)
	if !ok {
		s.fault = textAfterQuote
		last, _ = s.endCell(s.cellEnd(end + 1))
	}
	if doubled {
		text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
	}
	return text, last
}

// record appends the cells of the record that is next, of which it keeps a few more than maxColumns.
func (s *splitter) record(cells [][]byte) [][]byte {
	for last := false; !last; {
		var text []byte
		text, last = s.cell()
		if len(cells) < 2*maxColumns {
			cells = append(cells, text)
		}
	}
	return cells
}

// wholeRecords returns the length of the complete records that a text starts with.
func (d dialect) wholeRecords(data []byte) int {
	// A last \r may be the first half of \r\n.
	end := bytes.LastIndexAny(bytes.TrimSuffix(data, []byte{'\r'}), "\r\n") + 1
	if bytes.Count(data[:end], []byte{'"'})%2 == 0 {
		return end
	}
	s := splitter{dialect: d, data: data[:end]}
	for s.nextRecord() {
		start := s.pos
		for last := false; !last; {
			_, last = s.cell()
		}
		if s.fault == unclosedQuote {
			return start
		}
	}
	return end
}
