package atomicfile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Lock waits until no other process has the lock of a file, so that each can read
// and replace it in turn. The lock is on a file beside it, and ends with its process.
func Lock(path string) (unlock func(), err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	path += ".lock"
	for {
		lock, err := lockedfile.Edit(path)
		if err != nil {
			return nil, err
		}
		held, err := lock.Stat()
		if err != nil {
			return nil, errors.Join(err, lock.Close())
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return func() { _, _ = os.Remove(path), lock.Close() }, nil
		}
		_ = lock.Close() // its last holder removed it while this one waited
	}
}
