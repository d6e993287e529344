package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A width is the number of float64s in a register.
type width int

const (
	ymm width = 4
	zmm width = 8
)

// widthOf takes an operand in memory for a YMM constant.
func widthOf(op Op) width {
	if IsZMM(op) {
		return zmm
	}
	return ymm
}

func (w width) bytes() int { return 8 * int(w) }

func (w width) register() reg.VecVirtual {
	if w == zmm {
		return ZMM()
	}
	return YMM()
}

// lowPart returns as much of a register as the width covers.
func (w width) lowPart(v reg.VecVirtual) Op {
	if w == zmm {
		return v
	}
	return v.AsY()
}

func (w width) zero() reg.VecVirtual {
	v := w.register()
	VXORPD(v, v, v)
	return v
}

func (w width) broadcast(from Mem) reg.VecVirtual {
	v := w.register()
	VBROADCASTSD(from, v)
	return v
}

// tailMask returns a mask of the first count lanes, and destroys count.
func (e *avx) tailMask(count reg.Register) Op {
	if target.opmasks {
		bits := GP64()
		XORQ(bits, bits)
		BTSQ(count, bits)
		DECQ(bits)
		return opmask(bits)
	}
	address, mask := GP64(), YMM()
	LEAQ(e.tailMasks.Offset(ymm.bytes()), address)
	SHLQ(Imm(3), count)
	SUBQ(count, address)
	VMOVUPD(Mem{Base: address}, mask)
	return mask
}

func opmask(bits reg.GPVirtual) Op {
	mask := K()
	KMOVW(bits.As32(), mask)
	return mask
}

// tailMaskTable emits four lanes of ones, then four of zeros.
func tailMaskTable() Mem {
	table := GLOBL("tailMasks", RODATA|NOPTR)
	for i := range int(ymm) {
		DATA(8*i, U64(math.MaxUint64))
	}
	for i := range int(ymm) {
		DATA(ymm.bytes()+8*i, U64(0))
	}
	return table
}

// load and store touch only the lanes of mask, or all of them if it is nil. Load sets the others to 0.
func (w width) load(from Mem, mask Op) reg.VecVirtual {
	v := w.register()
	switch {
	case mask == nil:
		VMOVUPD(from, v)
	case target.opmasks:
		VMOVUPD_Z(from, mask, v)
	default:
		VMASKMOVPD(from, mask, v)
	}
	return v
}

func store(v Op, to Mem, mask Op) {
	switch {
	case mask == nil:
		VMOVUPD(v, to)
	case target.opmasks:
		VMOVUPD(v, mask, to)
	default:
		VMASKMOVPD(v, mask, to)
	}
}

func (e *avx) bySign(x, negative, positive value) value {
	positive = e.inRegisters(positive)
	return each(x, func(i int, r Op) {
		if !target.opmasks {
			VBLENDVPD(x[i], negative[i], positive[i], r)
			return
		}
		signs := K()
		VPMOVQ2M(x[i], signs)
		VBLENDMPD(negative[i], positive[i], signs, r)
	})
}

// constant returns an operand with the pattern in every lane.
func (e *avx) constant(pattern uint64) Op {
	if _, ok := e.constants[pattern]; !ok {
		e.constants[pattern] = GLOBL(fmt.Sprintf("c%016x", pattern), RODATA|NOPTR)
		for i := range int(ymm) {
			DATA(8*i, U64(pattern))
		}
	}
	// The linker aligns data to 32 bytes at most, so a whole ZMM operand could straddle two cache lines.
	if e.span.width == zmm {
		return zmm.broadcast(e.constants[pattern])
	}
	return e.constants[pattern]
}

// quartets splits registers into YMM registers, lowest lanes first.
func quartets(vectors value) value {
	if target.width == ymm {
		return vectors
	}
	var parts value
	for _, v := range vectors {
		high := YMM()
		VEXTRACTF64X4(Imm(1), v, high)
		parts = append(parts, v.(reg.VecVirtual).AsY(), high)
	}
	return parts
}
