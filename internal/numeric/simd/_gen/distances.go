package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// farthest bounds the exponent of a profile. Products of two values then stay normal numbers, which are far faster on some CPUs.
const farthest = 300

// kernelUnits emits the distances from a centre, and the functions of them that kernel units are.
func (g *generator) kernelUnits() {
	g.distances("squaredDistances", func(sum, gap value) value { return mulAdd(gap, gap, sum) })
	g.distances("cityDistances", func(sum, gap value) value { return add(sum, g.abs(gap)) })
	for _, k := range []elementwise{
		{name: "gaps", results: "y", arguments: "x", scalars: "centre", ways: maxWays, body: g.gaps},
		{name: "fade", results: "z", arguments: "z", ways: 2, body: g.fade},
		{name: "matern", results: "z", arguments: "z", scalars: "c0 c1 c2", ways: 1, body: g.matern},
	} {
		g.elementwise(k)
	}
}

func (g *generator) abs(x value) value { return and(x, g.bits(math.MaxInt64)) }

func (g *generator) gaps(in ...value) []value { return []value{g.abs(sub(in[0], in[1]))} }

func (g *generator) fade(in ...value) []value {
	p, scale := g.decay(atMost(in[0], g.number(farthest)), 1)
	return []value{mulAdd(p, scale, scale)}
}

func (g *generator) matern(in ...value) []value {
	distance := atMost(sqrt(in[0]), g.number(farthest))
	return times(g.fade(distance)[0], quadratic(distance, in[1], in[2], in[3])[0])
}

// distances emits y = Σₖ of a function of x[k*stride:] - centre[k], added in the order of k.
func (g *generator) distances(name string, accumulate func(sum, gap value) value) {
	g.register(name, kernel(name, "func(y, centre, x []float64, stride int)"))
	y, x := Load(Param("y").Base(), GP64()), Load(Param("x").Base(), GP64())
	stride := loadBytes("stride")
	g.sweep(Load(Param("y").Len(), GP64()), target.width, []int{maxWays, 1}, func(s span) {
		g.span = s
		sums := s.width.zeros(1, s.vectors)[0]
		centreAt, xAt, count := Load(Param("centre").Base(), GP64()), copied(x), Load(Param("centre").Len(), GP64())
		Label(s.label("deeper"))
		centre := g.repeat(s.width.broadcast(Mem{Base: centreAt}))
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
}
