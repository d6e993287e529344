package main

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/newel-ml/newel/internal/support/atomicfile"
)

// checkpoints keeps the state of a long fit in a file beside its model.
type checkpoints struct {
	// path is empty if the model goes to a device or a pipe.
	path string
	next time.Time
}

const checkpointInterval = time.Second

func newCheckpoints(model string) checkpoints {
	if isStream(model) {
		return checkpoints{}
	}
	return checkpoints{path: model + ".checkpoint", next: time.Now().Add(checkpointInterval)}
}

// open returns the checkpoint to resume from, or nil.
func (c *checkpoints) open(env *environment, resume bool) (io.Reader, error) {
	if !resume {
		if _, err := os.Stat(c.path); err == nil {
			env.note("starting afresh; --resume would carry on from " + c.path)
		}
		return nil, nil
	}
	saved, err := os.ReadFile(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		env.note("there is no checkpoint to resume from, so the fit starts from the beginning")
		return nil, nil
	}
	return bytes.NewReader(saved), err
}

// offer writes a checkpoint if one is due. They take at most a twentieth of the time.
func (c *checkpoints) offer(write func(io.Writer) error) error {
	began := time.Now()
	if c.path == "" || began.Before(c.next) {
		return nil
	}
	err := atomicfile.Write(c.path, write)
	c.next = time.Now().Add(max(checkpointInterval, 20*time.Since(began)))
	return err
}

func (c *checkpoints) remove() {
	_ = os.Remove(c.path) // there is none after a short fit
}
