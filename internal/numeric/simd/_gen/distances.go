package main

import "math"

// farthest bounds the exponent of a profile. Products of two values then stay normal numbers, which are far faster on some CPUs.
const farthest = 300

// kernelUnits emits the distances from a centre, and the functions of them that kernel units are.
func (g *generator) kernelUnits() {
	g.distances("squaredDistances", func(sum, gap value) value { return mulAdd(gap, gap, sum) })
	g.distances("cityDistances", func(sum, gap value) value { return add(sum, g.abs(gap)) })
	for _, k := range []elementwise{
		{name: "gaps", results: "y", arguments: "x", scalars: "centre", ways: maxWays, body: g.gaps},
		{name: "fade", results: "z", arguments: "z", ways: 2, body: g.fade},
		{name: "matern", results: "z", arguments: "z", scalars: "c0 c1 c2", ways: 1, neonWays: 3, body: g.matern},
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
