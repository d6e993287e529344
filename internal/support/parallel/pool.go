// Package parallel shares a fixed number of threads among nested loops.
//
// Which thread runs a task depends on timing, so results stay repeatable only
// if tasks are cut by index and their results are combined in index order.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Pool limits how many tasks run at once. The goroutine that made it holds
// one of its threads; only that goroutine and running tasks may call For.
type Pool struct {
	idle chan struct{}
	// A helper that has finished waits a moment for another loop, with a seat in lingering.
	// Whoever takes a seat away owes one of them a loop.
	lingering chan struct{}
	loops     chan *loop
}

// wakeTime is about how long a thread takes to go to sleep and be woken. A wait stays awake for that long first.
const wakeTime = 100 * time.Microsecond

// poll receives from a channel without sleeping, unless that takes longer than wakeTime.
func poll[T any](c <-chan T) (value T, ok bool) {
	for began := time.Now(); time.Since(began) < wakeTime; {
		select {
		case value = <-c:
			return value, true
		default:
			runtime.Gosched() // a reader may have rows to parse
		}
	}
	return value, false
}

// MaxThreads is the most threads that a pool has.
const MaxThreads = 4096

// NewPool returns a pool of the given number of threads, or of one per CPU for 0.
func NewPool(threads int) *Pool {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	threads = min(threads, MaxThreads)
	p := &Pool{idle: make(chan struct{}, threads), lingering: make(chan struct{}, threads), loops: make(chan *loop, threads)}
	for range threads - 1 {
		p.idle <- struct{}{}
	}
	return p
}

// Threads returns the most tasks that run at once.
func (p *Pool) Threads() int { return cap(p.idle) }

// For runs task(0) to task(n-1), starting them in that order, and waits for
// them all. A task may call For itself, and then gets whichever threads are idle.
// A panic in a task goes on in the caller. A nil pool runs them in turn.
func (p *Pool) For(n int, task func(i int)) {
	if n <= 1 || p == nil || p.Threads() == 1 {
		for i := range n {
			task(i)
		}
		return
	}
	l := &loop{pool: p, n: int64(n), task: task, done: make(chan struct{})}
	l.workers.Store(1)
	if !l.work() {
		if _, done := poll(l.done); !done {
			<-l.done
		}
	}
	l.faults.Raise()
}

// Pieces cuts n things into runs of at most size, and is For on those.
func (p *Pool) Pieces(n, size int, task func(first, count int)) {
	p.For((n+size-1)/size, func(i int) { task(i*size, min(size, n-i*size)) })
}

// Map returns task(0) to task(n-1), computed in parallel.
func Map[T any](p *Pool, n int, task func(i int) T) []T {
	results := make([]T, n)
	p.For(n, func(i int) { results[i] = task(i) })
	return results
}

// A loop is one call of For.
type loop struct {
	pool          *Pool
	n             int64
	task          func(int)
	next, workers atomic.Int64
	done          chan struct{}
	faults        Relay
}

// work runs tasks until none is left, and reports whether it was the last
// worker to finish. The last one's thread passes to the caller of For; the
// others' go back to the pool, where the stragglers' inner loops find them.
func (l *loop) work() (last bool) {
	for i := l.next.Add(1) - 1; i < l.n; i = l.next.Add(1) - 1 {
		if i+1 < l.n {
			l.recruit()
		}
		l.faults.Run(func() { l.task(int(i)) })
	}
	if l.workers.Add(-1) == 0 {
		return true
	}
	l.pool.idle <- struct{}{}
	return false
}

func (l *loop) recruit() {
	select {
	case <-l.pool.idle:
		l.workers.Add(1)
		select {
		case <-l.pool.lingering:
			l.pool.loops <- l
		default:
			go l.pool.help(l)
		}
	default:
	}
}

// help works on a loop, and on any that follow closely.
func (p *Pool) help(l *loop) {
	for ok := true; ok; {
		if l.work() {
			close(l.done)
		}
		select {
		case p.lingering <- struct{}{}:
		default:
			return
		}
		if l, ok = poll(p.loops); !ok {
			select {
			case <-p.lingering:
			case l = <-p.loops:
				ok = true
			}
		}
	}
}

// A Stock lends scratch values to tasks, so that no more are made than run at once.
type Stock[T any] struct {
	New  func() T
	mu   sync.Mutex
	free []T
}

// Take returns a value that no other task holds.
func (s *Stock[T]) Take() T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.free) == 0 {
		return s.New()
	}
	value := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return value
}

// Return gives back a value from Take.
func (s *Stock[T]) Return(value T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, value)
}
