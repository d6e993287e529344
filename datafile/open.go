// Package datafile opens data files as sources of rows, and writes predictions.
package datafile

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/newel-ml/newel/dataset"
)

// Options says how to read a file. The zero value suits most.
type Options struct {
	// Threads is the most threads that parse at once, or 0 for one per CPU.
	Threads int
	// Stdin is what the path "-" reads, or nil for standard input.
	Stdin io.Reader
}

// A File is an open data file.
type File struct{ dataset.Source }

// Close releases the file.
func (f *File) Close() error { return nil }

// Open opens a plain CSV file with a header.
func Open(path string, options Options) (*File, error) {
	r := options.Stdin
	if r == nil {
		r = os.Stdin
	}
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		r = f
	}
	records, err := csv.NewReader(r).ReadAll()
	if err != nil || len(records) == 0 {
		return nil, fmt.Errorf("%s is no CSV file: %v", path, err)
	}
	var columns []dataset.Column
	for i, name := range records[0] {
		var texts []string
		var values []complex128
		isComplex := false
		for _, record := range records[1:] {
			texts = append(texts, record[i])
			if z, err := strconv.ParseComplex(strings.Replace(record[i], "j", "i", 1), 128); err == nil {
				values, isComplex = append(values, z), isComplex || imag(z) != 0
			}
		}
		c := dataset.Complexes(name, values)
		if len(values) < len(texts) {
			c = dataset.Texts(name, texts)
		} else if !isComplex {
			c = dataset.Reals(name, c.Re)
		}
		columns = append(columns, c)
	}
	table, err := dataset.NewTable(path, columns...)
	if err != nil {
		return nil, err
	}
	return &File{table}, nil
}
