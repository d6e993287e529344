package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/datafile"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// modelArgs are the arguments of every command that reads a model.
type modelArgs struct {
	Model string `arg:"" help:"The model file."`
	Units *int   `placeholder:"J" help:"Use the stair of this size, not the chosen one."`
}

func (a modelArgs) load() (*newel.Model, error) {
	file, err := os.Open(a.Model)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	model, err := newel.Load(file)
	if err == nil && a.Units != nil {
		model, err = model.WithUnits(*a.Units)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.Model, err)
	}
	return model, nil
}

// A reader opens a command's data files, and holds the flags of every command that has some.
type reader struct {
	Encoding    string   `group:"Reading" placeholder:"NAME" help:"The encoding of text files, such as windows-1252 (default: UTF-8)."`
	Skip        *int     `group:"Reading" placeholder:"N" help:"Skip this many lines before the header, and read that table to its end."`
	Decimal     string   `group:"Reading" placeholder:"MARK" enum:"point,comma," default:"" help:"The decimal mark, point or comma (default: the numbers show it)."`
	Missing     values   `group:"Reading" placeholder:"VALUE,..." help:"Further cells that mean a missing value, such as -200 or n.d."`
	Categories  []string `group:"Reading" placeholder:"COL" help:"Columns that hold labels, to be taken as they are spelled."`
	DropMissing bool     `group:"Reading" help:"Leave out rows with a missing value, and count them (default: model missing inputs)."`
	Threads     int      `placeholder:"N" help:"Use at most this many threads (default: one per CPU). The result is the same."`

	files []*datafile.File
}

// values are the items of a flag that may start with a minus sign, and is then no other flag.
type values []string

func (v *values) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() || len(token.String()) > 2 && strings.HasPrefix(token.String(), "--") && unicode.IsLetter(rune(token.String()[2])) {
		return errors.New("expected a value")
	}
	*v = append(*v, strings.Split(token.String(), ",")...)
	return nil
}

// notMissingFlag is for the commands that fit, and so look for fill codes.
type notMissingFlag struct {
	NotMissing values `group:"Reading" placeholder:"VALUE,..." help:"Values that are data, though they look like codes for a missing one."`
}

func (f notMissingFlag) applyTo(data ...*newel.Data) error {
	for _, value := range f.NotMissing {
		x, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return badUsage("--not-missing takes numbers, not %q", value)
		}
		for _, d := range data {
			d.NotMissing = append(d.NotMissing, x)
		}
	}
	return nil
}

// Validate is called once the command line has been parsed.
func (r *reader) Validate() error {
	if r.Threads < 0 || r.Threads > parallel.MaxThreads {
		return fmt.Errorf("--threads must be 1 to %d, not %d", parallel.MaxThreads, r.Threads)
	}
	if r.Skip != nil && *r.Skip < 0 {
		return errors.New("--skip cannot be negative")
	}
	return nil
}

func (r *reader) fileOptions() datafile.Options {
	return datafile.Options{
		Encoding: r.Encoding, Skip: r.Skip, Decimal: map[string]byte{"point": '.', "comma": ','}[r.Decimal],
		Missing: r.Missing, Categories: r.Categories, Threads: r.Threads,
	}
}

// checkOptions refuses a flag that has no effect on any of the files that were opened.
func (r *reader) checkOptions() error {
	if len(r.files) == 0 && (r.DropMissing || !reflect.DeepEqual(r.fileOptions(), datafile.Options{Threads: r.Threads})) {
		return badUsage("the options for reading data have no effect without --validation or --test")
	}
	if err := datafile.CheckOptions(r.files...); err != nil {
		return usageError{err}
	}
	return nil
}

// open opens data and, unless it is empty, a second file of targets.
func (r *reader) open(ctx context.Context, path, targets string) (newel.Data, error) {
	data := newel.Data{DropMissing: r.DropMissing}
	for i, path := range []string{path, targets} {
		if i > 0 && path == "" {
			break
		}
		file, err := r.openFile(ctx, path)
		if err != nil {
			return data, err
		}
		r.files = append(r.files, file)
		if i == 0 {
			data.Source = file
		} else {
			data.Targets = file
		}
	}
	return data, nil
}

// openOnly is open for a command that reads no other data.
func (r *reader) openOnly(ctx context.Context, path, targets string) (newel.Data, error) {
	data, err := r.open(ctx, path, targets)
	if err != nil {
		return data, err
	}
	return data, r.checkOptions()
}

// openFile gives up when ctx ends, since opening waits for all of a pipe or a compressed file.
func (r *reader) openFile(ctx context.Context, path string) (*datafile.File, error) {
	var file *datafile.File
	opened := make(chan error, 1)
	go func() {
		var err error
		file, err = datafile.Open(path, r.fileOptions())
		opened <- err
	}()
	select {
	case err := <-opened:
		return file, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// openPair opens DATA[,TARGETS], or nothing for an empty flag.
func (r *reader) openPair(ctx context.Context, flag string) (newel.Data, error) {
	if flag == "" {
		return newel.Data{}, nil
	}
	data, targets := splitPair(flag)
	return r.open(ctx, data, targets)
}

func splitPair(flag string) (data, targets string) {
	if _, err := os.Stat(flag); err == nil { // a name may have a comma in it
		return flag, ""
	}
	data, targets, _ = strings.Cut(flag, ",")
	return data, targets
}

func (r *reader) close() {
	for _, file := range r.files {
		_ = file.Close() // they were only read
	}
}
