package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/atomicfile"
)

type updateCmd struct {
	Old      string `arg:"" name:"state" help:"The state that fit --state saved. It is replaced, unless --state names another file."`
	Data     string `arg:"" help:"The new rows, or - for standard input."`
	Targets  string `arg:"" optional:"" help:"A second file, all of whose columns are targets."`
	AddUnits *int   `placeholder:"K" help:"Add this many units instead of rows. The data is then all the state's rows again."`
	Seed     uint64 `placeholder:"S" help:"Seed for the new units (default: 0)."`
	stateFlags
}

// stateFlags are the flags of the commands that make a model from a state.
type stateFlags struct {
	Output       string   `short:"o" placeholder:"MODEL" help:"Save the model here (default: a new file named after the state)."`
	State        string   `placeholder:"FILE" help:"Save the resulting state here."`
	Units        *int     `placeholder:"J" help:"Use exactly this many of the state's units."`
	Ridge        *float64 `placeholder:"R" help:"Change the ridge (default: the state's)."`
	Validation   string   `placeholder:"DATA[,TARGETS]" help:"Choose the size, and estimate the error, on these rows."`
	Test         string   `placeholder:"DATA[,TARGETS]" help:"Score the model on these rows, which choose nothing."`
	AllowRepeats bool     `help:"Count rows again that a state already has, instead of refusing them."`
	JSON         bool     `help:"Print the result as one JSON object."`
	reader
}

func (c *updateCmd) Run(env *environment) error {
	defer c.close()
	c.State = cmp.Or(c.State, c.Old)
	if err := checkOutputs([]string{c.Output}, c.Old); err != nil {
		return err
	}
	return c.finish(env, stem(filepath.Base(c.State)), []string{c.Data, c.Targets}, func() (*newel.State, error) { return c.update(env) })
}

func (c *updateCmd) update(env *environment) (*newel.State, error) {
	old, err := loadState(c.Old)
	if err != nil {
		return nil, err
	}
	data, err := c.open(env.ctx, c.Data, c.Targets)
	if err != nil {
		return nil, err
	}
	options := newel.UpdateOptions{Threads: c.Threads, Seed: c.Seed, AllowRepeats: c.AllowRepeats}
	if c.AddUnits != nil {
		state, err := old.AddUnits(env.ctx, data, *c.AddUnits, options)
		if err == nil {
			env.logf("Added %s to the %d of %s.\n", count(*c.AddUnits, "unit"), old.Units(), c.Old)
		}
		return state, err
	}
	if c.Units != nil && *c.Units > old.Units() {
		return nil, badUsage("%s has %s; for %d, give all its rows again with --add-units %d", c.Old, count(old.Units(), "unit"), *c.Units, *c.Units-old.Units())
	}
	state, notes, err := old.Add(env.ctx, data, options)
	if errors.Is(err, newel.ErrRepeat) {
		return nil, fmt.Errorf("cannot add %s to %s: %w; give only new rows, or --allow-repeats", c.Data, c.Old, err)
	}
	if err == nil {
		env.logf("Added %s of %s to the %d of %s.\n", count(state.Rows()-old.Rows(), "row"), c.Data, old.Rows(), c.Old)
		env.note(notes...)
	}
	return state, err
}

// finish makes a state from the inputs, and saves and presents its model. The state
// is saved after all else that can fail, so that a failed command can be run again.
func (f *stateFlags) finish(env *environment, name string, inputs []string, build func() (*newel.State, error)) error {
	began := time.Now()
	if err := checkSaved(f.Output, f.State); err != nil {
		return err
	}
	if err := checkOutputs([]string{f.Output, f.State}, append(inputs, pairPaths(f.Validation, f.Test)...)...); err != nil {
		return err
	}
	validation, err := f.openPair(env.ctx, f.Validation)
	if err != nil {
		return err
	}
	test, err := f.openPair(env.ctx, f.Test)
	if err != nil {
		return err
	}
	state, err := build()
	if err != nil {
		return err
	}
	result, err := state.Fit(env.ctx, newel.Options{Units: f.Units, Ridge: f.Ridge, Validation: validation, Threads: f.Threads})
	if err != nil {
		return err
	}
	path, err := saveModel(f.Output, name, result.Model)
	if err != nil {
		return err
	}
	if err = (presenter{f.JSON, f.Threads}).present(env, result, path, test, time.Since(began)); err == nil {
		err = env.out.Flush()
	}
	if err == nil {
		err = saveState(f.State, result.State)
	}
	if err != nil && f.State != "" {
		return fmt.Errorf("%w; %s is as it was", err, f.State)
	}
	return err
}

func loadState(path string) (*newel.State, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	state, err := newel.LoadState(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return state, nil
}

// saveState does nothing for an empty path.
func saveState(path string, state *newel.State) error {
	switch {
	case path == "":
		return nil
	case state == nil:
		return errors.New("time ran out before all the rows were summed; allow more")
	}
	return atomicfile.Write(path, state.Save)
}
