// Command cells writes the AVX2 kernels of package cells. Run it with go generate there.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("amd64,!purego")
	ends()
	decimals()
	Generate()
}

func param(name string) reg.Register { return Load(Param(name), GP64()) }

// repeated returns a vector filled with a 32-bit pattern.
func repeated(pattern uint32) reg.VecVirtual {
	word, v := GP32(), YMM()
	MOVL(U32(pattern), word)
	VMOVD(word, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func repeatedParam(name string) reg.VecVirtual {
	v := YMM()
	VMOVQ(param(name), v.AsX())
	VPBROADCASTB(v.AsX(), v)
	return v
}

// matches returns a bit for each of 64 bytes, set where it is one of those wanted.
func matches(halves [2]reg.VecVirtual, wanted ...reg.VecVirtual) reg.GPVirtual {
	bits := [2]reg.GPVirtual{GP64(), GP64()}
	for i, half := range halves {
		found := YMM()
		VPCMPEQB(wanted[0], half, found)
		for _, other := range wanted[1:] {
			also := YMM()
			VPCMPEQB(other, half, also)
			VPOR(also, found, found)
		}
		VPMOVMSKB(found, bits[i].As32())
	}
	SHLQ(U8(32), bits[1])
	ORQ(bits[1], bits[0])
	return bits[0]
}

// ends is the first stage of Langdale and Lemire's simdjson, for delimited text.
func ends() {
	TEXT("endsAVX2", NOSPLIT, "func(ends *int32, text *byte, size, delimiter int) int")
	Pragma("noescape")
	first, text, size := param("ends"), param("text"), param("size")
	delimiter, lineFeed, quote, ones := repeatedParam("delimiter"), repeated(0x0a0a0a0a), repeated(0x22222222), repeated(0xffffffff)
	out, at, quoted := GP64(), GP64(), GP64()
	MOVQ(first, out)
	XORQ(at, at)
	XORQ(quoted, quoted)

	Label("block")
	halves := [2]reg.VecVirtual{YMM(), YMM()}
	for i, half := range halves {
		VMOVDQU(Mem{Base: text, Index: at, Scale: 1, Disp: 32 * i}, half)
	}
	Comment("A carry-less product with all ones sets the bits that follow an odd number of quotes.")
	inside, product := matches(halves, quote), XMM()
	VMOVQ(inside, product)
	VPCLMULQDQ(U8(0), ones.AsX(), product, product)
	VMOVQ(product, inside)
	XORQ(quoted, inside)
	MOVQ(inside, quoted)
	SARQ(U8(63), quoted)
	bits, next := matches(halves, delimiter, lineFeed), GP64()
	ANDNQ(bits, inside, bits)
	POPCNTQ(bits, next)
	LEAQ(Mem{Base: out, Index: next, Scale: 4}, next)

	Comment("Writing more places than there are costs less than a branch on their number.")
	const group = 10
	Label("group")
	for i := range group {
		place := GP64()
		TZCNTQ(bits, place)
		BLSRQ(bits, bits)
		ADDQ(at, place)
		MOVL(place.As32(), Mem{Base: out, Disp: 4 * i})
	}
	ADDQ(U8(4*group), out)
	TESTQ(bits, bits)
	JNZ(LabelRef("group"))
	MOVQ(next, out)
	ADDQ(U8(64), at)
	CMPQ(at, size)
	JLT(LabelRef("block"))

	SUBQ(first, out)
	SHRQ(U8(2), out)
	Store(out, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// skip moves start past the given byte if it is there, and returns 1 if it was.
func skip(text, start reg.Register, c byte) reg.GPVirtual {
	found := GP64()
	XORL(found.As32(), found.As32())
	CMPB(Mem{Base: text, Index: start, Scale: 1}, U8(c))
	SETEQ(found.As8())
	ADDQ(found, start)
	return found
}

// decimals reads each cell from the 32 bytes that end with it, so that no branch depends on its length.
func decimals() {
	// The 32 bytes at offset n of this table select the last n of a vector.
	table := GLOBL("lastBytes", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(uint64(-int64(i/4))))
	}
	TEXT("decimalsAVX2", NOSPLIT, "func(out *[2]uint64, count int, text *byte, ends *int32, stride, trim, point int)")
	Pragma("noescape")
	out, count, text, ends, stride, trim, last := param("out"), param("count"), param("text"), param("ends"), param("stride"), param("trim"), GP64()
	LEAQ(table, last)
	point, zeros, overNine := repeatedParam("point"), repeated(0x30303030), repeated(0x76767676)
	by10, by100, by10000, by1e8 := repeated(0x010a010a), repeated(1<<16|100), repeated(1<<16|10000), repeated(1e8)

	Label("cell")
	start, end, exponent := GP64(), GP64(), GP64()
	MOVLQSX(Mem{Base: ends}, start)
	MOVLQSX(Mem{Base: ends, Disp: 4}, end)
	INCQ(start)
	SUBQ(trim, end)
	skip(text, start, ' ')
	negative := skip(text, start, '-')
	fromEnd := func(bytes int) Mem { return Mem{Base: text, Index: end, Scale: 1, Disp: -bytes} }
	XORL(exponent.As32(), exponent.As32())
	scanExponent(fromEnd, start, end, exponent)
	length := GP64()
	MOVQ(end, length)
	SUBQ(start, length)
	CMPQ(length, U8(31))
	JHI(LabelRef("other"))

	Comment("Close up the last point, by taking the bytes before it from one place to the left.")
	digits, isPoint, fraction, scratch := YMM(), YMM(), GP64(), GP64()
	VMOVDQU(fromEnd(32), digits)
	VPCMPEQB(point, digits, isPoint)
	VPMOVMSKB(isPoint, fraction.As32())
	LZCNTL(fraction.As32(), fraction.As32())
	shifted, afterPoint := YMM(), YMM()
	VMOVDQU(fromEnd(33), shifted)
	VMOVDQU(Mem{Base: last, Index: fraction, Scale: 1}, afterPoint)
	VPBLENDVB(afterPoint, digits, shifted, digits)
	CMPQ(fraction, length)
	SBBQ(scratch, scratch)
	ANDQ(scratch, fraction)
	SUBQ(fraction, exponent)
	ADDQ(scratch, length)
	VPXOR(zeros, digits, digits)
	VPAND(Mem{Base: last, Index: length, Scale: 1}, digits, digits)
	wrong := YMM()
	VPADDUSB(overNine, digits, wrong)
	VPMOVMSKB(wrong, scratch.As32())
	TESTL(scratch.As32(), scratch.As32())
	JNZ(LabelRef("other"))

	Comment("Join the digits in twos, fours, eights and sixteens.")
	VPMADDUBSW(by10, digits, digits)
	VPMADDWD(by100, digits, digits)
	VPACKUSDW(digits, digits, digits)
	VPMADDWD(by10000, digits, digits)
	upper, high, low := YMM(), GP64(), GP64()
	VPMULUDQ(by1e8, digits, upper)
	VPSRLQ(U8(32), digits, digits)
	VPADDQ(upper, digits, digits)
	VMOVQ(digits.AsX(), high)
	VEXTRACTI128(U8(1), digits, digits.AsX())
	VMOVQ(digits.AsX(), low)
	CMPQ(high, U32(1000))
	JCC(LabelRef("other"))
	MOVQ(U64(1e16), scratch)
	IMULQ(scratch, high)
	ADDQ(high, low)
	MOVQ(low, Mem{Base: out})
	MOVL(exponent.As32(), Mem{Base: out, Disp: 8})
	MOVB(length.As8(), Mem{Base: out, Disp: 12})
	MOVB(negative.As8(), Mem{Base: out, Disp: 13})

	Label("next")
	ADDQ(U8(16), out)
	LEAQ(Mem{Base: ends, Index: stride, Scale: 4}, ends)
	DECQ(count)
	JNZ(LabelRef("cell"))
	VZEROUPPER()
	RET()

	Label("other")
	MOVQ(U32(0), Mem{Base: out, Disp: 8})
	JMP(LabelRef("next"))
}

// scanExponent takes an exponent as printf writes it, such as e-05, off the end of the cell.
func scanExponent(fromEnd func(int) Mem, start, end, exponent reg.GPVirtual) {
	x := GP64()
	MOVBQZX(fromEnd(4), x)
	ORQ(U8(0x20), x)
	CMPQ(x, U8('e'))
	JNE(LabelRef("mantissa"))
	LEAQ(Mem{Base: end, Disp: -4}, x)
	CMPQ(x, start)
	JLT(LabelRef("mantissa"))
	for _, back := range []int{2, 1} {
		MOVBQZX(fromEnd(back), x)
		SUBQ(U8('0'), x)
		CMPQ(x, U8(9))
		JHI(LabelRef("other"))
		IMUL3Q(U8(10), exponent, exponent)
		ADDQ(x, exponent)
	}
	Comment("The signs are on either side of the comma in ASCII.")
	sign := GP64()
	MOVBQZX(fromEnd(3), x)
	MOVQ(U32(','), sign)
	SUBQ(x, sign)
	IMULQ(sign, exponent)
	IMULQ(sign, sign)
	CMPQ(sign, U8(1))
	JNE(LabelRef("other"))
	SUBQ(U8(4), end)
	Label("mantissa")
}
