package datafile

import (
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/newel-ml/newel/internal/simd/cells"
)

const (
	// chunkBytes of text are parsed as one task, and stay in the cache with their numbers.
	chunkBytes = 128 << 10
	// A scan holds chunksPerThread chunks for each of its threads, of which more than mostThreads gain nothing.
	chunksPerThread = 4
	mostThreads     = 16
)

// A pipeline cuts a text into chunks that end where a record does, and parses
// them ahead of their use. The thread that takes them parses too while it waits.
// Where chunks end does not depend on the threads.
type pipeline struct {
	table    *textTable
	threads  int
	newChunk func() *chunk
	free     chan *chunk
	cut      chan *chunk // in the text's order, parsed or not; closed after the last

	cutting sync.Mutex
	offset  int64
}

func newPipeline(t *textTable, newChunk func() *chunk) *pipeline {
	threads := t.threads
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	threads = min(threads, mostThreads)
	return &pipeline{
		table: t, threads: threads, newChunk: newChunk,
		free: make(chan *chunk, threads*chunksPerThread), cut: make(chan *chunk, threads*chunksPerThread),
	}
}

// inOrder yields the parsed chunks, each of which is valid until the next.
func (p *pipeline) inOrder(yield func(*chunk) bool) {
	if p.table.data.Size() == 0 {
		return
	}
	var workers sync.WaitGroup
	quit := make(chan struct{})
	defer workers.Wait()
	defer close(quit)
	p.addChunk()
	for n := 0; ; n++ {
		k := await(p, p.cut)
		if k == nil {
			return
		}
		if await(p, k.parsed); !yield(k) {
			return
		}
		p.free <- k
		// Workers start late, since a file may be small or a caller may want only its first rows.
		if n == 0 && p.threads > 1 && p.table.data.Size() > 2*chunkBytes {
			for range cap(p.free) - 1 {
				p.addChunk()
			}
			for range p.threads - 1 {
				workers.Go(func() { await(p, quit) })
			}
		}
	}
}

func (p *pipeline) addChunk() {
	k := p.newChunk()
	k.parsed = make(chan struct{}, 1)
	p.free <- k
}

// await receives from a channel, and parses chunks for as long as nothing comes.
func await[T any](p *pipeline, from <-chan T) T {
	for {
		select {
		case value := <-from:
			return value
		default:
		}
		select {
		case value := <-from:
			return value
		case k := <-p.free:
			if p.cutNext(k) {
				k.parse()
				k.parsed <- struct{}{}
			}
		}
	}
}

// cutNext fills a chunk with the next of the text, and reports whether there was any.
func (p *pipeline) cutNext(k *chunk) bool {
	p.cutting.Lock()
	defer p.cutting.Unlock()
	size := p.table.data.Size()
	if p.offset == size {
		return false
	}
	k.reset()
	if k.problem = p.fill(k, size-p.offset); k.problem != "" {
		k.data, p.offset = k.data[:0], size
	}
	p.offset += int64(len(k.data))
	if p.cut <- k; p.offset == size {
		close(p.cut)
	}
	return true
}

func (p *pipeline) fill(k *chunk, left int64) (problem string) {
	// A chunk has a cost for each column, which a wide table must spread over several rows.
	for size := max(chunkBytes, 512*min(p.table.width, 4096)); ; size = min(2*size, maxLineBytes+2) {
		n := int(min(int64(size), left))
		k.buffer = slices.Grow(k.buffer[:0], n+2*cells.Margin)
		k.data = k.buffer[cells.Margin : cells.Margin+n]
		if read, err := p.table.data.ReadAt(k.data, p.offset); read < n {
			return fmt.Sprintf(": can't read on: %v", err)
		}
		if int64(n) < left {
			k.data = k.data[:p.table.wholeRecords(k.data)]
		}
		if len(k.data) > 0 {
			return ""
		}
		if size > maxLineBytes {
			return fmt.Sprintf(": the line is longer than the limit of %d MiB, or a quote in it is never closed", maxLineBytes>>20)
		}
	}
}
