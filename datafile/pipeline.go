package datafile

import (
	"cmp"
	"math"
	"sync"

	"github.com/newel-ml/newel/internal/support/parallel"
)

// A pipeline holds tasksPerThread tasks for each of its threads, of which more than mostThreads gain nothing.
const tasksPerThread, mostThreads = 4, 16

// A pipeline cuts a stream into tasks, and does them ahead of their use. The thread that
// takes them works too while it waits. Where tasks end does not depend on the threads.
type pipeline[T any] struct {
	threads int
	// mostTasks, unless 0, limits how many are held.
	mostTasks int
	newTask   func() T
	// cut gives a task the next part of the stream, and reports whether more follows. One runs at a time.
	cut func(T) (more bool)
	// work, unless nil, finishes a task that has been cut. Several run at once.
	work func(T)

	free    chan *slot[T]
	started chan *slot[T] // in the stream's order, done or not; closed after the last
	cutting sync.Mutex
	ended   bool
	faults  parallel.Relay
}

type slot[T any] struct {
	task T
	done chan struct{}
}

// inOrder yields the finished tasks, each of which is valid until the next.
func (p *pipeline[T]) inOrder(yield func(T) bool) {
	threads := min(parallel.NewPool(p.threads).Threads(), mostThreads)
	tasks := min(threads*tasksPerThread, cmp.Or(p.mostTasks, math.MaxInt))
	p.free, p.started = make(chan *slot[T], tasks), make(chan *slot[T], tasks)
	var workers sync.WaitGroup
	quit := make(chan struct{})
	defer workers.Wait()
	defer close(quit)
	p.addSlot()
	for n := 0; ; n++ {
		s := await(p, p.started)
		if s == nil {
			return
		}
		await(p, s.done)
		if p.faults.Raise(); !yield(s.task) {
			return
		}
		p.free <- s
		// Workers start late, since a stream may be short or a caller may want only its start.
		if n == 0 && threads > 1 && !p.ended {
			for range tasks - 1 {
				p.addSlot()
			}
			for range min(threads, tasks) - 1 {
				workers.Go(func() { await(p, quit) })
			}
		}
	}
}

func (p *pipeline[T]) addSlot() { p.free <- &slot[T]{p.newTask(), make(chan struct{}, 1)} }

// await receives from a channel, and does tasks for as long as nothing comes.
func await[T, V any](p *pipeline[T], from <-chan V) V {
	for {
		select {
		case value := <-from:
			return value
		default:
		}
		select {
		case value := <-from:
			return value
		case s := <-p.free:
			if p.start(s) {
				if p.work != nil {
					p.faults.Run(func() { p.work(s.task) })
				}
				s.done <- struct{}{}
			}
		}
	}
}

// start cuts the next task, and reports whether there was one.
func (p *pipeline[T]) start(s *slot[T]) bool {
	p.cutting.Lock()
	defer p.cutting.Unlock()
	if p.ended {
		return false
	}
	p.ended = true // unless the cut returns
	p.faults.Run(func() { p.ended = !p.cut(s.task) })
	if p.started <- s; p.ended {
		close(p.started)
	}
	return true
}
