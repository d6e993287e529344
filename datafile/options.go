package datafile

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/table/intake"
)

// Options says how to read a file. The zero value suits most. An option that
// does not apply to a file is passed over, so that one set serves several: see [CheckOptions].
type Options struct {
	// Encoding names that of a text file, as in "windows-1252". The default is UTF-8.
	Encoding string
	// Skip is the number of lines before the header. The table that follows is read to its end,
	// and any later one is left. Write new(3) for 3. By default titles are found, and a second table is an error.
	Skip *int
	// Decimal is the decimal mark, '.' or ','. By default the numbers show it.
	Decimal byte
	// Missing lists further cells that mean a missing value, such as "n.d." or "-200".
	Missing []string
	// Categories names columns that hold labels, taken as they are spelled. Only an empty cell in them is missing.
	Categories []string
	// Threads is the most threads that parse at once, or 0 for one per CPU.
	Threads int
	// Stdin is what the path "-" reads, or nil for standard input.
	Stdin io.Reader
}

// CheckOptions fails if some files were opened with an option that applies to none of them.
func CheckOptions(files ...*File) error {
	var options Options
	var sources []dataset.Source
	var text, table, delimited bool
	for _, f := range files {
		_, isTable := f.rows.(*textTable)
		text, table, delimited = text || f.isText, table || isTable, delimited || isTable && f.isText
		options, sources = f.options, append(sources, f)
	}
	switch {
	case options.Encoding != "" && !text:
		return errors.New("--encoding applies only to text files")
	case options.Skip != nil && !table:
		return errors.New("--skip applies only to delimited text and workbooks")
	case options.Decimal != 0 && !delimited:
		return errors.New("--decimal applies only to delimited text")
	}
	_, err := intake.FindColumns(options.Categories, sources...)
	return err
}

// takeOptions checks the options that need no file.
func (f *File) takeOptions(o Options) error {
	if o.Skip != nil && *o.Skip < 0 || !slices.Contains([]byte{0, '.', ','}, o.Decimal) {
		return errors.New("the lines to skip must be 0 or more, and the decimal mark a point or a comma")
	}
	f.options, f.spool.threads = o, o.Threads
	for _, cell := range o.Missing {
		if f.missingCells == nil {
			f.missingCells = map[string]bool{}
		}
		f.missingCells[tidy(cell)] = true
		// A file of float32 holds the code rounded.
		if code, _, r := parseNumber([]byte(tidy(cell)), '.'); r == isReal {
			f.missingCodes = append(f.missingCodes, code, float64(float32(code)))
		}
	}
	return nil
}

// markCategories hints at the columns that the options name. A text can give their cells as they are spelled.
func (f *File) markCategories() {
	f.hints.Categories, _ = intake.FindColumns(f.options.Categories, f)
	if t, ok := f.rows.(*textTable); ok {
		for _, name := range f.hints.Categories {
			f.fields[f.index[name]].Kind, t.columns[f.index[name]].category = dataset.Text, true
		}
	}
}

// blankMissing replaces the values that the options name as missing.
func (f *File) blankMissing(b *dataset.Block) {
	for _, c := range b.Columns {
		for row, x := range c.Re {
			if slices.Contains(f.missingCodes, x) || c.Im != nil && slices.Contains(f.missingCodes, c.Im[row]) {
				c.Re[row] = math.NaN()
			}
		}
		for row, label := range c.Text {
			if f.missingCells[label] {
				c.Text[row] = ""
			}
		}
	}
}
