package main

func (g *generator) vectors() {
	for _, k := range []elementwise{
		{name: "axpy", results: "y", arguments: "y x", scalars: "a", ways: maxWays, body: axpy},
		{name: "affine", results: "y", arguments: "x", scalars: "before scale after", ways: maxWays, body: affine},
		{name: "rotate", results: "x y", arguments: "x y", scalars: "c s", ways: 2, body: rotate},
		{name: "times", results: "z", arguments: "x y", ways: maxWays, body: times},
		{name: "complexTimes", results: "zRe zIm", arguments: "xRe xIm yRe yIm", ways: 2, body: complexTimes},
		{name: "conjugateTimes", results: "zRe zIm", arguments: "xRe xIm yRe yIm", ways: 2, body: conjugateTimes},
		{name: "squaredModulus", results: "y", arguments: "re im", ways: maxWays, body: squaredModulus},
		{name: "sqrt", results: "x", arguments: "x", ways: maxWays, body: func(in ...value) []value { return []value{sqrt(in[0])} }},
		{name: "gate", results: "x", arguments: "x", ways: maxWays, body: g.gate},
		{name: "quadratic", results: "y", arguments: "x", scalars: "c0 c1 c2", ways: maxWays, body: quadratic},
		{name: "complexQuadratic", results: "yRe yIm", arguments: "xRe xIm", scalars: "c0 c1 c2", ways: 2, body: complexQuadratic},
		{name: "quadraticTimes", results: "z", arguments: "x y", scalars: "c0 c1 c2", ways: 2, body: quadraticTimes},
		{name: "conjugateQuadraticTimes", results: "zRe zIm", arguments: "xRe xIm yRe yIm", scalars: "c0 c1 c2", ways: 1, body: conjugateQuadraticTimes},
	} {
		g.elementwise(k)
	}
	g.register("dot", cpu.dot())
}

func (g *generator) poles() {
	k := elementwise{name: "reciprocal", results: "re im", arguments: "re im", ways: 2, body: g.reciprocal}
	g.narrow(k.name, func() string { return cpu.elementwise(k) })
}

func (g *generator) reciprocal(in ...value) []value {
	re, im := in[0], in[1]
	gain := div(g.number(1), add(mul(re, re), mul(im, im)))
	return []value{mul(re, gain), mul(xor(im, g.signBit()), gain)}
}

func axpy(in ...value) []value {
	y, x, a := in[0], in[1], in[2]
	return []value{mulAdd(a, x, y)}
}

func affine(in ...value) []value {
	x, before, scale, after := in[0], in[1], in[2], in[3]
	return []value{mulAdd(add(x, before), scale, after)}
}

func rotate(in ...value) []value {
	x, y, c, s := in[0], in[1], in[2], in[3]
	return []value{mulAdd(s, y, mul(c, x)), mulSub(s, x, mul(c, y))}
}

func times(in ...value) []value { return []value{mul(in[0], in[1])} }

func complexTimes(in ...value) []value {
	xRe, xIm, yRe, yIm := in[0], in[1], in[2], in[3]
	return []value{mulSub(xIm, yIm, mul(xRe, yRe)), mulAdd(xIm, yRe, mul(xRe, yIm))}
}

func conjugateTimes(in ...value) []value {
	xRe, xIm, yRe, yIm := in[0], in[1], in[2], in[3]
	return []value{mulAdd(xIm, yIm, mul(xRe, yRe)), mulSub(xIm, yRe, mul(xRe, yIm))}
}

func squaredModulus(in ...value) []value { return []value{mulAdd(in[1], in[1], mul(in[0], in[0]))} }

func (g *generator) gate(in ...value) []value {
	return []value{div(g.number(1), sqrt(add(in[0], g.number(1))))}
}

func quadratic(in ...value) []value {
	x, c0, c1, c2 := in[0], in[1], in[2], in[3]
	return []value{mulAdd(mulAdd(c2, x, c1), x, c0)}
}

func complexQuadratic(in ...value) []value {
	xRe, xIm, c0, c1, c2 := in[0], in[1], in[2], in[3], in[4]
	re, im := mulAdd(c2, xRe, c1), mul(c2, xIm)
	return []value{mulSub(im, xIm, mulAdd(re, xRe, c0)), mulAdd(im, xRe, mul(re, xIm))}
}

func quadraticTimes(in ...value) []value {
	x, y, c0, c1, c2 := in[0], in[1], in[2], in[3], in[4]
	return times(quadratic(x, c0, c1, c2)[0], y)
}

func conjugateQuadraticTimes(in ...value) []value {
	xRe, xIm, yRe, yIm, c0, c1, c2 := in[0], in[1], in[2], in[3], in[4], in[5], in[6]
	return conjugateTimes(append(complexQuadratic(xRe, xIm, c0, c1, c2), yRe, yIm)...)
}
