package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk start on what has been written, so that there is little to wait for at the end.
// It is only a hint: the last Sync reports any failure.
func startWriteback(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
