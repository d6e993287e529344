package datafile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"
)

// sheetSample is how many rows of a sheet show whether it is a table, and which columns are dates.
const sheetSample = 100

// A sheet is a worksheet and what its first rows show.
type sheet struct {
	name  string
	rows  [][]string
	width int
	// numbers counts the cells that hold one.
	numbers int
}

// readWorkbook writes the sheet with the data as text, to be read as any other table is.
func (f *File) readWorkbook(data *io.SectionReader) (err error) {
	defer f.recoverDamage(&err)
	book, err := excelize.OpenReader(fromStart(data), excelize.Options{UnzipSizeLimit: f.allowance})
	if err != nil {
		return f.damaged(err)
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	chosen, err := f.chooseSheet(book)
	if err != nil {
		return err
	}
	dates, err := dateColumns(book, chosen)
	if err != nil {
		return f.damaged(err)
	}
	r, w := io.Pipe()
	var writing sync.WaitGroup
	writing.Go(func() {
		var err error
		defer func() { w.CloseWithError(err) }()
		defer recoverInto(&err)
		err = writeSheet(w, book, chosen, dates)
	})
	text, err := f.inflate(r)
	_ = r.Close()
	if writing.Wait(); err != nil {
		return err
	}
	t := &textTable{dialect: dialect{delimiter: '\t', noComments: true}, data: text, name: fmt.Sprintf("%s, sheet %q", f.name, chosen.name), lineWord: "row"}
	head, err := f.sample(text, t.dialect)
	if err != nil {
		return err
	}
	return f.readTable(t, head)
}

// chooseSheet returns the first visible sheet that has about as many rows of numbers as any.
func (f *File) chooseSheet(book *excelize.File) (*sheet, error) {
	var sheets []*sheet
	most := 0
	for _, name := range book.GetSheetList() {
		if visible, err := book.GetSheetVisible(name); err != nil || !visible {
			continue
		}
		s := &sheet{name: name}
		err := eachRow(book, name, true, func(cells []string) bool {
			s.rows, s.width = append(s.rows, cells), max(s.width, len(cells))
			if slices.ContainsFunc(cells, func(cell string) bool { return holdsNumber([]byte(cell)) }) {
				s.numbers++
			}
			return len(s.rows) < sheetSample
		})
		if err != nil {
			return nil, f.damaged(err)
		}
		if s.width > 0 {
			sheets, most = append(sheets, s), max(most, s.numbers)
		}
	}
	if len(sheets) == 0 {
		return nil, f.errorf("the workbook has no rows of data")
	}
	chosen := sheets[slices.IndexFunc(sheets, func(s *sheet) bool { return 4*s.numbers >= most })]
	if len(sheets) > 1 {
		f.notef("read the sheet %q, and not the %d other(s); to read another, move it to the front", chosen.name, len(sheets)-1)
	}
	return chosen, nil
}

// eachRow visits a sheet's rows, with the values that are stored or else as they are displayed.
func eachRow(book *excelize.File, name string, stored bool, visit func(cells []string) bool) (err error) {
	rows, err := book.Rows(name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Error(), rows.Close()) }()
	for n := 0; rows.Next(); n++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: stored})
		if n == excelize.TotalRows {
			err = excelize.ErrMaxRows
		}
		if err != nil || !visit(cells) {
			return err
		}
	}
	return nil
}

var displayedDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\d[-/]\d+[-/]\d|^\d\d?\.\d\d?\.\d\d(\d\d)?\b|\d:\d\d|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|\d[年月]`)
})

// dateColumns finds the columns whose numbers are displayed as dates or times.
func dateColumns(book *excelize.File, s *sheet) ([]bool, error) {
	lead, row := make([]int, s.width), 0
	err := eachRow(book, s.name, false, func(cells []string) bool {
		for i, stored := range s.rows[row] {
			if i >= len(cells) || !holdsNumber([]byte(stored)) {
				continue
			}
			if lead[i]--; displayedDate().MatchString(cells[i]) {
				lead[i] += 2
			}
		}
		row++
		return row < len(s.rows)
	})
	dates := make([]bool, s.width)
	for i := range dates {
		dates[i] = lead[i] > 0
	}
	return dates, err
}

// writeSheet writes a line for each row, padded to the table's width since a sheet leaves out empty cells.
func writeSheet(w io.Writer, book *excelize.File, s *sheet, dates []bool) error {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	out := bufio.NewWriter(w)
	oneLine := strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", `"`, `""`)
	err = eachRow(book, s.name, true, func(cells []string) bool {
		line := out.AvailableBuffer()
		if isNote := len(cells) == 1 && strings.HasPrefix(cells[0], "# "); len(cells) > 0 && !isNote {
			cells = append(cells, make([]string, max(0, s.width-len(cells)))...)
			for i, cell := range cells {
				if i < len(dates) && dates[i] {
					cell = spellDate(cell, from1904)
				}
				if strings.ContainsAny(cell, "\t\r\n\"") {
					cell = `"` + oneLine.Replace(cell) + `"`
				}
				line = append(append(line, cell...), '\t')
			}
			line = line[:len(line)-1]
		}
		_, err := out.Write(append(line, '\n'))
		return err == nil
	})
	return errors.Join(err, out.Flush())
}

func spellDate(cell string, from1904 bool) string {
	if days, err := strconv.ParseFloat(cell, 64); err == nil {
		if date, err := excelize.ExcelDateToTime(days, from1904); err == nil {
			return strings.TrimSuffix(date.Format("2006-01-02 15:04:05"), " 00:00:00")
		}
	}
	return cell
}
