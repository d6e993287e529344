package papers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/newel-ml/newel/internal/support/atomicfile"
)

// A Paper is a set of experiments that can be run again.
type Paper struct {
	Name string
	run  func(context.Context, *Options, *report) error
}

// FindPaper returns the paper of the given name.
func FindPaper(name string) (Paper, error) {
	var names []string
	for _, p := range []Paper{{"c-ssf", reproduceCSSF}, {"reil", reproduceREIL}} {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Paper{}, fmt.Errorf("unknown paper %q: choose from %s", name, strings.Join(names, ", "))
}

// Options steer a reproduction.
type Options struct {
	// Dir is the folder for the report, its figures and the measurements behind them.
	Dir string
	// Quick shrinks the experiments to about a minute.
	Quick bool
	// Resume uses the measurements that are already in Dir, and makes only the rest.
	Resume  bool
	Seed    uint64
	Threads int
	// Logf is told of progress.
	Logf func(format string, args ...any)
}

// Reproduce runs the experiments, saves a report with figures in o.Dir, and returns its Markdown.
func (p Paper) Reproduce(ctx context.Context, o Options) (string, error) {
	if err := os.MkdirAll(filepath.Join(o.Dir, "runs"), 0o777); err != nil {
		return "", err
	}
	r := &report{dir: o.Dir}
	if err := p.run(ctx, &o, r); err != nil {
		return "", err
	}
	text := r.text.String()
	return text, errors.Join(r.err, save(filepath.Join(o.Dir, "results.md"), []byte(text)))
}

// measured returns the result of a long run and saves it, so that a reproduction can be resumed.
func measured[T any](o *Options, name string, run func() (T, error)) (result T, err error) {
	if o.Quick {
		name += "-quick"
	}
	path := filepath.Join(o.Dir, "runs", fmt.Sprintf("%s-seed%d.json", name, o.Seed))
	if text, err := os.ReadFile(path); o.Resume && !errors.Is(err, fs.ErrNotExist) {
		if err == nil {
			err = json.Unmarshal(text, &result)
		}
		if err != nil {
			return result, fmt.Errorf("can't resume from %s: %w; delete it to run that part again", path, err)
		}
		return result, nil
	}
	if result, err = run(); err != nil {
		return result, err
	}
	text, err := json.Marshal(result)
	if err != nil {
		return result, err
	}
	return result, save(path, text)
}

func save(path string, content []byte) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
