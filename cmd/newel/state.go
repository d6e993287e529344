package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/atomicfile"
)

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
	weightsFlag
	reader
	notMissingFlag
}

// finish makes a state from the inputs, and saves and presents its model. The state
// is saved after all else that can fail, so that a failed command can be run again.
func (f *stateFlags) finish(env *environment, name string, inputs []string, build func() (*newel.State, error)) error {
	began := time.Now()
	adviseHugePages()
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
	if err := f.applyTo(&validation); err != nil {
		return err
	}
	state, err := build()
	if err != nil {
		return err
	}
	f.weighIfAble(&validation, &test)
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
