package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"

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
			return func() { release(path, lock) }, nil
		}
		_ = lock.Close() // its last holder removed it while this one waited
	}
}

// release removes the lock's file while it still holds the lock, so that it is no other process's. Windows removes
// no file that is open, so there it does so afterwards, which fails just when another process is waiting.
func release(path string, lock *lockedfile.File) {
	if runtime.GOOS == "windows" {
		_, _ = lock.Close(), os.Remove(path)
	} else {
		_, _ = os.Remove(path), lock.Close()
	}
}
