package main

import "fmt"

// A quartet is the four lanes of a sum, which take two registers.
const quartet run = 4

// take loads up to a quartet, and fills it with zeros as AVX2's masks do. A whole one advances the pointer.
func (n *neon) take(r run, pointer string) value {
	if r < quartet {
		return append(n.load(r, pointer, 0), n.zeros(quartet.vectors()-r.vectors())...)
	}
	pair := value{n.vreg(), n.vreg()}
	n.emit("FLDPQ.P %d(%s), (F%d, F%d)", 8*quartet, pointer, pair[0], pair[1])
	return pair
}

// sweepQuartets emits step for whole quartets, and for each length that can remain.
func (n *neon) sweepQuartets(remaining string, step func(run)) {
	n.loop(remaining, quartet, step)
	n.skip("CBZ "+remaining+",", func() {
		for r := run(1); r < quartet; r++ {
			n.emit("CMP $%d, %s", r, remaining)
			n.skip("BNE", func() { step(r) })
		}
	})
}

func (n *neon) addProducts(sums, x, y value) {
	for i, sum := range sums {
		n.emit(threeVectors("VFMLA"), y[i], x[i], sum)
	}
}

// addPairs returns the sum of x's lanes, and then that of y's.
func (n *neon) addPairs(x, y any) vreg { return n.define(threeVectors("VFADDP"), y, x) }

func (n *neon) dot() string {
	n.kernel("dot", dotSignature)
	x, y, remaining := n.base("x"), n.base("y"), n.length("x")
	sums := make([]value, sumLanes/quartet)
	for i := range sums {
		sums[i] = n.zeros(quartet.vectors())
	}
	n.loop(remaining, sumLanes, func(run) {
		for _, sum := range sums {
			n.addProducts(sum, n.take(quartet, x), n.take(quartet, y))
		}
	})
	n.sweepQuartets(remaining, func(r run) { n.addProducts(sums[0], n.take(r, x), n.take(r, y)) })

	total := add(add(sums[0], sums[2]), add(sums[1], sums[3]))
	half := add(total[:1], total[1:])[0]
	n.emit("FMOVD F%d, %s", n.addPairs(half, half), address(n.signature.Results().At(0)))
	return n.name
}

func (n *neon) dots(rows, cols int) string {
	n.kernel(fmt.Sprintf("dots%dx%d", rows, cols), dotsSignature)
	c, a, b := n.rows("c", rows), n.rows("a", rows), n.rows("b", cols)
	sums := make([][]value, rows)
	for i := range sums {
		for range cols {
			sums[i] = append(sums[i], n.zeros(quartet.vectors()))
		}
	}
	n.sweepQuartets(n.argument(n.param("depth")), func(r run) {
		var fromB []value
		for _, row := range b {
			fromB = append(fromB, n.take(r, row))
		}
		for i, row := range a {
			fromA := n.take(r, row)
			for j, sum := range sums[i] {
				n.addProducts(sum, fromA, fromB[j])
			}
		}
	})

	width := run(cols)
	for i, row := range sums {
		halves := collect(cols, func(j int) vreg { return n.addPairs(row[j][0], row[j][1]) })
		totals := collect(width.vectors(), func(j int) vreg { return n.addPairs(halves[2*j], halves[min(2*j+1, cols-1)]) })
		n.store(width, add(totals, n.load(width, c[i], 0)), c[i], 0)
	}
	return n.name
}
