//go:build !unix

package papers

import "time"

// CPUTime falls back on the clock, which agrees with it for one thread on an idle machine.
func CPUTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
