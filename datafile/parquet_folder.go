package datafile

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/newel-ml/newel/dataset"
)

// A parquetPart is one file of a table, and the folders above it, such as site=A, that give its rows a value.
type parquetPart struct {
	name    string
	data    *io.SectionReader
	folders []string
}

// readFolder reads the Parquet files in a folder as one table, in the order of their names.
// Like the programs that write such folders, it passes over names that start with _ or a dot.
func (f *File) readFolder(root string) (err error) {
	defer f.recoverDamage(&err)
	var parts []parquetPart
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && err == nil && hasAnyPrefix(entry.Name(), "_", ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		} else if err != nil || hidden || entry.IsDir() {
			return err
		}
		data, err := f.openDisk(filepath.Join(root, name))
		if err == nil && string(readHead(data, 4)) != "PAR1" {
			err = errors.New(name + " is not one")
		}
		parts = append(parts, parquetPart{name, data, strings.Split(path.Dir(name), "/")})
		return err
	})
	if err == nil && parts == nil {
		err = errors.New("it has none")
	}
	if err != nil {
		return f.errorf("it is a directory, which is read only if all its files are Parquet files: %w", err)
	}
	slices.SortStableFunc(parts, func(a, b parquetPart) int { return len(a.name) - len(b.name) }) // part.2 before part.10
	return f.readParquet(parts...)
}

// A series is the values that a column which is not stored has in one part: a label, or evenly spaced numbers.
type series struct {
	rows        int64
	start, step float64
	label       string
}

// implied returns the columns that the part's folders give it.
func (p parquetPart) implied(rows int64) (names []string, values []series) {
	for _, folder := range p.folders {
		if name, value, ok := strings.Cut(folder, "="); ok {
			if plain, err := url.PathUnescape(value); err == nil {
				value = strings.TrimPrefix(plain, "__HIVE_DEFAULT_PARTITION__")
			}
			s := series{rows: rows, start: math.NaN(), label: tidy(value)}
			if x, _, r := parseNumber([]byte(value), '.'); r == isReal {
				s.start = x
			}
			names, values = append(names, name), append(values, s)
		}
	}
	return names, values
}

func kindOf(parts []series) dataset.Kind {
	if slices.ContainsFunc(parts, func(s series) bool { return s.label != "" && math.IsNaN(s.start) }) {
		return dataset.Text
	}
	return dataset.Real
}

// fillSeries sets a column to the parts' values from a row on.
func fillSeries(c *dataset.Column, parts []series, row int64) {
	for i := range c.Len() {
		for row >= parts[0].rows {
			row, parts = row-parts[0].rows, parts[1:]
		}
		if c.Kind == dataset.Text {
			c.Text[i] = parts[0].label
		} else {
			c.Re[i] = parts[0].start + float64(row)*parts[0].step
		}
		row++
	}
}
