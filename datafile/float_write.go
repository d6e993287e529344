package datafile

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// Most of the time of writing text goes to appendReal. It gives the same digits as strconv, but for
// numbers of ordinary size it needs one exact product, and has no branch on their sign or length.

var powersOfFive = func() (powers [26]uint64) {
	for n, power := 0, uint64(1); n < len(powers); n, power = n+1, 5*power {
		powers[n] = power
	}
	return powers
}()

// appendReal writes the shortest digits that read back as x, with an exponent below 1e-4 and from 1e16 on.
func appendReal(b []byte, x float64) []byte {
	digits, point, ok := shortestDigits(x)
	if size := math.Abs(x); !ok && size >= 1e6 && size < 1e16 {
		return strconv.AppendFloat(b, x, 'f', -1, 64)
	} else if !ok {
		return strconv.AppendFloat(b, x, 'g', -1, 64)
	}
	if point < -3 {
		return append(appendDigits(b, math.Signbit(x), digits, 1), 'e', '-', '0'+byte(1-point)/10, '0'+byte(1-point)%10)
	}
	return appendDigits(b, math.Signbit(x), digits, point)
}

// shortestDigits returns the fewest digits that read back as |x|, the nearest if there are several, padded with
// zeros to 17. The first point of them come before the decimal point. It gives up outside
// about 1e-9 to 1e16, and on a power of two, whose neighbours are unequally far.
func shortestDigits(x float64) (digits uint64, point int, ok bool) {
	fraction, halvings := math.Float64bits(x)&(1<<52-1), 1075-int(math.Float64bits(x)>>52&0x7ff)
	if halvings < 0 || halvings > 83 || fraction == 0 {
		return 0, 0, false
	}
	// Times 10^places, the floats around x are between 1 and 10 apart: gap, in units of 2^-shift.
	places := (halvings*78913 + 1<<18 - 1) >> 18 // the ceiling of halvings * log10(2)
	gap, shift := powersOfFive[places], uint(halvings-places)&63
	high, low := bits.Mul64(fraction|1<<52, gap)
	whole, rest := high<<1<<(63-shift)|low>>shift, low&(1<<shift-1)

	// So the nearest whole number reads back as x, and at most one multiple of ten does.
	digits = whole + (2*rest+whole&1+(1<<shift-1))>>shift>>1
	tens := whole / 10 * 10
	above := 2 * ((whole-tens)<<shift + rest)
	if above < gap {
		digits = tens
	}
	if next := tens + 10; 20<<shift-above < gap {
		digits = next
	}
	point = 17 - places
	if longer, earlier := 10*digits, point-1; digits < 1e16 {
		digits, point = longer, earlier
	}
	return digits, point, true
}

// appendDigits writes 17 digits with a point after the given number of them, from -3 to 16, and without needless zeros.
func appendDigits(b []byte, negative bool, digits uint64, point int) []byte {
	const zeros, lead = '0' * eachByte, 8
	b = slices.Grow(b, 64)
	var text [64]byte
	upper := digits / 10
	first, second, last := eightDigits(upper/1e8), eightDigits(upper%1e8), digits-10*upper
	binary.LittleEndian.PutUint64(text[:], zeros)
	binary.LittleEndian.PutUint64(text[lead:], first+zeros)
	binary.LittleEndian.PutUint64(text[lead+8:], second+zeros)
	text[lead+16] = '0' + byte(last)
	end := lead + 16 - bits.LeadingZeros64(second)/8
	if second == 0 {
		end = lead + 8 - bits.LeadingZeros64(first)/8
	}
	if last != 0 {
		end = lead + 17
	}
	dot := lead + point
	start := lead + (point-1)&((point-1)>>63) // min(lead, dot-1), which would be a branch

	out, sign := b[len(b):][:64], 0
	if negative {
		sign = 1
	}
	out[0] = '-'
	whole := sign + dot - start
	*(*[16]byte)(out[sign:]) = [16]byte(text[start&15:])
	*(*[16]byte)(out[whole&31+1:]) = [16]byte(text[dot&31:])
	*(*[4]byte)(out[whole&31+17:]) = [4]byte(text[dot&31+16:])
	out[whole] = '.'
	if end > dot {
		whole += 1 + end - dot
	}
	return b[:len(b)+whole]
}

// eightDigits returns the digits of a number below 1e8, one in each byte, with the first in the lowest.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	upper := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := upper | (fours-100*upper)<<16
	upper = twos * 103 >> 10 & 0x000f000f000f000f
	return upper | (twos-10*upper)<<8
}
