// Command records writes the AVX2 kernels of package records. Run it with go generate there.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("amd64,!purego")
	kernel("float64sAVX2", func(from [4]Mem, to reg.VecVirtual) {
		upper := XMM()
		VMOVSD(from[0], to.AsX())
		VMOVHPD(from[1], to.AsX(), to.AsX())
		VMOVSD(from[2], upper)
		VMOVHPD(from[3], upper, upper)
		VINSERTF128(U8(1), upper, to, to)
	})
	kernel("float32sAVX2", func(from [4]Mem, to reg.VecVirtual) {
		VMOVSS(from[0], to.AsX())
		for i := 1; i < 4; i++ {
			VPINSRD(U8(i), from[i], to.AsX(), to.AsX())
		}
		VCVTPS2PD(to.AsX(), to)
	})
	kernel("int16sAVX2", func(from [4]Mem, to reg.VecVirtual) {
		VPBROADCASTW(from[0], to.AsX())
		for i := 1; i < 4; i++ {
			VPINSRW(U8(i), from[i], to.AsX(), to.AsX())
		}
		VPMOVSXWD(to.AsX(), to.AsX())
		VCVTDQ2PD(to.AsX(), to)
	})
	Generate()
}

// kernel writes a loop in which load turns four fields into a vector of float64s.
func kernel(name string, load func(from [4]Mem, to reg.VecVirtual)) {
	TEXT(name, NOSPLIT, "func(to *float64, from *byte, fours, stride int)")
	Pragma("noescape")
	param := func(name string) reg.Register { return Load(Param(name), GP64()) }
	to, from, fours, stride, thrice := param("to"), param("from"), param("fours"), param("stride"), GP64()
	LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, thrice)
	Label("four")
	values := YMM()
	load([4]Mem{{Base: from}, {Base: from, Index: stride, Scale: 1}, {Base: from, Index: stride, Scale: 2}, {Base: from, Index: thrice, Scale: 1}}, values)
	VMOVUPD(values, Mem{Base: to})
	LEAQ(Mem{Base: from, Index: stride, Scale: 4}, from)
	ADDQ(U8(32), to)
	DECQ(fours)
	JNZ(LabelRef("four"))
	VZEROUPPER()
	RET()
}
