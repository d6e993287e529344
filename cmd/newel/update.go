package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/atomicfile"
)

type updateCmd struct {
	Old      string `arg:"" name:"state" help:"The state that fit --state saved. It is replaced, unless --state names another file."`
	Data     string `arg:"" help:"The new rows, or - for standard input."`
	Targets  string `arg:"" optional:"" help:"A second file, all of whose columns are targets."`
	AddUnits *int   `placeholder:"K" help:"Add this many units instead of rows. The data is then all the state's rows again."`
	Seed     uint64 `placeholder:"S" help:"Seed for the new units (default: 0)."`
	stateFlags
}

func (c *updateCmd) Run(env *environment) error {
	defer c.close()
	if c.AddUnits == nil && c.Seed != 0 {
		return badUsage("--seed has no effect without --add-units")
	} else if c.AddUnits != nil && (c.AllowRepeats || c.NotMissing != nil && c.Validation == "") {
		return badUsage("--allow-repeats and --not-missing have no effect with --add-units, which adds no rows")
	}
	c.State = cmp.Or(c.State, c.Old)
	if err := checkOutputs([]string{c.Output}, c.Old); err != nil {
		return err
	}
	if sameFileAs(c.State)(c.Old) { // or else of two updates at once, one would be lost
		unlock, err := atomicfile.Lock(c.State)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return c.finish(env, stem(filepath.Base(c.State)), []string{c.Data, c.Targets}, func() (*newel.State, error) { return c.update(env) })
}

func (c *updateCmd) update(env *environment) (*newel.State, error) {
	old, err := loadState(c.Old)
	if err != nil {
		return nil, err
	}
	data, err := c.openOnly(env.ctx, c.Data, c.Targets)
	if err == nil {
		err = c.applyTo(&data)
	}
	if err != nil {
		return nil, err
	}
	data.Weights = c.Weights
	options := newel.UpdateOptions{Threads: c.Threads, Seed: c.Seed, AllowRepeats: c.AllowRepeats}
	if c.AddUnits != nil {
		state, err := old.AddUnits(env.ctx, data, *c.AddUnits, options)
		if err == nil {
			env.logf("Added %s to the %d of %s.\n", describe.Count(*c.AddUnits, "unit"), old.Units(), c.Old)
		}
		return state, err
	}
	if c.Units != nil && *c.Units > old.Units() {
		return nil, badUsage("%s has %s; for %d, give all its rows again with --add-units %d", c.Old, describe.Count(old.Units(), "unit"), *c.Units, *c.Units-old.Units())
	}
	state, notes, err := old.Add(env.ctx, data, options)
	if errors.Is(err, newel.ErrRepeat) {
		return nil, fmt.Errorf("cannot add %s to %s: %w; give only new rows, or --allow-repeats", c.Data, c.Old, err)
	}
	if err == nil {
		env.logf("Added %s of %s to the %d of %s.\n", describe.Count(state.Rows()-old.Rows(), "row"), c.Data, old.Rows(), c.Old)
		env.note(notes...)
	}
	return state, err
}
