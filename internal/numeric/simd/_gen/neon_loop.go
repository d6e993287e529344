package main

import "cmp"

// A run is the number of elements that one pass of a loop covers: some whole vectors, or one element.
// NEON has no masks. A single element lies in the low lane, with 0 in the high one.
type run int

func (r run) vectors() int { return (int(r) + 1) / neonLanes }

// load returns the run of elements that starts some bytes after a pointer.
func (n *neon) load(r run, pointer string, offset int) value {
	switch r {
	case 0:
		return nil
	case 1:
		return value{n.define("FMOVD %d(%s), F%d", offset, pointer)}
	case 2, 3:
		return append(value{n.define("FMOVQ %d(%s), F%d", offset, pointer)}, n.load(r-2, pointer, offset+neonBytes)...)
	}
	pair := value{n.vreg(), n.vreg()}
	n.emit("FLDPQ %d(%s), (F%d, F%d)", offset, pointer, pair[0], pair[1])
	return append(pair, n.load(r-4, pointer, offset+2*neonBytes)...)
}

func (n *neon) store(r run, v value, pointer string, offset int) {
	switch r {
	case 0:
	case 1:
		n.emit("FMOVD F%d, %d(%s)", v[0], offset, pointer)
	case 2, 3:
		n.emit("FMOVQ F%d, %d(%s)", v[0], offset, pointer)
		n.store(r-2, v[1:], pointer, offset+neonBytes)
	default:
		n.emit("FSTPQ (F%d, F%d), %d(%s)", v[0], v[1], offset, pointer)
		n.store(r-4, v[2:], pointer, offset+2*neonBytes)
	}
}

func (n *neon) advance(r run, pointers ...string) {
	for _, pointer := range pointers {
		n.emit("ADD $%d, %s", 8*r, pointer)
	}
}

// loop repeats step while a whole run of elements remains. Step must advance its own pointers.
func (n *neon) loop(remaining string, r run, step func(run)) {
	n.ways = r.vectors()
	n.emit("SUBS $%d, %s", r, remaining)
	n.skip("BLT", func() {
		n.repeat("BGE", func() {
			step(r)
			n.emit("SUBS $%d, %s", r, remaining)
		})
	})
	n.emit("ADD $%d, %s", r, remaining)
}

// sweep emits loops that cover remaining elements: one for each number of vectors,
// the last of which is 1, and then a single element. An element is computed alike in all of them.
func (n *neon) sweep(remaining string, vectors []int, step func(run)) {
	for _, count := range vectors {
		n.loop(remaining, run(count*neonLanes), step)
		n.emit("CBZ %s, swept", remaining)
	}
	step(1)
	n.emit("swept:")
}

// countDown repeats body as many times as count says, which is at least once.
func (n *neon) countDown(count string, body func()) {
	n.repeat("BNE", func() {
		body()
		n.emit("SUBS $1, %s", count)
	})
}

func (n *neon) elementwise(k elementwise) string {
	results, arguments, scalars := k.names()
	n.kernel(k.name, k.signature())
	pointers := map[string]string{}
	for _, name := range k.planes() {
		pointers[name] = n.base(name)
	}
	broadcast := collect(len(scalars), func(i int) vreg { return n.define("VDUP %s, V%d.D2", n.argument(n.param(scalars[i]))) })
	ways := []int{cmp.Or(k.neonWays, min(2*k.ways, maxWays)), 1}
	n.sweep(n.length(k.planes()[0]), ways, func(r run) {
		var in []value
		for _, name := range arguments {
			in = append(in, n.load(r, pointers[name], 0))
		}
		for _, scalar := range broadcast {
			in = append(in, n.inEveryWay(scalar))
		}
		for i, v := range k.body(in...) {
			n.store(r, v, pointers[results[i]], 0)
		}
		for _, name := range k.planes() {
			n.advance(r, pointers[name])
		}
	})
	return n.name
}
