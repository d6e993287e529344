package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// kernel starts a function, and returns its full name.
func kernel(name, signature string) string {
	TEXT(name+target.suffix, NOSPLIT, signature)
	Pragma("noescape")
	return name + target.suffix
}

func finish() {
	VZEROUPPER()
	RET()
}

// A span is the elements that one pass of a loop covers: some vectors, or the lanes of one that a mask picks.
type span struct {
	width   width
	vectors int
	mask    Op
}

func (s span) elements() int { return s.vectors * int(s.width) }

func (s span) label(name string) string {
	if s.mask != nil {
		return name + "Tail"
	}
	return fmt.Sprint(name, s.elements())
}

// at returns the address of one of the span's vectors.
func (s span) at(start Mem, way int) Mem { return start.Offset(way * s.width.bytes()) }

func (s span) load(start Mem, way int) reg.VecVirtual { return s.width.load(s.at(start, way), s.mask) }

func (s span) store(v Op, start Mem, way int) { store(v, s.at(start, way), s.mask) }

// prefetchNext asks for the span after this one. A prefetch cannot fault, so that may lie outside the slice.
func (s span) prefetchNext(start reg.Register) {
	const cacheLine = 64
	size := 8 * s.elements()
	for offset := size; offset < 2*size; offset += cacheLine {
		PREFETCHT0(Mem{Base: start, Disp: offset})
	}
}

func (s span) advance(pointers ...reg.Register) {
	for _, p := range pointers {
		ADDQ(U32(8*s.elements()), p)
	}
}

// loop repeats step while a whole span of elements remains. Step must advance its own pointers.
func loop(remaining reg.Register, s span, step func(span)) {
	Label(s.label("by"))
	CMPQ(remaining, Imm(uint64(s.elements())))
	JL(LabelRef(s.label("after")))
	step(s)
	SUBQ(Imm(uint64(s.elements())), remaining)
	JMP(LabelRef(s.label("by")))
	Label(s.label("after"))
}

// sweep emits loops that cover remaining elements: one for each number of vectors,
// the last of which is 1, and then one masked vector. An element is computed alike in all of them.
func (e *avx) sweep(remaining reg.Register, w width, vectors []int, step func(span)) {
	for _, count := range vectors {
		loop(remaining, span{width: w, vectors: count}, step)
	}
	TESTQ(remaining, remaining)
	JZ(LabelRef("swept"))
	if w == zmm {
		// A load that follows a masked store waits for the cache, so AVX2 would win where it needs no mask.
		CMPQ(remaining, Imm(uint64(ymm)))
		JNE(LabelRef("masked"))
		step(span{width: ymm, vectors: 1})
		JMP(LabelRef("swept"))
		Label("masked")
	}
	step(span{width: w, vectors: 1, mask: e.tailMask(remaining)})
	Label("swept")
}

func (e *avx) elementwise(k elementwise) string {
	results, arguments, scalars := k.names()
	planes := k.planes()
	name := kernel(k.name, k.signature())

	base := map[string]reg.Register{}
	for _, name := range planes {
		base[name] = Load(Param(name).Base(), GP64())
	}
	var broadcast []reg.VecVirtual
	for _, name := range scalars {
		broadcast = append(broadcast, target.width.broadcast(paramAddress(name)))
	}
	offset := GP64()
	XORQ(offset, offset)
	at := func(name string) Mem { return Mem{Base: base[name], Index: offset, Scale: 1} }
	ways := slices.Compact([]int{k.ways, 1})
	e.sweep(Load(Param(planes[0]).Len(), GP64()), target.width, ways, func(s span) {
		e.span = s
		var in []value
		for _, name := range arguments {
			v := make(value, s.vectors)
			for way := range v {
				v[way] = s.load(at(name), way)
			}
			in = append(in, v)
		}
		for _, scalar := range broadcast {
			in = append(in, e.repeat(s.width.lowPart(scalar)))
		}
		for i, v := range k.body(in...) {
			for way := range v {
				s.store(v[way], at(results[i]), way)
			}
		}
		s.advance(offset)
	})
	finish()
	return name
}
