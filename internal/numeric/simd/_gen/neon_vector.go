package main

import (
	"fmt"
	"os"
	"slices"

	. "github.com/mmcloughlin/avo/operand"
)

const (
	neonLanes = 2
	neonBytes = 8 * neonLanes
)

const neonPreamble = `#include "textflag.h"

// Vd.D2 += Vn.D2 * Vm.D[0]. Go's assembler has FMLA only for whole vectors.
#define VFMLA_LANE0(m, n, d) WORD $(0x4fc01000 | (m)<<16 | (n)<<5 | (d))

`

// neon is the emitter for arm64.
type neon struct {
	assemblyFile, declarationsFile string
	functions                      []*function
	constants                      []uint64

	// function is the one being emitted.
	*function
	// table is its register for the address of the constants, once it needs one.
	table string
	// ways is the number of vectors in the loop being emitted.
	ways int
}

// kernel starts a function.
func (n *neon) kernel(name, signature string) {
	n.function, n.table = newFunction(name+target.suffix, signature), ""
	n.functions = append(n.functions, n.function)
}

func (n *neon) write() error {
	assembly := fmt.Appendf(nil, header+neonPreamble, buildConstraint())
	for i, pattern := range n.constants {
		for lane := range neonLanes {
			assembly = fmt.Appendf(assembly, "DATA constants<>+%d(SB)/8, $0x%016x\n", i*neonBytes+8*lane, pattern)
		}
	}
	assembly = fmt.Appendf(assembly, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", len(n.constants)*neonBytes)
	declarations := fmt.Appendf(nil, header+"package simd\n", buildConstraint())
	for _, f := range n.functions {
		assembly = append(assembly, f.assembly()...)
		declarations = fmt.Appendf(declarations, "\n//go:noescape\nfunc %s%s\n", f.name, f.signature)
	}
	if err := os.WriteFile(n.assemblyFile, assembly, 0o666); err != nil {
		return err
	}
	return writeGo(n.declarationsFile, declarations)
}

// A tableEntry is a constant, by its place in the table. It is loaded at each use,
// since the formulas leave the load units idle and have no registers to spare.
type tableEntry int

// Asm makes a tableEntry an operand of a value.
func (e tableEntry) Asm() string { return fmt.Sprint(int(e) * neonBytes) }

func (n *neon) bits(pattern uint64) value {
	if !slices.Contains(n.constants, pattern) {
		n.constants = append(n.constants, pattern)
	}
	if n.table == "" {
		n.table = n.general()
		n.prologue = fmt.Sprintf("\tMOVD $constants<>(SB), %s\n", n.table)
	}
	return n.inEveryWay(tableEntry(slices.Index(n.constants, pattern)))
}

func (n *neon) inEveryWay(op Op) value { return slices.Repeat(value{op}, n.ways) }

// collect returns the registers that emit gives for each of count ways.
func collect(count int, emit func(i int) vreg) value {
	results := make(value, count)
	for i := range results {
		results[i] = emit(i)
	}
	return results
}

func (n *neon) zeros(count int) value {
	return collect(count, func(int) vreg { return n.define("VMOVI $0, V%d.B16") })
}

func (n *neon) clone(op Op) vreg {
	if entry, ok := op.(tableEntry); ok {
		return n.define("FMOVQ %s(%s), F%d", entry.Asm(), n.table)
	}
	return n.define(moveFormat, op)
}

func (n *neon) inRegisters(a value) value {
	if _, ok := a[0].(tableEntry); ok {
		return n.inEveryWay(n.clone(a[0]))
	}
	return a
}

// threeVectors returns the format of an instruction with three whole registers.
func threeVectors(mnemonic string) string {
	if slices.Contains([]string{"VAND", "VORR", "VEOR", "VBSL"}, mnemonic) {
		return mnemonic + " V%d.B16, V%d.B16, V%d.B16"
	}
	return mnemonic + " V%d.D2, V%d.D2, V%d.D2"
}

func (n *neon) binary(op opcode, a, b value) value {
	a, b = n.inRegisters(a), n.inRegisters(b)
	return collect(len(a), func(i int) vreg { return n.define(threeVectors(op.neon), b[i], a[i]) })
}

func (n *neon) fused(op opcode, a, b, c value) value {
	a, b = n.inRegisters(a), n.inRegisters(b)
	return collect(len(a), func(i int) vreg {
		sum := n.clone(c[i])
		n.emit(threeVectors(op.neon), b[i], a[i], sum)
		return sum
	})
}

func (n *neon) sqrt(a value) value {
	return collect(len(a), func(i int) vreg { return n.define("VFSQRT V%d.D2, V%d.D2", a[i]) })
}

func (n *neon) shiftLeft(a value, count uint64) value {
	return collect(len(a), func(i int) vreg { return n.define("VSHL $%d, V%d.D2, V%d.D2", count, a[i]) })
}

func (n *neon) bySign(x, negative, positive value) value {
	negative, positive = n.inRegisters(negative), n.inRegisters(positive)
	return collect(len(x), func(i int) vreg {
		chosen := n.define("VSSHR $63, V%d.D2, V%d.D2", x[i])
		n.emit(threeVectors("VBSL"), positive[i], negative[i], chosen)
		return chosen
	})
}

// FMLA overwrites its addend, and so never the sum.
func (n *neon) hornerStart(c value) value        { return c }
func (n *neon) hornerStep(sum, x, c value) value { return mulAdd(sum, x, c) }
