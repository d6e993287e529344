package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/support/atomicfile"
)

// checkOutputs fails, before any work is done, if an output can't be written
// or is also an input or another output. Empty paths are passed over.
func checkOutputs(outputs []string, inputs ...string) error {
	for i, output := range outputs {
		if output == "" {
			continue
		}
		toStdout := output == "-"
		if !toStdout && slices.ContainsFunc(inputs, sameFileAs(output)) {
			return badUsage("%s is an input, and would be overwritten; write to another file", output)
		}
		if slices.ContainsFunc(outputs[:i], sameFileAs(output)) {
			return badUsage("%s is named for two outputs; give each its own file", output)
		}
		if toStdout || isStream(output) { // opening a pipe twice would end its reader
			continue
		}
		if err := atomicfile.Check(output); err != nil {
			return err
		}
	}
	return nil
}

func sameFileAs(path string) func(other string) bool {
	return func(other string) bool {
		if other == "" || isStream(path) {
			return false
		}
		a, errA := os.Stat(path)
		b, errB := os.Stat(other)
		if other == "-" {
			b, errB = os.Stdin.Stat()
		}
		if errA == nil && errB == nil {
			// Another process may replace the file between the two looks.
			return os.SameFile(a, b) || other != "-" && sameEntry(path, other)
		}
		return filepath.Clean(path) == filepath.Clean(other)
	}
}

// sameEntry reports whether two paths lead to one name in one folder, whichever file has that name.
func sameEntry(path, other string) bool {
	path, errA := filepath.EvalSymlinks(path)
	other, errB := filepath.EvalSymlinks(other)
	if errA != nil || errB != nil || filepath.Base(path) != filepath.Base(other) {
		return false
	}
	a, errA := os.Stat(filepath.Dir(path))
	b, errB := os.Stat(filepath.Dir(other))
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// isStream reports whether path is a device or a pipe.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// writeOutput replaces a file whole, or for an empty path writes the command's result.
func (e *environment) writeOutput(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(e.out)
	}
	return atomicfile.Write(path, write)
}

// writeNewFile writes to the first free one of stem+suffix, stem-2+suffix and so on.
func writeNewFile(stem, suffix string, write func(io.Writer) error) (string, error) {
	for {
		path := freeName(stem, suffix)
		if err := atomicfile.WriteNew(path, write); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
	}
}

func freeName(stem, suffix string) string {
	path := stem + suffix
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s-%d%s", stem, n, suffix)
	}
}

// stem returns a path without its extension.
func stem(path string) string {
	path = strings.TrimSuffix(path, ".gz")
	return strings.TrimSuffix(path, filepath.Ext(path))
}

func (e *environment) printJSON(value any) error {
	encoder := json.NewEncoder(e.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
