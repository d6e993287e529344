package datafile

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"
)

// excelize tells a cell's type or a column's width only after loading a whole sheet, which takes
// many times the memory of its rows. So those are decoded here, from the top of the sheet's part.

// A cellType says what the values stored in a column stand for.
type cellType int

const (
	plainCell cellType = iota
	dateCell
	truthCell
	unsavedCell // a formula that no program has computed
)

// A sheetLayout has an entry for each column.
type sheetLayout struct {
	types  []cellType
	hidden []bool
}

type sheetCell struct {
	Name    string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Style   int       `xml:"s,attr"`
	Formula *struct{} `xml:"f"`
	Value   string    `xml:"v"`
}

// readLayout gives each column the type of most of its first values.
func readLayout(archive *zip.Reader, book *excelize.File, s *sheet) (sheetLayout, error) {
	layout := sheetLayout{make([]cellType, s.width), make([]bool, s.width)}
	part, err := openSheetPart(archive, s.name)
	if err != nil {
		return layout, err
	}
	defer func() { _ = part.Close() }()
	votes, typeOf := make([][unsavedCell + 1]int, s.width), cellTypes(book)
	for decoder, rows := xml.NewDecoder(part), 0; rows < s.sampled; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		var element struct {
			Min    int         `xml:"min,attr"`
			Max    int         `xml:"max,attr"`
			Hidden bool        `xml:"hidden,attr"`
			Cells  []sheetCell `xml:"c"`
		}
		if start, _ := token.(xml.StartElement); start.Name.Local == "col" || start.Name.Local == "row" {
			err = decoder.DecodeElement(&element, &start)
		}
		if err != nil {
			return layout, err
		}
		for column := max(1, element.Min); element.Hidden && column <= min(element.Max, s.width); column++ {
			layout.hidden[column-1] = true
		}
		rows += min(1, len(element.Cells))
		for i, cell := range element.Cells {
			if column, _, err := excelize.CellNameToCoordinates(cell.Name); err == nil {
				i = column - 1
			}
			if i < s.width && (cell.Formula != nil || cell.Value != "" && cell.Type != "s") {
				votes[i][typeOf(cell)]++
			}
		}
	}
	for i, v := range votes {
		layout.types[i] = cellType(slices.Index(v[:], slices.Max(v[:])))
	}
	return layout, nil
}

func cellTypes(book *excelize.File) func(sheetCell) cellType {
	// Some writers store 0 for every formula, and ask that all be computed on opening.
	calculation, _ := book.GetCalcProps()
	stale := calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad
	return func(c sheetCell) cellType {
		if c.Formula != nil && (c.Value == "" && c.Type != "str" || c.Value == "0" && stale) {
			return unsavedCell
		} else if c.Type == "b" {
			return truthCell
		} else if style, err := book.GetStyle(c.Style); err == nil && showsDate(style) {
			return dateCell
		}
		return plainCell
	}
}

var formatPatterns = sync.OnceValue(func() (p struct{ literal, elapsed, date *regexp.Regexp }) {
	p.literal, p.elapsed = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`), regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
	p.date = regexp.MustCompile(`(?i)^[^0#]*([ydh]|mmm)`)
	return p
})

// showsDate reports whether a style's number format is a date or a time of day. Durations, such as [h]:mm and mm:ss, are neither.
func showsDate(style *excelize.Style) bool {
	if code, p := style.CustomNumFmt, formatPatterns(); code != nil {
		return !p.elapsed.MatchString(*code) && p.date.MatchString(p.literal.ReplaceAllString(*code, ""))
	}
	id := style.NumFmt // ECMA-376, part 1, 18.8.30
	return id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 50 && id <= 58
}

// openSheetPart follows the workbook's link to a sheet.
func openSheetPart(archive *zip.Reader, name string) (fs.File, error) {
	var book struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			Link string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Links []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	folder := path.Dir(findMember(archive, "workbook.xml").Name)
	for _, part := range []string{"workbook.xml", "_rels/workbook.xml.rels"} {
		text, err := fs.ReadFile(archive, path.Join(folder, part))
		if err := errors.Join(err, xml.Unmarshal(text, &book)); err != nil {
			return nil, err
		}
	}
	for _, sheet := range book.Sheets {
		for _, link := range book.Links {
			if target, absolute := strings.CutPrefix(link.Target, "/"); sheet.Name == name && link.ID == sheet.Link && absolute {
				return archive.Open(target)
			} else if sheet.Name == name && link.ID == sheet.Link {
				return archive.Open(path.Join(folder, target))
			}
		}
	}
	return nil, fs.ErrNotExist
}
