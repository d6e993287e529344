package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func (e *avx) transpose() string {
	name := kernel("transpose", transposeSignature)
	to, from := loadStrided("to", tileSide), loadStrided("from", tileSide)
	tiles := Load(Param("tiles"), GP64())
	// halves joins two elements of a row with the same two of the next row but one. Loads cross the lanes faster than shuffles do.
	halves := func(row, col int) Op {
		v := YMM()
		VMOVUPD(from.rows()[row].Offset(8*col), v.AsX())
		VINSERTF128(Imm(1), from.rows()[row+2].Offset(8*col), v, v)
		return v
	}
	Label("next")
	for col := 0; col < tileSide; col += 2 {
		even, odd := halves(0, col), halves(1, col)
		for i, unpack := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
			column := YMM()
			unpack(odd, even, column)
			VMOVUPD(column, to.rows()[col+i])
		}
	}
	ADDQ(Imm(8*tileSide), to.bases[0])
	LEAQ(Mem{Base: from.bases[0], Index: from.stride, Scale: tileSide}, from.bases[0])
	DECQ(tiles)
	JNZ(LabelRef("next"))
	finish()
	return name
}
