package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestLockHoldersTakeTurnsAndLeaveNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "count")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var holders sync.WaitGroup
	for range 8 {
		holders.Go(func() {
			unlock, err := Lock(path)
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			marks, err := os.ReadFile(path)
			if err := errors.Join(err, os.WriteFile(path, append(marks, '|'), 0o600)); err != nil {
				t.Error(err)
			}
		})
	}
	holders.Wait()
	marks, _ := os.ReadFile(path)
	if _, err := os.Stat(path + ".lock"); len(marks) != 8 || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got the marks %q, and for the lock's file %v", marks, err)
	}
}
