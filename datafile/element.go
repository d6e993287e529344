package datafile

import (
	"encoding/binary"
	"math"
	"strings"
)

// An element is a type of value in a binary file. Its classes are NumPy's:
// f for floats, i and u for integers, S for bytes and U for UTF-32 text.
type element struct {
	class byte
	size  int64
	order binary.ByteOrder
}

// offsetBinary is the class of unsigned samples, whose zero is the middle of their range.
const offsetBinary = 'o'

func (e element) isText() bool { return e.class == 'S' || e.class == 'U' }

// decode reads the values that lie stride bytes apart in b. The usual types have loops of their own.
func (e element) decode(to []float64, b []byte, stride int) {
	order := binary.LittleEndian
	switch e {
	case element{'f', 8, order}:
		for i := range to {
			to[i] = math.Float64frombits(order.Uint64(b[i*stride:]))
		}
	case element{'f', 4, order}:
		for i := range to {
			to[i] = float64(math.Float32frombits(order.Uint32(b[i*stride:])))
		}
	case element{'i', 2, order}:
		for i := range to {
			to[i] = float64(int16(order.Uint16(b[i*stride:])))
		}
	default:
		for i := range to {
			to[i] = e.number(b[i*stride:])
		}
	}
}

func (e element) number(b []byte) float64 {
	bits := uint64(b[0])
	switch e.size {
	case 2:
		bits = uint64(e.order.Uint16(b))
	case 4:
		bits = uint64(e.order.Uint32(b))
	case 8:
		bits = e.order.Uint64(b)
	case 16:
		return fromExtended(e.order.Uint64(b), e.order.Uint16(b[8:]))
	}
	switch unused := 64 - 8*e.size; {
	case e.class == 'u':
		return float64(bits)
	case e.class == offsetBinary:
		return float64(bits) - math.Ldexp(1, int(8*e.size-1))
	case e.class == 'i':
		return float64(int64(bits<<unused) >> unused)
	case e.size == 2:
		return fromHalf(uint16(bits))
	case e.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// fromHalf decodes an IEEE 754 binary16.
func fromHalf(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// fromExtended decodes x86's 80-bit long double. Other layouts lack its leading bit, and become NaN.
func fromExtended(mantissa uint64, top uint16) float64 {
	exponent := int(top & 0x7fff)
	if exponent != 0 && mantissa>>63 == 0 || exponent == 0x7fff && mantissa<<1 != 0 || exponent == 0 && mantissa != 0 {
		return math.NaN()
	}
	return (1 - 2*float64(top>>15)) * math.Ldexp(float64(mantissa), exponent-16383-63)
}

func (e element) text(b []byte) string {
	text := string(b[:e.size])
	if e.class == 'U' {
		runes := make([]rune, e.size/4)
		for i := range runes {
			runes[i] = rune(e.order.Uint32(b[4*i:]))
		}
		text = string(runes)
	}
	return tidy(strings.TrimRight(text, "\x00"))
}
