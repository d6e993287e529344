package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// avx is the emitter for AVX2 and AVX-512. It writes through avo.
type avx struct {
	constants map[uint64]Mem
	tailMasks Mem
	// span is that of the loop being emitted.
	span span
}

func newAVX() *avx {
	ConstraintExpr("amd64,!purego")
	e := &avx{constants: map[uint64]Mem{}}
	if !target.opmasks {
		e.tailMasks = tailMaskTable()
	}
	return e
}

// write returns only on success: avo reports its own errors, and exits.
func (e *avx) write() error {
	Generate()
	return nil
}

func (e *avx) bits(pattern uint64) value { return e.repeat(e.constant(pattern)) }

func (e *avx) repeat(op Op) value { return slices.Repeat(value{op}, e.span.vectors) }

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

func (e *avx) inRegisters(a value) value {
	if IsMem(a[0]) {
		return slices.Repeat(clone(a[:1]), len(a))
	}
	return a
}

func (e *avx) binary(op opcode, a, b value) value {
	a = e.inRegisters(a)
	return each(a, func(i int, r Op) { op.avx(b[i], a[i], r) })
}

func (e *avx) fused(op opcode, a, b, c value) value {
	a, sum := e.inRegisters(a), clone(c)
	for i := range sum {
		op.avx(b[i], a[i], sum[i])
	}
	return sum
}

func (e *avx) sqrt(a value) value { return each(a, func(i int, r Op) { VSQRTPD(a[i], r) }) }

func (e *avx) shiftLeft(a value, count uint64) value {
	return each(a, func(i int, r Op) { VPSLLQ(Imm(count), a[i], r) })
}

func (e *avx) hornerStart(c value) value { return clone(c) }

func (e *avx) hornerStep(sum, x, c value) value {
	for i := range sum {
		VFMADD213PD(c[i], x[i], sum[i])
	}
	return sum
}
