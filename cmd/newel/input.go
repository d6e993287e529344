package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/datafile"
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
	DropMissing bool `help:"Leave out rows with an empty or NaN cell, and count them."`
	Threads     int  `placeholder:"N" help:"Use at most this many threads (default: one per CPU). The result is the same."`

	files []*datafile.File
}

// open opens data and, unless it is empty, a second file of targets.
func (r *reader) open(ctx context.Context, path, targets string) (newel.Data, error) {
	if r.Threads < 0 {
		return newel.Data{}, badUsage("--threads cannot be negative")
	}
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

// openFile gives up when ctx ends, since opening waits for all of a pipe or a compressed file.
func (r *reader) openFile(ctx context.Context, path string) (*datafile.File, error) {
	var file *datafile.File
	opened := make(chan error, 1)
	go func() {
		var err error
		file, err = datafile.Open(path, datafile.Options{Threads: r.Threads})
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
