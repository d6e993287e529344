package main

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func kernel(name, signature string) {
	TEXT(name+"AVX2", NOSPLIT, signature)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

// sweep emits loops that cover remaining elements: one for each number of
// vectors in widths, the last of which is 1, and then one masked vector. Step
// must advance its own pointers. An element is computed alike in all of them.
func (g *generator) sweep(remaining reg.Register, widths []int, step func(vectors int, mask Op)) {
	for _, vectors := range widths {
		loop, next := fmt.Sprintf("by%d", vectors*lanes), fmt.Sprintf("after%d", vectors*lanes)
		Label(loop)
		CMPQ(remaining, Imm(uint64(vectors*lanes)))
		JL(LabelRef(next))
		step(vectors, nil)
		SUBQ(Imm(uint64(vectors*lanes)), remaining)
		JMP(LabelRef(loop))
		Label(next)
	}
	TESTQ(remaining, remaining)
	JZ(LabelRef("swept"))
	step(1, g.tailMask(remaining))
	Label("swept")
}

func advance(vectors int, pointers ...reg.Register) {
	for _, p := range pointers {
		ADDQ(U32(vectors*vectorBytes), p)
	}
}

// An elementwise kernel computes each element of its results from the same
// element of its arguments. Slices named in both are changed in place.
type elementwise struct {
	name                        string
	results, arguments, scalars string // names, with spaces between
	ways                        int
	// body takes the arguments, then the scalars.
	body func(in ...value) []value
}

func (g *generator) elementwise(k elementwise) {
	results, arguments, scalars := strings.Fields(k.results), strings.Fields(k.arguments), strings.Fields(k.scalars)
	planes := slices.Clone(results)
	for _, name := range arguments {
		if !slices.Contains(planes, name) {
			planes = append(planes, name)
		}
	}
	signature := strings.Join(planes, ", ") + " []float64"
	if len(scalars) > 0 {
		signature += ", " + strings.Join(scalars, ", ") + " float64"
	}
	kernel(k.name, "func("+signature+")")

	base := map[string]reg.Register{}
	for _, name := range planes {
		base[name] = Load(Param(name).Base(), GP64())
	}
	var broadcast []Op
	for _, name := range scalars {
		broadcast = append(broadcast, broadcastParam(name))
	}
	offset := GP64()
	XORQ(offset, offset)
	at := func(name string, way int) Mem {
		return Mem{Base: base[name], Index: offset, Scale: 1, Disp: way * vectorBytes}
	}
	g.sweep(Load(Param(planes[0]).Len(), GP64()), slices.Compact([]int{k.ways, 1}), func(vectors int, mask Op) {
		g.ways = vectors
		var in []value
		for _, name := range arguments {
			v := make(value, vectors)
			for way := range v {
				v[way] = load(at(name, way), mask)
			}
			in = append(in, v)
		}
		for _, scalar := range broadcast {
			in = append(in, g.repeat(scalar))
		}
		for i, v := range k.body(in...) {
			for way := range v {
				store(v[way], at(results[i], way), mask)
			}
		}
		advance(vectors, offset)
	})
	finish()
}
