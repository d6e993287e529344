package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/newel-ml/newel"
)

type mergeCmd struct {
	States []string `arg:"" name:"state" help:"The states of the shards, each from fit --basis --state."`
	stateFlags
}

func (c *mergeCmd) Run(env *environment) error {
	defer c.close()
	for i, path := range c.States {
		if slices.ContainsFunc(c.States[:i], sameFileAs(path)) {
			return badUsage("%s is named twice, so its rows would count twice", path)
		}
	}
	return c.finish(env, stem(filepath.Base(cmp.Or(c.State, "merged"))), c.States, func() (*newel.State, error) { return c.merge(env) })
}

// merge holds only two states at a time.
func (c *mergeCmd) merge(env *environment) (*newel.State, error) {
	merged, err := loadState(c.States[0])
	if err != nil {
		return nil, err
	}
	for _, path := range c.States[1:] {
		next, err := loadState(path)
		if err = errors.Join(err, env.ctx.Err()); err != nil {
			return nil, err
		}
		if merged, err = merged.Merge(next); err != nil {
			return nil, fmt.Errorf("cannot merge %s with %s: %w; fit every shard with the same --basis and options", path, c.States[0], err)
		}
	}
	env.logf("Merged %s, with %s in all.\n", count(len(c.States), "state"), count(merged.Rows(), "row"))
	return merged, nil
}
