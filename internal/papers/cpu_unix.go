//go:build unix

package papers

import (
	"syscall"
	"time"
)

// CPUTime returns the processor time that the program has used, on all threads.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
