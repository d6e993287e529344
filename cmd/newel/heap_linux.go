package main

import (
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// adviseHugePages asks for huge pages behind the part of the heap that the next allocations will take.
// Many systems give them only on request, and touching new memory by small pages is up to a fifth of a short fit.
func adviseHugePages() {
	const size = 256 << 20
	// The slice is never touched. One collection frees it, and its size must not start another.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) // a system without them refuses
	runtime.GC()
}
