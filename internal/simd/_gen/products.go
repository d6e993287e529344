package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile of 4 x 3 sums, 3 operands and 1 more fills the 16 registers.
const tileRows, tileCols = 4, 3

func (g *generator) products() {
	for rows := 1; rows <= tileRows; rows++ {
		g.combine(rows)
		for cols := 1; cols <= tileCols; cols++ {
			g.dots(rows, cols)
		}
	}
}

// A strided is a pointer into a matrix, from which up to four rows can be addressed.
type strided struct{ base, stride, triple reg.Register }

func loadBytes(name string) reg.Register {
	r := Load(Param(name), GP64())
	SHLQ(Imm(3), r)
	return r
}

func loadStrided(name string, rows int) strided {
	s := strided{base: Load(Param(name), GP64()), stride: loadBytes(name + "Stride")}
	if rows > 3 {
		s.triple = GP64()
		LEAQ(Mem{Base: s.stride, Index: s.stride, Scale: 2}, s.triple)
	}
	return s
}

func (s strided) row(i int) Mem {
	switch i {
	case 0:
		return Mem{Base: s.base}
	case 3:
		return Mem{Base: s.base, Index: s.triple, Scale: 1}
	}
	return Mem{Base: s.base, Index: s.stride, Scale: uint8(i)}
}

func copied(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func zeros(rows, cols int) []value {
	tile := make([]value, rows)
	for i := range tile {
		for range cols {
			tile[i] = append(tile[i], zero())
		}
	}
	return tile
}

// combine emits c = a·b, or c += scale·a·b for a scale other than 0, for a
// fixed number of rows of c. Along a row, a's elements are aStep apart.
func (g *generator) combine(rows int) {
	kernel(fmt.Sprint("combine", rows),
		"func(c *float64, cStride int, a *float64, aStride, aStep int, b *float64, bStride, depth, cols int, scale float64)")
	c, a := loadStrided("c", rows), loadStrided("a", rows)
	b, aStep, bStride := Load(Param("b"), GP64()), loadBytes("aStep"), loadBytes("bStride")
	// Fewer rows need a wider tile to keep both FMA units busy.
	widths := map[int][]int{1: {6, 3, 1}, 2: {4, 2, 1}, 3: {3, 2, 1}, 4: {3, 2, 1}}[rows]
	g.sweep(Load(Param("cols"), GP64()), widths, func(vectors int, mask Op) {
		label := func(name string) string { return fmt.Sprintf("%s%d_%t", name, vectors, mask != nil) }
		sums := zeros(rows, vectors)
		aAt, bAt, depth := strided{copied(a.base), a.stride, a.triple}, copied(b), Load(Param("depth"), GP64())
		Label(label("deeper"))
		operands := make(value, vectors)
		for j := range operands {
			operands[j] = load(Mem{Base: bAt, Disp: j * vectorBytes}, mask)
		}
		for i := range sums {
			weight := YMM()
			VBROADCASTSD(aAt.row(i), weight)
			for j := range operands {
				VFMADD231PD(operands[j], weight, sums[i][j])
			}
		}
		ADDQ(aStep, aAt.base)
		ADDQ(bStride, bAt)
		DECQ(depth)
		JNZ(LabelRef(label("deeper")))

		scale := broadcastParam("scale")
		VPTEST(scale, scale)
		JZ(LabelRef(label("store")))
		for i := range sums {
			for j, sum := range sums[i] {
				VFMADD213PD(load(c.row(i).Offset(j*vectorBytes), mask), scale, sum)
			}
		}
		Label(label("store"))
		for i := range sums {
			for j, sum := range sums[i] {
				store(sum, c.row(i).Offset(j*vectorBytes), mask)
			}
		}
		advance(vectors, c.base, b)
	})
	finish()
}

// dots emits c += a·bᵀ for one tile of c.
func (g *generator) dots(rows, cols int) {
	kernel(fmt.Sprintf("dots%dx%d", rows, cols),
		"func(c *float64, cStride int, a *float64, aStride int, b *float64, bStride, depth int)")
	a, b := loadStrided("a", rows), loadStrided("b", cols)
	sums := zeros(rows, cols)
	g.sweep(Load(Param("depth"), GP64()), []int{2, 1}, func(vectors int, mask Op) {
		// The mask takes a register, which leaves room for only one row of b at a time.
		together := cols
		if mask != nil {
			together = 1
		}
		for way := range vectors {
			for first := 0; first < cols; first += together {
				operands := make(value, together)
				for j := range operands {
					operands[j] = load(b.row(first+j).Offset(way*vectorBytes), mask)
				}
				for i := range sums {
					x := load(a.row(i).Offset(way*vectorBytes), mask)
					for j := range operands {
						VFMADD231PD(operands[j], x, sums[i][first+j])
					}
				}
			}
		}
		advance(vectors, a.base, b.base)
	})
	c := loadStrided("c", rows)
	for i, row := range sums {
		for j := 0; j < cols; j += 2 {
			addLaneSums(c.row(i).Offset(8*j), row[j:min(j+2, cols)])
		}
	}
	finish()
}

// addLaneSums adds the sum of the lanes of each of one or two vectors to memory.
func addLaneSums(to Mem, vectors value) {
	pairs, total := YMM(), XMM()
	VHADDPD(vectors[len(vectors)-1], vectors[0], pairs)
	VEXTRACTF128(Imm(1), pairs, total)
	VADDPD(pairs.AsX(), total, total)
	if len(vectors) == 2 {
		VADDPD(to, total, total)
		VMOVUPD(total, to)
	} else {
		VADDSD(to, total, total)
		VMOVSD(total, to)
	}
}
