package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/gotypes"
)

// rows returns a pointer to each of the first rows of a matrix.
func (n *neon) rows(name string, count int) []string {
	pointers := []string{n.base(name)}
	for i := 1; i < count; i++ {
		next := n.general()
		n.emit("MOVD %s, %s", address(n.param(name+"Stride")), next)
		n.emit("ADD %s<<3, %s, %s", next, pointers[i-1], next)
		pointers = append(pointers, next)
	}
	return pointers
}

// addTimesLane adds x times the low lane of weight to sums. That saves a broadcast, which takes an FMA unit's turn.
func (n *neon) addTimesLane(sums, x value, weight any) {
	for j, sum := range sums {
		n.emit("VFMLA_LANE0(%d, %d, %d)", weight, x[j], sum)
	}
}

func (n *neon) combine(rows int, vectors []int) string {
	n.kernel(fmt.Sprint("combine", rows), combineSignature)
	c, a, b := n.rows("c", rows), n.rows("a", rows), n.base("b")
	aStep, bStride := n.bytes("aStep"), n.bytes("bStride")
	scale, cols := n.argument(n.param("scale")), n.argument(n.param("cols"))
	aOffset, bAt, depth := n.general(), n.general(), n.general()
	n.sweep(cols, vectors, func(r run) {
		sums := make([]value, rows)
		for i := range sums {
			sums[i] = n.zeros(r.vectors())
		}
		n.emit("MOVD ZR, %s", aOffset)
		n.emit("MOVD %s, %s", b, bAt)
		n.emit("MOVD %s, %s", address(n.param("depth")), depth)
		n.countDown(depth, func() {
			weights := collect(rows, func(i int) vreg { return n.define("FMOVD (%s)(%s), F%d", a[i], aOffset) })
			// The sums leave room for only a pair of b's vectors.
			for j := 0; j < r.vectors(); j += 2 {
				pair := n.load(min(r-run(j*neonLanes), 2*neonLanes), bAt, j*neonBytes)
				for i, row := range sums {
					n.addTimesLane(row[j:j+len(pair)], pair, weights[i])
				}
			}
			n.emit("ADD %s, %s", aStep, aOffset)
			n.emit("ADD %s, %s", bStride, bAt)
		})

		stored := n.label("stored")
		n.skip("CBNZ "+scale+",", func() {
			for i, row := range sums {
				n.store(r, row, c[i], 0)
			}
			n.emit("B %s", stored)
		})
		factor := n.define("FMOVD %s, F%d", scale)
		for i, row := range sums {
			old := n.load(r, c[i], 0)
			n.addTimesLane(old, row, factor)
			n.store(r, old, c[i], 0)
		}
		n.emit("%s:", stored)
		n.advance(r, append(slices.Clip(c), b)...)
	})
	return n.name
}

// A fold changes each element of y by its column of x, with a scalar for each row.
type fold struct {
	// scalars names their slice, and step is the operand for the bytes from one to the next.
	scalars, step string
	count         gotypes.Component
	start         func(r run, y string) value
	next          func(sum, x, scalar value) value
}

func (n *neon) fold(k fold) string {
	y, x, stride := n.base("y"), n.base("x"), n.bytes("stride")
	scalarAt, xAt, count := n.general(), n.general(), n.general()
	n.sweep(n.length("y"), []int{2 * maxWays, maxWays, 2, 1}, func(r run) {
		sums := k.start(r, y)
		n.emit("MOVD %s, %s", address(n.param(k.scalars).Base()), scalarAt)
		n.emit("MOVD %s, %s", x, xAt)
		n.emit("MOVD %s, %s", address(k.count), count)
		n.countDown(count, func() {
			scalar := n.inEveryWay(n.define("VLD1R (%s), [V%d.D2]", scalarAt))
			for j, sum := range k.next(sums, n.load(r, xAt, 0), scalar) {
				n.rename(sum, sums[j])
			}
			n.emit("ADD %s, %s", k.step, scalarAt)
			n.emit("ADD %s, %s", stride, xAt)
		})
		n.store(r, sums, y, 0)
		n.advance(r, y, x)
	})
	return n.name
}

func (n *neon) eliminate() string {
	n.kernel("eliminate", eliminateSignature)
	return n.fold(fold{
		scalars: "weights", step: n.bytes("step"), count: n.param("count"),
		start: func(r run, y string) value { return n.load(r, y, 0) },
		next:  func(sum, x, weight value) value { return mulSub(weight, x, sum) },
	})
}

func (n *neon) distances(name string, accumulate func(sum, gap value) value) string {
	n.kernel(name, distancesSignature)
	return n.fold(fold{
		scalars: "centre", step: "$8", count: n.param("centre").Len(),
		start: func(r run, _ string) value { return n.zeros(r.vectors()) },
		next:  func(sum, x, centre value) value { return accumulate(sum, sub(x, centre)) },
	})
}
