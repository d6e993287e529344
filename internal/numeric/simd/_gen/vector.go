package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// maxWays is the most vectors that a loop works on at once.
const maxWays = 4

// A value is one operand for each of the vectors that a loop works on at once.
// Every operation emits its instruction for all of them in turn, which
// interleaves their dependency chains and so hides latency.
type value []Op

// An opcode is one instruction in both families of CPUs.
type opcode struct {
	avx  func(...Op)
	neon string
}

// operations are what an emitter needs for the formulas of the elementwise kernels.
type operations interface {
	// bits returns a constant with the pattern in every lane.
	bits(pattern uint64) value
	// inRegisters loads a constant once, for all the ways to read.
	inRegisters(a value) value
	binary(op opcode, a, b value) value
	fused(op opcode, a, b, c value) value
	sqrt(a value) value
	shiftLeft(a value, count uint64) value
	bySign(x, negative, positive value) value
	// hornerStep returns sum·x + c, and may overwrite sum. hornerStart makes a constant fit to be that sum.
	hornerStep(sum, x, c value) value
	hornerStart(c value) value
}

func (g *generator) bits(pattern uint64) value { return cpu.bits(pattern) }

func (g *generator) number(x float64) value { return g.bits(math.Float64bits(x)) }

func (g *generator) signBit() value { return g.bits(1 << 63) }

func add(a, b value) value { return cpu.binary(opcode{VADDPD, "VFADD"}, a, b) }
func sub(a, b value) value { return cpu.binary(opcode{VSUBPD, "VFSUB"}, a, b) }
func mul(a, b value) value { return cpu.binary(opcode{VMULPD, "VFMUL"}, a, b) }
func div(a, b value) value { return cpu.binary(opcode{VDIVPD, "VFDIV"}, a, b) }
func and(a, b value) value { return cpu.binary(opcode{VANDPD, "VAND"}, a, b) }
func or(a, b value) value  { return cpu.binary(opcode{VORPD, "VORR"}, a, b) }
func xor(a, b value) value { return cpu.binary(opcode{VXORPD, "VEOR"}, a, b) }

// atLeast and atMost keep a NaN in x: AVX returns its second operand for one, and NEON a NaN.
func atLeast(x, limit value) value { return cpu.binary(opcode{VMAXPD, "VFMAX"}, limit, x) }
func atMost(x, limit value) value  { return cpu.binary(opcode{VMINPD, "VFMIN"}, limit, x) }

// mulAdd returns a·b + c, and mulSub c - a·b, rounded once.
func mulAdd(a, b, c value) value { return cpu.fused(opcode{VFMADD231PD, "VFMLA"}, a, b, c) }
func mulSub(a, b, c value) value { return cpu.fused(opcode{VFNMADD231PD, "VFMLS"}, a, b, c) }

func sqrt(a value) value { return cpu.sqrt(a) }

func shiftLeft(a value, count uint64) value { return cpu.shiftLeft(a, count) }

// bySign picks negative where x has its sign bit set, and otherwise positive.
func bySign(x, negative, positive value) value { return cpu.bySign(x, negative, positive) }

// horner evaluates two polynomials of one degree side by side. Their coefficients start with the lowest.
func (g *generator) horner(x value, first, second []float64) (value, value) {
	last := len(first) - 1
	return g.hornerFrom(cpu.hornerStart(g.number(first[last])), x, first[:last], second)
}

// hornerFrom is horner with the first polynomial's highest coefficient in registers, which it may overwrite.
func (g *generator) hornerFrom(top, x value, first, second []float64) (value, value) {
	last := len(first)
	sums := [2]value{top, cpu.hornerStart(g.number(second[last]))}
	for k := last - 1; k >= 0; k-- {
		for which, coefficients := range [2][]float64{first, second} {
			sums[which] = cpu.hornerStep(sums[which], x, g.number(coefficients[k]))
		}
	}
	return sums[0], sums[1]
}
