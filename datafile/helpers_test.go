package datafile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/newel-ml/newel/dataset"
)

// openBytes opens data as if it were a file of that name.
func openBytes(name string, data []byte, threads int) (*File, error) {
	f := &File{name: name, options: Options{Threads: threads}}
	if err := f.read(inMemory(data), name); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

func loadBytes(name string, data []byte) (*dataset.Table, error) {
	f, err := openBytes(name, data, 1)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return dataset.Load(context.Background(), f)
}

func open(t *testing.T, path string) *File {
	t.Helper()
	f, err := Open(path, Options{})
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func load(t *testing.T, path string) *dataset.Table {
	t.Helper()
	table, err := dataset.Load(t.Context(), open(t, path))
	must(t, err)
	return table
}

func save(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

// show writes columns as in `x=1 2; z=(1+2i) (3+0i); c="a" "b"`.
func show(columns []dataset.Column) string {
	var all []string
	for _, c := range columns {
		var cells []string
		for row := range c.Len() {
			switch c.Kind {
			case dataset.Text:
				cells = append(cells, strconv.Quote(c.Text[row]))
			case dataset.Complex:
				cells = append(cells, fmt.Sprint(complex(c.Re[row], c.Im[row])))
			default:
				cells = append(cells, fmt.Sprint(c.Re[row]))
			}
		}
		all = append(all, c.Name+"="+strings.Join(cells, " "))
	}
	return strings.Join(all, "; ")
}
