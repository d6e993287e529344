// Package datafile opens data files as sources of rows, and writes predictions.
//
// It reads delimited text, NumPy's .npy and .npz, MAT v5 to v7, .xlsx, Parquet,
// raw cf32, SigMF and Touchstone. docs/data.md is the reference.
package datafile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/newel-ml/newel/dataset"
)

const (
	maxColumns   = 16384
	maxLineBytes = 4 << 20
)

// A File is an open data file. It is a [dataset.Source], and may be scanned by
// several goroutines at once.
type File struct {
	name    string
	options Options
	fields  []dataset.Field
	index   map[string]int
	hints   dataset.Hints
	rows    rowReader

	isText bool
	// The options' missing values, as they are spelled and as numbers.
	missingCells map[string]bool
	missingCodes []float64

	disk      []diskFile
	spool     spool
	allowance int64 // how many more bytes may be decompressed
}

// A diskFile is an open file, and how it was then.
type diskFile struct {
	*os.File
	opened fs.FileInfo
}

// A rowReader is the part of a File that knows its format.
type rowReader interface {
	// scan yields blocks of the wanted fields, which are the file's columns at those indexes.
	scan(want []dataset.Field, at []int, yield func(*dataset.Block) bool) error
}

// Open opens a data file, or a folder of Parquet files, and finds its format from its first bytes or its
// extension. The path "-" is standard input, which like any pipe is first copied to a temporary file.
func Open(path string, options Options) (*File, error) {
	f := &File{name: path}
	if err := f.open(path, options); err != nil {
		_ = f.Close()
		return nil, err
	}
	f.markCategories()
	return f, nil
}

func (f *File) open(path string, options Options) error {
	if err := f.takeOptions(options); err != nil {
		return err
	}
	if path == "-" {
		f.name = "standard input"
		data, err := f.spool.add(cmp.Or[io.Reader](f.options.Stdin, os.Stdin), maxInflation)
		if err != nil {
			return f.errorf("%w", err)
		}
		return f.read(data, "")
	}
	name := strings.ToLower(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return f.readFolder(path)
	} else if filepath.Ext(name) == ".sigmf-meta" {
		return f.readRecording(nil)
	}
	data, err := f.openDisk(path)
	if err != nil {
		return err
	}
	return f.read(data, name)
}

func (f *File) openDisk(path string) (data *io.SectionReader, err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			err = fmt.Errorf("can't read %s: %w", path, err)
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		f.disk = append(f.disk, diskFile{file, info})
		return io.NewSectionReader(file, 0, info.Size()), nil
	}
	defer file.Close()
	return f.spool.add(file, maxInflation)
}

// read finds the columns of the data, whose file has the given lower-case name.
func (f *File) read(data *io.SectionReader, name string) (err error) {
	defer f.recoverDamage(&err)
	f.allowance = allowanceFor(data.Size())
	if !formatByName(name).isRaw() && bytes.HasPrefix(readHead(data, 3), []byte("\x1f\x8b\x08")) {
		if data, err = f.gunzip(data); err != nil {
			return err
		}
	}
	if data.Size() == 0 {
		return f.errorf("the file is empty")
	}
	name = strings.TrimSuffix(name, ".gz")
	format, err := identify(readHead(data, 128), formatByName(name))
	if err != nil {
		return f.errorf("%w", err)
	}
	switch format {
	case formatNPY:
		return f.readNPY(data)
	case formatNPZ, formatXLSX:
		return f.readZip(data)
	case formatMAT:
		return f.readMAT(data)
	case formatParquet:
		return f.readParquet(parquetPart{data: data})
	case formatCF32:
		return f.readSamples(data, rawIQ())
	case formatSigMF:
		return f.readRecording(data)
	case formatSigMFArchive:
		return f.readArchive(data)
	}
	if data, err = f.decodeText(data); err != nil {
		return err
	}
	if format == formatTouchstone {
		return f.readTouchstone(data, touchstonePorts(name))
	}
	return f.readText(data, 0, f.name, "line")
}

// setColumns names the unnamed fields, and numbers those that repeat a name.
func (f *File) setColumns(fields []dataset.Field, rows rowReader) error {
	if len(fields) > maxColumns {
		return f.tooWide(len(fields))
	}
	f.fields, f.rows, f.index = fields, rows, make(map[string]int, len(fields))
	repeats := map[string]int{}
	for i := range fields {
		given := cmp.Or(tidy(fields[i].Name), dataset.DefaultName(i))
		name := given
		for _, taken := f.index[name]; taken; _, taken = f.index[name] {
			repeats[given]++
			name = fmt.Sprintf("%s.%d", given, repeats[given])
		}
		if name != given && len(repeats) == 1 && repeats[given] == 1 {
			f.notef("more than one column is named %q, so the next goes by %q", given, name)
		}
		fields[i].Name, f.index[name] = name, i
	}
	return nil
}

// Name returns what messages call the file.
func (f *File) Name() string { return f.name }

// Fields lists the file's columns.
func (f *File) Fields() []dataset.Field { return slices.Clone(f.fields) }

// Hints returns the format's default roles, and notes on what was skipped or assumed.
// Lines skipped among the rows are counted once a scan has ended.
func (f *File) Hints() dataset.Hints {
	hints := f.hints
	if t, ok := f.rows.(*textTable); ok && t.skipped.Load() != nil {
		hints.Notes = slices.Concat(hints.Notes, *t.skipped.Load())
	}
	return hints
}

// Scan reads the wanted columns from the first row on. A block is valid until the next.
func (f *File) Scan(ctx context.Context, want []dataset.Field) iter.Seq2[*dataset.Block, error] {
	return func(yield func(*dataset.Block, error) bool) {
		at := make([]int, len(want))
		for i, field := range want {
			var ok bool
			if at[i], ok = f.index[field.Name]; !ok {
				yield(nil, fmt.Errorf("%s has no column %q", f.name, field.Name))
				return
			}
		}
		var cancelled error
		more := true
		err := f.rows.scan(want, at, func(b *dataset.Block) bool {
			cancelled = ctx.Err()
			if cancelled != nil {
				return false
			}
			if f.missingCells != nil {
				f.blankMissing(b)
			}
			more = yield(b, nil)
			return more
		})
		if !more {
			return
		}
		if err = cmp.Or(cancelled, f.checkUnchanged(), err); err != nil {
			yield(nil, err)
		}
	}
}

// checkUnchanged keeps the passes of one fit from seeing different rows.
func (f *File) checkUnchanged() error {
	for _, file := range f.disk {
		if now, err := file.Stat(); err != nil {
			return err
		} else if now.Size() != file.opened.Size() || !now.ModTime().Equal(file.opened.ModTime()) {
			return f.errorf("the file changed while it was being read; wait until it is complete, or use a copy")
		}
	}
	return nil
}

// Close releases the file and any temporary copy of it.
func (f *File) Close() error {
	err := f.spool.close()
	for _, file := range f.disk {
		err = errors.Join(err, file.Close())
	}
	return err
}
