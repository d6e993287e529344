package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// maxWays is the most vectors that a loop works on at once.
const maxWays = 4

// A value is one operand for each of the vectors that a loop works on at once.
// Every operation emits its instruction for all of them in turn, which
// interleaves their dependency chains and so hides latency.
type value []Op

// A generator holds what the kernels share.
type generator struct {
	constants map[uint64]Mem
	tailMasks Mem
	// span is that of the loop being emitted.
	span span
	// fields are the lines of the kernelSet.
	fields []string
}

func newGenerator() *generator {
	g := &generator{constants: map[uint64]Mem{}}
	if !target.opmasks {
		g.tailMasks = tailMaskTable()
	}
	return g
}

func (g *generator) bits(pattern uint64) value { return g.repeat(g.constant(pattern)) }

func (g *generator) number(x float64) value { return g.bits(math.Float64bits(x)) }

func (g *generator) signBit() value { return g.bits(1 << 63) }

func (g *generator) repeat(op Op) value {
	v := make(value, g.span.vectors)
	for i := range v {
		v[i] = op
	}
	return v
}

// paramAddress is for reading a float64 without avo's Load, whose SSE instruction stalls AVX code for many cycles.
func paramAddress(name string) Mem {
	param, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return param.Addr
}

// each returns the results of emit, which writes way i into a new register.
func each(like value, emit func(i int, result Op)) value {
	results := make(value, len(like))
	for i := range results {
		results[i] = widthOf(like[i]).register()
		emit(i, results[i])
	}
	return results
}

func clone(a value) value { return each(a, func(i int, r Op) { VMOVUPD(a[i], r) }) }

// inRegisters loads a constant once, for all the ways to read.
func inRegisters(a value) value {
	if IsMem(a[0]) {
		return slices.Repeat(clone(a[:1]), len(a))
	}
	return a
}

func binary(instruction func(...Op), a, b value) value {
	a = inRegisters(a)
	return each(a, func(i int, r Op) { instruction(b[i], a[i], r) })
}

func add(a, b value) value { return binary(VADDPD, a, b) }
func sub(a, b value) value { return binary(VSUBPD, a, b) }
func mul(a, b value) value { return binary(VMULPD, a, b) }
func div(a, b value) value { return binary(VDIVPD, a, b) }
func and(a, b value) value { return binary(VANDPD, a, b) }
func or(a, b value) value  { return binary(VORPD, a, b) }
func xor(a, b value) value { return binary(VXORPD, a, b) }

// atLeast and atMost keep a NaN in x: the instructions return their second operand for one.
func atLeast(x, limit value) value { return binary(VMAXPD, limit, x) }
func atMost(x, limit value) value  { return binary(VMINPD, limit, x) }

// mulAdd returns a·b + c, and mulSub c - a·b, rounded once.
func mulAdd(a, b, c value) value { return fused(VFMADD231PD, a, b, c) }
func mulSub(a, b, c value) value { return fused(VFNMADD231PD, a, b, c) }

func fused(instruction func(...Op), a, b, c value) value {
	a, sum := inRegisters(a), clone(c)
	for i := range sum {
		instruction(b[i], a[i], sum[i])
	}
	return sum
}

func sqrt(a value) value { return each(a, func(i int, r Op) { VSQRTPD(a[i], r) }) }

func shiftLeft(a value, count uint64) value {
	return each(a, func(i int, r Op) { VPSLLQ(Imm(count), a[i], r) })
}

// horner evaluates two polynomials of one degree side by side. Their coefficients start with the lowest.
func (g *generator) horner(x value, first, second []float64) (value, value) {
	last := len(first) - 1
	return g.hornerFrom(clone(g.number(first[last])), x, first[:last], second)
}

// hornerFrom is horner with the first polynomial's highest coefficient in registers, which it overwrites.
func (g *generator) hornerFrom(top, x value, first, second []float64) (value, value) {
	last := len(first)
	sums := [2]value{top, clone(g.number(second[last]))}
	for k := last - 1; k >= 0; k-- {
		for which, coefficients := range [2][]float64{first, second} {
			for i, c := range g.number(coefficients[k]) {
				VFMADD213PD(c, x[i], sums[which][i])
			}
		}
	}
	return sums[0], sums[1]
}
