package main

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// An update that doubted this would take no lock.
func TestAFileIsItselfWhileAnotherProcessReplacesIt(t *testing.T) {
	dir := t.TempDir()
	path, draft := filepath.Join(dir, "state"), filepath.Join(dir, "draft")
	replace := func() error { return errors.Join(os.WriteFile(draft, nil, 0o600), os.Rename(draft, path)) }
	if err := replace(); err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 500 && err == nil; i++ {
			err = replace()
		}
		done <- err
	}()
	doubts := 0
	for len(done) == 0 {
		if !sameFileAs(path)(dir + "/./state") {
			doubts++
		}
	}
	if err := <-done; err != nil || doubts > 0 {
		t.Errorf("it was taken for another file %d times (%v)", doubts, err)
	}
}
