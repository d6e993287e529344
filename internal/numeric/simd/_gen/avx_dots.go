package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

func (e *avx) dot() string {
	name := kernel("dot", dotSignature)
	x, y := Load(Param("x").Base(), GP64()), Load(Param("y").Base(), GP64())
	remaining := Load(Param("x").Len(), GP64())
	sums := target.width.zeros(1, sumLanes/int(target.width))[0]
	accumulate := func(s span) {
		for way := range s.vectors {
			VFMADD231PD(s.load(Mem{Base: x}, way), s.load(Mem{Base: y}, way), sums[way])
		}
		s.advance(x, y)
	}
	loop(remaining, span{width: target.width, vectors: len(sums)}, accumulate)
	sums = quartets(sums)
	e.sweep(remaining, ymm, []int{1}, accumulate)

	total, half := YMM(), XMM()
	VADDPD(sums[2], sums[0], sums[0])
	VADDPD(sums[3], sums[1], sums[1])
	VADDPD(sums[1], sums[0], total)
	VEXTRACTF128(Imm(1), total, half)
	VADDPD(total.AsX(), half, half)
	VHADDPD(half, half, half)
	VZEROUPPER() // before Store's SSE instruction
	Store(half, ReturnIndex(0))
	RET()
	return name
}

// In dots, a ZMM register serves two rows of c.
func (e *avx) dots(rows, cols int) string {
	name := kernel(fmt.Sprintf("dots%dx%d", rows, cols), dotsSignature)
	// A large c is out of the cache, and has the whole loop to arrive.
	for _, row := range loadStrided("c", rows).rows() {
		PREFETCHT0(row.Offset(8 * (cols - 1)))
	}
	a, b := loadStrided("a", rows), loadStrided("b", cols)
	aRows := slices.Collect(slices.Chunk(a.rows(), int(target.width/ymm)))
	bRows := b.rows()
	sums := target.width.zeros(len(aRows), cols)
	e.sweep(Load(Param("depth"), GP64()), ymm, []int{2, 1}, func(s span) {
		for way := range s.vectors {
			fromA := func(i int) Op { return s.loadAbreast(aRows[i], way) }
			fromB := func(j int) Op { return s.loadAbreast(slices.Repeat(bRows[j:j+1], len(aRows[0])), way) }
			// A mask in a vector register leaves no room to hold several operands.
			hold := s.mask == nil || target.opmasks
			outerProduct(sums, fromA, fromB, hold)
		}
		s.advance(a.bases...)
		s.advance(b.bases...)
	})
	c := loadStrided("c", rows).rows()
	if target.width == zmm {
		addLaneSumsZMM(c, sums)
	} else {
		addLaneSumsYMM(c, sums)
	}
	finish()
	return name
}

// loadAbreast returns a register with four elements of each of one or two rows.
func (s span) loadAbreast(rows []Mem, way int) Op {
	if target.width == ymm {
		return s.load(rows[0], way)
	}
	v, low, high := ZMM(), s.at(rows[0], way), s.at(rows[len(rows)-1], way)
	switch {
	case s.mask != nil:
		VINSERTF64X4(Imm(1), ymm.load(high, s.mask), zmm.load(low, s.mask), v)
	case len(rows) == 1:
		loadLowHalf(low, v)
	case low == high:
		VBROADCASTF64X4(low, v)
	default:
		// On Zen 5 a broadcast takes time from the FMA units, and a plain load does not.
		loadLowHalf(low, v)
		VINSERTF64X4(Imm(1), high, v, v)
	}
	return v
}

// loadLowHalf tells avo that the load clears the rest of v, which it would otherwise take to be in use all along.
func loadLowHalf(from Mem, v reg.VecVirtual) {
	load, err := x86.VMOVUPD(from, v.AsY())
	if err != nil {
		panic(err)
	}
	load.Outputs = []Op{v}
	Instruction(load)
}

// addLaneSumsYMM adds the sum of each register's lanes to its element of c.
func addLaneSumsYMM(c []Mem, sums []value) {
	for i, row := range sums {
		for j := 0; j < len(row); j += 2 {
			to, next := c[i].Offset(8*j), min(j+1, len(row)-1)
			pairs, total := YMM(), XMM()
			VHADDPD(row[next], row[j], pairs)
			VEXTRACTF128(Imm(1), pairs, total)
			VADDPD(pairs.AsX(), total, total)
			if next > j {
				VADDPD(to, total, total)
				VMOVUPD(total, to)
			} else {
				VADDSD(to, total, total)
				VMOVSD(total, to)
			}
		}
	}
}

// addLaneSumsZMM does so for registers whose halves belong to two rows of c, for up to eight columns.
func addLaneSumsZMM(c []Mem, sums []value) {
	bits := GP64()
	MOVQ(U32(1<<len(sums[0])-1), bits)
	columns := opmask(bits)
	for i, rows := range slices.Collect(slices.Chunk(c, 2)) {
		pairs := addNeighbours(sums[i], interleave)
		totals := addNeighbours(pairs, alternateQuarters)
		// The quarters of the totals now belong to the two rows in turn.
		for parity, to := range rows {
			row := alternateQuarters(totals[0], totals[len(totals)-1], parity)
			VADDPD(zmm.load(to, columns), row, row)
			store(row, to, columns)
		}
	}
}

// addNeighbours halves the number of registers: of each two, it adds the even parts to the odd ones.
func addNeighbours(vectors value, parts func(x, y Op, parity int) reg.VecVirtual) value {
	var sums value
	for two := range slices.Chunk(vectors, 2) {
		x, y := two[0], two[len(two)-1]
		even, odd := parts(x, y, 0), parts(x, y, 1)
		VADDPD(odd, even, even)
		sums = append(sums, even)
	}
	return sums
}

// interleave returns the even or the odd lanes of x and y, in turn.
func interleave(x, y Op, parity int) reg.VecVirtual {
	v := ZMM()
	[]func(...Op){VUNPCKLPD, VUNPCKHPD}[parity](y, x, v)
	return v
}

// alternateQuarters returns the even or the odd quarters of x, and then those of y.
func alternateQuarters(x, y Op, parity int) reg.VecVirtual {
	v := ZMM()
	VSHUFF64X2(Imm([]uint64{0b10_00_10_00, 0b11_01_11_01}[parity]), y, x, v)
	return v
}
