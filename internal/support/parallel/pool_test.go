package parallel

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsRunEveryTaskOnceWithinTheLimit(t *testing.T) {
	for _, threads := range []int{1, 2, 5} {
		pool := NewPool(threads)
		var running atomic.Int64
		var runs [7][11]int
		for range 50 {
			pool.For(len(runs), func(i int) {
				pool.For(len(runs[i]), func(j int) {
					if now := running.Add(1); now > int64(threads) {
						t.Errorf("%d tasks run at once on %d threads", now, threads)
					}
					runtime.Gosched()
					runs[i][j]++
					running.Add(-1)
				})
			})
		}
		for i := range runs {
			for j, count := range runs[i] {
				if count != 50 {
					t.Errorf("%d threads: task %d,%d ran %d times, want 50", threads, i, j, count)
				}
			}
		}
		if idle := len(pool.idle); idle > threads-1 {
			t.Errorf("%d of %d threads are idle while the caller holds one", idle, threads)
		}
	}
}

func TestAPanicInANestedTaskReachesTheCaller(t *testing.T) {
	pool := NewPool(4)
	for culprit := range 64 {
		err := func() (err error) {
			defer Recover(&err)
			pool.For(8, func(i int) {
				pool.For(8, func(j int) { _ = 1 / (8*i + j - culprit) })
			})
			return nil
		}()
		if err == nil || !strings.Contains(err.Error(), "divide by zero, in github.com/newel-ml/newel/internal/support/parallel.TestAPanic") {
			t.Fatalf("got %v", err)
		}
	}
}
