package main

import (
	"math"
	"math/big"
)

const (
	// Adding rounder to a number below 2⁵¹ rounds it to an integer, which is left in the low bits.
	rounder      = 3 << 51
	exponentBias = 1023
	mantissaBits = 52
	// What float64 drops from ln 2 and from π.
	ln2Tail = 2.3190468138462996e-17
	piTail  = 1.2246467991473532e-16
	// At underflow, 2ᵏ has an exponent field of zero, and so is exactly 0.
	underflow = -709.2
	// Past doubleRange, eˣ overflows or vanishes whatever sine multiplies it.
	doubleRange = 1416
	// reach is the largest angle that is left after taking out multiples of π.
	reach = math.Pi/2 + 0.01
)

func (g *generator) activations() {
	for _, k := range []elementwise{
		{name: "exp", results: "x", arguments: "x", ways: 2, body: g.exp},
		{name: "sigmoid", results: "x", arguments: "x", ways: 2, body: g.sigmoid},
		{name: "tanh", results: "x", arguments: "x", ways: 3, body: g.tanh},
		{name: "sinCos", results: "x cos", arguments: "x", ways: 2, body: g.sineAndCosine},
		{name: "complexExp", results: "re im", arguments: "re im", ways: 2, body: g.complexExp},
		{name: "complexSigmoid", results: "re im", arguments: "re im", ways: 2, body: g.complexSigmoid},
		{name: "complexTanh", results: "re im", arguments: "re im", ways: 2, neonWays: 3, body: g.complexTanh},
	} {
		g.elementwise(k)
	}
}

// splitExp writes x as k·ln 2 + r, and returns r and k + rounder + exponentBias.
func (g *generator) splitExp(x value) (r, biased value) {
	offset := g.number(rounder + exponentBias)
	biased = mulAdd(x, g.number(math.Log2E), offset)
	k := sub(biased, offset)
	return mulSub(k, g.number(ln2Tail), mulSub(k, g.number(math.Ln2), x)), biased
}

// reduceExp writes eˣ as 2ᵏ(1+p), and returns p and splitExp's k.
func (g *generator) reduceExp(x value) (p, biased value) {
	r, biased := g.splitExp(x)
	var byParity [2][]float64 // two short chains finish sooner than one long one
	for k, c := range economised(9, -0.35, 0.35, 1, 2, 1) {
		byParity[k%2] = append(byParity[k%2], c)
	}
	square := mul(r, r)
	even, odd := g.horner(square, byParity[0], byParity[1])
	return mulAdd(square, mulAdd(odd, r, even), r), biased
}

// decay writes e^(-rate·|x|) as scale·(1+p).
func (g *generator) decay(x value, rate float64) (p, scale value) {
	x = or(x, g.signBit())
	if rate != 1 {
		x = mul(x, g.number(rate))
	}
	p, biased := g.reduceExp(atLeast(x, g.number(underflow)))
	return p, shiftLeft(biased, mantissaBits)
}

// rootOfExp returns e^(x/2). Multiplying by it twice lets eˣ·cos y reach both ends of float64's range.
func (g *generator) rootOfExp(x value) value {
	x = atMost(atLeast(x, g.number(-doubleRange)), g.number(doubleRange))
	p, biased := g.reduceExp(mul(x, g.number(0.5)))
	scale := shiftLeft(biased, mantissaBits)
	return mulAdd(p, scale, scale)
}

// splitAngle returns x - kπ, for the nearest k, and a sign bit that is set for odd k.
func (g *generator) splitAngle(x value) (r, flip value) {
	rounded := mulAdd(x, g.number(1/math.Pi), g.number(rounder))
	k := sub(rounded, g.number(rounder))
	r = mulSub(k, g.number(piTail), mulSub(k, g.number(math.Pi), x))
	// Past 2⁵¹ the reduction fails, but there any phase is within an ulp of x.
	return atMost(atLeast(r, g.number(-reach)), g.number(reach)), shiftLeft(rounded, 63)
}

// sinCos returns the sine and cosine of splitAngle's angle, and its sign bit.
func (g *generator) sinCos(x value) (sin, cos, flip value) {
	r, flip := g.splitAngle(x)
	square := mul(r, r)
	sin, cos = g.horner(square, economised(7, 0, reach*reach, -1, 3, 2), economised(7, 0, reach*reach, -1, 2, 2))
	return mulSub(mul(r, square), sin, r), mulSub(square, cos, g.number(1)), flip
}

func (g *generator) sineAndCosine(in ...value) []value {
	sin, cos, flip := g.sinCos(in[0])
	return []value{xor(sin, flip), xor(cos, flip)}
}

func (g *generator) exp(in ...value) []value {
	root := g.rootOfExp(in[0])
	return []value{mul(root, root)}
}

// decayFraction returns e^-|x| as a Padé fraction.
func (g *generator) decayFraction(x value) (top, bottom value) {
	r, biased := g.splitExp(atLeast(or(x, g.signBit()), g.number(underflow)))
	even, odd := g.pade(6, 1, mul(r, r))
	return mul(mulAdd(odd, r, even), shiftLeft(biased, mantissaBits)), mulSub(odd, r, even)
}

// sigmoid is 1/(1+t), or t/(1+t) for negative x, with t = e^-|x|.
func (g *generator) sigmoid(in ...value) []value {
	top, bottom := g.decayFraction(in[0])
	return []value{div(bySign(in[0], top, bottom), add(top, bottom))}
}

// tanh takes e^(2x) as s(E+O)/(E-O), with s a power of 2. With h = (s-1)/2 it is
// then (h(E+O) + O) / (h(E+O) + E), which keeps its digits near 0, where h is 0.
func (g *generator) tanh(in ...value) []value {
	const saturated = 20
	x := atMost(atLeast(in[0], g.number(-saturated)), g.number(saturated))
	offset := cpu.inRegisters(g.number(rounder + exponentBias - 1))
	biased := mulAdd(x, g.number(2*math.Log2E), offset)
	// The function flattens faster than the tail of ln 2 adds up.
	r := mulSub(sub(biased, offset), g.number(math.Ln2), add(x, x))
	even, odd := g.pade(6, 1, mul(r, r))
	h, top := sub(shiftLeft(biased, mantissaBits), g.number(0.5)), mulAdd(odd, r, even)
	// Rounding E+O could take the quotient an ulp past -1, though not past 1.
	return []value{atLeast(div(mulAdd(h, top, mul(odd, r)), mulAdd(h, top, even)), g.number(-1))}
}

func (g *generator) copySign(size, sign value) value {
	return or(and(size, g.bits(math.MaxInt64)), and(sign, g.signBit()))
}

func (g *generator) complexExp(in ...value) []value {
	root := g.rootOfExp(in[0])
	sin, cos, flip := g.sinCos(in[1])
	signed := xor(root, flip)
	return []value{mul(mul(cos, signed), root), mul(mul(sin, signed), root)}
}

// complexSigmoid takes both e^-|a| = ±T/B and e^(ib) = ±(D+iN)/(D-iN) as Padé
// fractions, which are half as long as polynomials and need no division of their own.
// For a < 0 it is then T(D+iN) / (U-iV), with U = (B+T)D and V = (B-T)N. As a sum of
// two squares, that denominator's modulus keeps its digits beside a pole.
// For a > 0 the real part is 1 less that.
func (g *generator) complexSigmoid(in ...value) []value {
	a := in[0]
	top, bottom := g.decayFraction(a)
	angle, flip := g.splitAngle(in[1])
	top = xor(top, flip)
	d, n := g.pade(8, -1, mul(angle, angle))
	n = mul(n, angle)
	u, v := mul(add(bottom, top), d), mul(sub(bottom, top), n)
	scale := div(top, mulAdd(u, u, mul(v, v)))
	product := complexTimes(d, n, u, v)
	re := mul(product[0], scale)
	return []value{bySign(a, re, sub(g.number(1), re)), mul(product[1], scale)}
}

// pade returns the even part of the polynomial P of even degree for which eˣ is
// nearly P(x)/P(-x), and its odd part over x. With a sign of -1 it does so for e^(ix).
func (g *generator) pade(degree int, sign float64, square value) (even, odd value) {
	var byParity [2][]float64
	for k := range degree {
		coefficient := new(big.Int).MulRange(int64(degree-k+1), int64(2*degree-k))
		coefficient.Div(coefficient, new(big.Int).MulRange(1, int64(k)))
		byParity[k%2] = append(byParity[k%2], float64(coefficient.Int64())*math.Pow(sign, float64(k/2)))
	}
	// The top coefficient is 1, so the first step is an addition, which leaves the multipliers free.
	last := degree/2 - 1
	return g.hornerFrom(add(square, g.number(byParity[0][last])), square, byParity[0][:last], byParity[1])
}

// complexTanh is (sinh a cosh a + i sin b cos b) / (sinh²a + cos²b), with both
// multiplied by 4t, t = e^(-2|a|), so that nothing overflows.
func (g *generator) complexTanh(in ...value) []value {
	a, one := in[0], g.number(1)
	sin, cos, _ := g.sinCos(in[1])
	p, scale := g.decay(a, 2)
	m := mulAdd(p, scale, sub(scale, one))
	weighted := mul(mul(mulAdd(p, scale, scale), g.number(4)), cos)
	inverse := div(one, mulAdd(weighted, cos, mul(m, m)))
	re := g.copySign(mul(m, add(m, g.number(2))), a)
	return []value{mul(re, inverse), mul(mul(weighted, sin), inverse)}
}
