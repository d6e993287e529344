package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/support/parallel"
)

type mergeCmd struct {
	States []string `arg:"" name:"state" help:"The states of the shards, each from fit --basis --state."`
	stateFlags
}

func (c *mergeCmd) Run(env *environment) error {
	defer c.close()
	for i, path := range c.States {
		if !c.AllowRepeats && slices.ContainsFunc(c.States[:i], sameFileAs(path)) {
			return badUsage("%s is named twice, so its rows would count twice", path)
		}
	}
	return c.finish(env, stem(filepath.Base(cmp.Or(c.State, "merged"))), c.States, func() (*newel.State, error) {
		if c.NotMissing != nil && c.Validation == "" {
			return nil, badUsage("--not-missing has no effect without --validation")
		} else if err := c.checkOptions(); err != nil {
			return nil, err
		}
		all, err := c.merge(env, parallel.NewPool(c.Threads), c.States)
		if err == nil {
			env.logf("Merged %s, with %s in all.\n", describe.Count(len(c.States), "state"), describe.Count(all.Rows(), "row"))
		}
		return all.State, err
	})
}

// A merger is the state of some files, and the file that each of its fingerprints came from.
type merger struct {
	*newel.State
	sources map[uint64]string
}

// merge joins the files by halves. A thread then holds few states at a time, and the result does not depend on the threads.
func (c *mergeCmd) merge(env *environment, pool *parallel.Pool, paths []string) (merger, error) {
	if len(paths) == 1 {
		return loadMerger(env, paths[0])
	}
	var halves [2]merger
	var failures [2]error
	names := [2][]string{paths[:len(paths)/2], paths[len(paths)/2:]}
	pool.For(2, func(i int) { halves[i], failures[i] = c.merge(env, pool, names[i]) })
	if err := cmp.Or(failures[0], failures[1], env.ctx.Err()); err != nil {
		return merger{}, err
	}
	first, second := halves[0], halves[1]
	both, err := first.Merge(second.State, newel.UpdateOptions{AllowRepeats: c.AllowRepeats})
	if errors.Is(err, newel.ErrBasis) {
		return merger{}, fmt.Errorf("cannot merge %s with %s: %w; fit every shard with the same --basis and options", names[1][0], names[0][0], err)
	}
	for _, fingerprint := range second.Fingerprints() {
		if earlier, repeated := first.sources[fingerprint]; repeated && err != nil {
			return merger{}, fmt.Errorf("cannot merge %s with %s: %w; leave one out, or give --allow-repeats", second.sources[fingerprint], earlier, err)
		}
		first.sources[fingerprint] = second.sources[fingerprint]
	}
	return merger{both, first.sources}, err
}

func loadMerger(env *environment, path string) (merger, error) {
	if err := env.ctx.Err(); err != nil {
		return merger{}, err
	}
	state, err := loadState(path)
	if err != nil {
		return merger{}, err
	}
	sources := map[uint64]string{}
	for _, fingerprint := range state.Fingerprints() {
		sources[fingerprint] = path
	}
	return merger{state, sources}, nil
}
