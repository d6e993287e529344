package datafile

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A Writer writes columns to a file, a batch at a time.
type Writer struct {
	// Threads is the most that spell numbers at once, or 0 for one per CPU.
	Threads int

	fields  []dataset.Field
	encoder encoder
}

type encoder interface {
	write(columns []dataset.Column, rows int, pool *parallel.Pool) error
	finish() error
}

// NewWriter writes the fields to w in the format of path's extension: .npy,
// .cf32, .tsv, or else CSV, which .gz compresses. It refuses the extensions of
// formats that are only read, and of Touchstone, which has [NewTouchstoneWriter].
func NewWriter(w io.Writer, path string, fields []dataset.Field) (*Writer, error) {
	if len(fields) == 0 {
		return nil, errors.New("there are no columns to write")
	}
	var (
		e   encoder
		err error
	)
	name, compressed := strings.CutSuffix(strings.ToLower(path), ".gz")
	switch extension, format := filepath.Ext(name), formatByName(name); {
	case format == formatText && extension == ".tsv":
		e = newTextEncoder(w, fields, '\t', compressed)
	case format == formatText:
		e = newTextEncoder(w, fields, ',', compressed)
	case format == formatNPY && !compressed:
		e = newNPYEncoder(w, fields)
	case format == formatCF32 && !compressed:
		e, err = newCF32Encoder(w, fields)
	default:
		err = errors.New("this format is not written; use .csv, .tsv, .csv.gz, .npy, .cf32 or, for network parameters, .sNp")
	}
	if err != nil {
		return nil, fmt.Errorf("can't write %s: %w", path, err)
	}
	return &Writer{fields: slices.Clone(fields), encoder: e}, nil
}

// Write adds rows, given as one column for each field. Missing values are
// written as NaN, or as empty cells for text.
func (w *Writer) Write(columns []dataset.Column) error {
	if len(columns) != len(w.fields) {
		return fmt.Errorf("got %d columns to write for %d fields", len(columns), len(w.fields))
	}
	rows := columns[0].Len()
	for i, f := range w.fields {
		if c := &columns[i]; c.Kind != f.Kind || c.Len() != rows || c.Kind == dataset.Complex && len(c.Im) != rows {
			return fmt.Errorf("column %q to write must be %s and have %d rows", f.Name, f.Kind, rows)
		}
	}
	return w.encoder.write(columns, rows, parallel.NewPool(w.Threads))
}

// Close finishes the file. It does not close the underlying writer.
func (w *Writer) Close() error { return w.encoder.finish() }
