package datafile

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"

	"github.com/newel-ml/newel/internal/support/parallel"
)

// sheetSample is how many rows of a sheet show whether it is a table, and what its columns hold.
const sheetSample = 100

// unsavedFormula is written in place of a formula that has no saved value.
const unsavedFormula = "#UNSAVED!"

// A sheet is a worksheet and what its first rows show.
type sheet struct {
	name           string
	sampled, width int
	// numbers counts the rows that hold one.
	numbers int
}

// readWorkbook writes the sheet with the data as text, to be read as any other table is.
func (f *File) readWorkbook(data *io.SectionReader, archive *zip.Reader) (err error) {
	book, err := excelize.OpenReader(from(data, 0), excelize.Options{UnzipSizeLimit: f.allowance})
	if err != nil {
		return f.damaged(err)
	}
	defer func() { err = errors.Join(err, book.Close()) }()
	chosen, err := f.chooseSheet(book)
	if err != nil {
		return err
	}
	layout, err := readLayout(archive, book, chosen)
	if err != nil {
		return f.damaged(err)
	}
	r, w := io.Pipe()
	var writing sync.WaitGroup
	writing.Go(func() {
		var err error
		defer func() { w.CloseWithError(err) }()
		defer parallel.Recover(&err)
		err = writeSheet(w, book, chosen, layout.types)
	})
	text, err := f.inflate(r)
	_ = r.Close()
	if writing.Wait(); err != nil {
		return err
	}
	if err := f.readText(text, '\t', fmt.Sprintf("%s, sheet %q", f.name, chosen.name), "row"); err != nil {
		return err
	}
	for i, column := range f.rows.(*textTable).columns {
		if column.cell < chosen.width && layout.hidden[column.cell] {
			f.hints.Hidden = append(f.hints.Hidden, f.fields[i].Name)
		}
	}
	return nil
}

// chooseSheet returns the first visible sheet that has about as many rows of numbers as any.
func (f *File) chooseSheet(book *excelize.File) (*sheet, error) {
	var sheets []*sheet
	most, sample := 0, sheetSample
	if f.options.Skip != nil {
		sample += min(*f.options.Skip, excelize.TotalRows)
	}
	for _, name := range book.GetSheetList() {
		if visible, err := book.GetSheetVisible(name); err != nil || !visible {
			continue
		}
		s := &sheet{name: name}
		err := eachRow(book, name, func(cells []string) bool {
			s.sampled, s.width = s.sampled+1, max(s.width, len(cells))
			if slices.ContainsFunc(cells, func(cell string) bool { return holdsNumber([]byte(cell)) }) {
				s.numbers++
			}
			return s.sampled < sample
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

// eachRow visits a sheet's rows, with the values that are stored and not as they are displayed.
func eachRow(book *excelize.File, name string, visit func(cells []string) bool) (err error) {
	rows, err := book.Rows(name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Error(), rows.Close()) }()
	for n := 0; rows.Next(); n++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if n == excelize.TotalRows {
			err = excelize.ErrMaxRows
		}
		if err != nil || !visit(cells) {
			return err
		}
	}
	return nil
}

// writeSheet writes a line for each row, padded to the table's width since a sheet leaves out empty cells.
func writeSheet(w io.Writer, book *excelize.File, s *sheet, types []cellType) error {
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	out := bufio.NewWriter(w)
	oneLine := strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", `"`, `""`)
	err = eachRow(book, s.name, func(cells []string) bool {
		line, stored := out.AvailableBuffer(), len(cells)
		isComment := stored == 1 && s.width > 1 && strings.HasPrefix(cells[0], "# ")
		if stored > 0 && !isComment {
			cells = append(cells, make([]string, max(0, s.width-stored))...)
		}
		for i, cell := range cells {
			if i < min(stored, len(types)) {
				cell = types[i].spell(cell, from1904)
			}
			if strings.ContainsAny(cell, "\t\r\n\"#%") {
				cell = oneLine.Replace(cell)
				if !isComment {
					cell = `"` + cell + `"`
				}
			}
			line = append(append(line, cell...), '\t')
		}
		_, err := out.Write(append(line[:max(0, len(line)-1)], '\n'))
		return err == nil
	})
	return errors.Join(err, out.Flush())
}

// spell writes a stored value as pandas writes it in a CSV file.
func (t cellType) spell(cell string, from1904 bool) string {
	switch {
	case t == unsavedCell && (cell == "" || cell == "0"):
		return unsavedFormula
	case t == truthCell && cell == "0":
		return "False"
	case t == truthCell && cell == "1":
		return "True"
	case t != dateCell:
		return cell
	}
	if days, err := strconv.ParseFloat(cell, 64); err == nil {
		if date, err := excelize.ExcelDateToTime(days, from1904); err == nil {
			return strings.TrimSuffix(date.Format("2006-01-02 15:04:05"), " 00:00:00")
		}
	}
	return cell
}
