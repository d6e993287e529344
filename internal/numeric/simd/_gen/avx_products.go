package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rowsPerBase rows are within reach of one pointer, given the stride and its triple.
const rowsPerBase = 4

// A strided addresses count rows of a matrix.
type strided struct {
	bases          []reg.Register
	stride, triple reg.Register
	count          int
}

func loadBytes(name string) reg.Register {
	r := Load(Param(name), GP64())
	SHLQ(Imm(3), r)
	return r
}

func loadStrided(name string, count int) strided {
	return loadStridedAt(Load(Param(name).Base(), GP64()), name+"Stride", count)
}

func loadStridedAt(base reg.Register, stride string, count int) strided {
	s := strided{bases: []reg.Register{base}, stride: loadBytes(stride), count: count}
	if count > 3 {
		s.triple = GP64()
		LEAQ(Mem{Base: s.stride, Index: s.stride, Scale: 2}, s.triple)
	}
	for len(s.bases)*rowsPerBase < count {
		next := GP64()
		LEAQ(Mem{Base: s.bases[len(s.bases)-1], Index: s.stride, Scale: rowsPerBase}, next)
		s.bases = append(s.bases, next)
	}
	return s
}

func (s strided) rows() []Mem {
	var rows []Mem
	for _, base := range s.bases {
		rows = append(rows, Mem{Base: base}, Mem{Base: base, Index: s.stride, Scale: 1},
			Mem{Base: base, Index: s.stride, Scale: 2}, Mem{Base: base, Index: s.triple, Scale: 1})
	}
	return rows[:s.count]
}

func copied(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func (w width) zeros(rows, cols int) []value {
	tile := make([]value, rows)
	for i := range tile {
		for range cols {
			tile[i] = append(tile[i], w.zero())
		}
	}
	return tile
}

// outerProduct adds fromA(i)·fromB(j) to each sums[i][j]. With hold it loads every
// operand once, and keeps those of the tile's shorter side in registers.
func outerProduct(sums []value, fromA, fromB func(int) Op, hold bool) {
	rows, cols := len(sums), len(sums[0])
	a, b := make(value, rows), make(value, cols)
	accumulate := func(i, j int) {
		if a[i] == nil || !hold {
			a[i] = fromA(i)
		}
		if b[j] == nil {
			b[j] = fromB(j)
		}
		VFMADD231PD(b[j], a[i], sums[i][j])
	}
	for k := range rows * cols {
		if hold && cols <= rows {
			accumulate(k/cols, k%cols)
		} else {
			accumulate(k%rows, k/rows)
		}
	}
}

func (e *avx) combine(rows int, vectors []int) string {
	name := kernel(fmt.Sprint("combine", rows), combineSignature)
	c, b := Load(Param("c").Base(), GP64()), Load(Param("b").Base(), GP64())
	aStep, bStride := loadBytes("aStep"), loadBytes("bStride")
	e.sweep(Load(Param("cols"), GP64()), target.width, vectors, func(s span) {
		sums := s.width.zeros(rows, s.vectors)
		a, bAt, depth := loadStrided("a", rows), copied(b), Load(Param("depth"), GP64())
		fromA := func(i int) Op { return s.width.broadcast(a.rows()[i]) }
		fromB := func(j int) Op { return s.load(Mem{Base: bAt}, j) }
		Label(s.label("deeper"))
		outerProduct(sums, fromA, fromB, true)
		if target.prefetchesB && rows == len(target.combineVectors) {
			s.prefetchNext(bAt)
		}
		for _, base := range a.bases {
			ADDQ(aStep, base)
		}
		ADDQ(bStride, bAt)
		DECQ(depth)
		JNZ(LabelRef(s.label("deeper")))

		cRows := loadStridedAt(c, "cStride", rows).rows()
		CMPQ(paramAddress("scale"), Imm(0))
		JE(LabelRef(s.label("store")))
		scale := s.width.broadcast(paramAddress("scale"))
		for i, row := range cRows {
			for j, sum := range sums[i] {
				VFMADD213PD(s.load(row, j), scale, sum)
			}
		}
		Label(s.label("store"))
		for i, row := range cRows {
			for j, sum := range sums[i] {
				s.store(sum, row, j)
			}
		}
		s.advance(c, b)
	})
	finish()
	return name
}

func (e *avx) eliminate() string {
	name := kernel("eliminate", eliminateSignature)
	y, x := Load(Param("y").Base(), GP64()), Load(Param("x").Base(), GP64())
	step, stride := loadBytes("step"), loadBytes("stride")
	e.sweep(Load(Param("y").Len(), GP64()), target.width, []int{maxWays, 1}, func(s span) {
		sums := make(value, s.vectors)
		for j := range sums {
			sums[j] = s.load(Mem{Base: y}, j)
		}
		weightAt, xAt, count := Load(Param("weights").Base(), GP64()), copied(x), Load(Param("count"), GP64())
		Label(s.label("deeper"))
		weight := s.width.broadcast(Mem{Base: weightAt})
		for j, sum := range sums {
			VFNMADD231PD(s.load(Mem{Base: xAt}, j), weight, sum)
		}
		ADDQ(step, weightAt)
		ADDQ(stride, xAt)
		DECQ(count)
		JNZ(LabelRef(s.label("deeper")))
		for j, sum := range sums {
			s.store(sum, Mem{Base: y}, j)
		}
		s.advance(y, x)
	})
	finish()
	return name
}

func (e *avx) distances(name string, accumulate func(sum, gap value) value) string {
	name = kernel(name, distancesSignature)
	y, x := Load(Param("y").Base(), GP64()), Load(Param("x").Base(), GP64())
	stride := loadBytes("stride")
	e.sweep(Load(Param("y").Len(), GP64()), target.width, []int{maxWays, 1}, func(s span) {
		e.span = s
		sums := s.width.zeros(1, s.vectors)[0]
		centreAt, xAt, count := Load(Param("centre").Base(), GP64()), copied(x), Load(Param("centre").Len(), GP64())
		Label(s.label("deeper"))
		centre := e.repeat(s.width.broadcast(Mem{Base: centreAt}))
		values := make(value, s.vectors)
		for j := range values {
			values[j] = s.load(Mem{Base: xAt}, j)
		}
		for j, sum := range accumulate(sums, sub(values, centre)) {
			VMOVUPD(sum, sums[j])
		}
		ADDQ(Imm(8), centreAt)
		ADDQ(stride, xAt)
		DECQ(count)
		JNZ(LabelRef(s.label("deeper")))
		for j, sum := range sums {
			s.store(sum, Mem{Base: y}, j)
		}
		s.advance(y, x)
	})
	finish()
	return name
}
