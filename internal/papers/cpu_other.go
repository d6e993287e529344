//go:build !unix

package papers

import "time"

// cpuTime falls back on the clock, which agrees with it for one thread on an idle machine.
func cpuTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
