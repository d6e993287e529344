package datafile

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"sync"
)

// Nearly all the time of reading text goes to scanFloat. Unlike strconv.ParseFloat it
// finds the number's end itself, reads eight digits at a step, and takes a decimal comma.

// maxPower is the largest power of ten, either way, that has a fast path.
const maxPower = 64

var exactPowers = [...]float64{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

var wholePowers = [...]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// A power is a power of ten, rounded down to mantissa * 2^exponent with the mantissa's top bit set.
type power struct {
	mantissa uint64
	exponent int
}

var powersOfTen = sync.OnceValue(func() (powers *[2*maxPower + 1]power) {
	powers = new([2*maxPower + 1]power)
	const shift = 320 // enough to keep 64 bits of 10^-maxPower
	x, ten := new(big.Int).Lsh(big.NewInt(1), shift), big.NewInt(10)
	set := func(i int, x *big.Int) {
		excess := x.BitLen() - 64
		powers[maxPower+i] = power{new(big.Int).Rsh(x, uint(excess)).Uint64(), excess - shift}
	}
	up, down := new(big.Int).Set(x), x
	for i := range maxPower + 1 {
		set(i, up)
		set(-i, down)
		up.Mul(up, ten)
		down.Quo(down, ten)
	}
	return powers
})

// scanFloat reads the decimal number at b[start:], correctly rounded, and
// returns where it ends. That is start if there is no number.
func scanFloat(b []byte, start int, point byte) (x float64, end int) {
	if start >= len(b) {
		return 0, start
	}
	// Signs are random in most data, so these must not become branches.
	var sign, signed uint64
	if b[start] == '-' {
		sign = 1
	}
	if b[start] == '+' {
		signed = 1
	}
	first := start + int(sign|signed)

	var mantissa uint64
	i := first
	for ; i < len(b) && b[i]-'0' < 10; i++ {
		mantissa = 10*mantissa + uint64(b[i]-'0')
	}
	digits, exponent := i-first, 0
	if i < len(b) && b[i] == point {
		i++
		fraction := i
		for n := 8; n == 8; i += n {
			var value uint64
			value, n = leadingDigits(loadWord(b, i))
			mantissa = mantissa*wholePowers[n] + value
		}
		digits, exponent = digits+i-fraction, fraction-i
	}
	if digits == 0 {
		return 0, start
	}
	fits := digits <= 19 || significantDigits(b[first:i]) <= 19
	if i < len(b) && b[i]|0x21 == 'e' { // e, E, d or D
		var shift int
		shift, i = scanExponent(b, i)
		exponent += shift
	}

	switch {
	case fits && mantissa < 1<<53 && exponent <= 0 && exponent >= -22:
		x = float64(int64(mantissa)) / exactPowers[-exponent] // both are exact, so this rounds once
	case fits && mantissa != 0 && exponent >= -maxPower && exponent <= maxPower:
		if x = roundProduct(mantissa, exponent); x != 0 {
			break
		}
		fallthrough
	default:
		x = parseSlowly(b[first:i], point)
	}
	return math.Float64frombits(math.Float64bits(x) | sign<<63), i
}

// loadWord returns the eight bytes at b[i:], with zeros for any past the end.
func loadWord(b []byte, i int) uint64 {
	if i+8 <= len(b) {
		return binary.LittleEndian.Uint64(b[i:])
	}
	var padded [8]byte
	copy(padded[:], b[i:])
	return binary.LittleEndian.Uint64(padded[:])
}

// leadingDigits returns the value and count of the digits that a word starts with.
func leadingDigits(word uint64) (value uint64, n int) {
	const ones = 0x0101010101010101
	word ^= '0' * ones
	n = bits.TrailingZeros64((word+0x76*ones|word)&(0x80*ones)) >> 3
	word <<= uint(64 - 8*n)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32, n
}

// significantDigits counts the digits after any leading zeros. It may count the point as one.
func significantDigits(number []byte) int {
	for len(number) > 0 && number[0] <= '0' {
		number = number[1:]
	}
	return len(number)
}

// scanExponent reads e5, E-05 or Fortran's D+05 at b[start:], if one is there.
func scanExponent(b []byte, start int) (exponent, end int) {
	i, letter := start+1, b[start]|0x20
	signed := i < len(b) && (b[i] == '+' || b[i] == '-')
	if signed {
		i++
	}
	if letter == 'd' && !signed || i == len(b) || b[i]-'0' >= 10 {
		return 0, start
	}
	for ; i < len(b) && b[i]-'0' < 10; i++ {
		exponent = min(10*exponent+int(b[i]-'0'), 1<<26)
	}
	if b[start+1] == '-' {
		exponent = -exponent
	}
	return exponent, i
}

// roundProduct returns mantissa * 10^exponent by the method of Eisel and Lemire,
// or 0 in the rare case that 64 bits of the power can't decide the rounding.
func roundProduct(mantissa uint64, exponent int) float64 {
	p, zeros := powersOfTen()[maxPower+exponent], bits.LeadingZeros64(mantissa)
	// The true product's top word is high or high+1.
	high, _ := bits.Mul64(mantissa<<zeros, p.mantissa)
	spare := 10 + high>>63
	half := uint64(1) << (spare - 1)
	if rest := high & (2*half - 1); rest == half || rest == half-1 {
		return 0
	}
	rounded := (high>>(spare-1) + 1) >> 1
	// The rounded mantissa's top bit, or the carry out of it, adds to the exponent field.
	biased := p.exponent - zeros + 64 + int(spare) + 52 + 1023 - 1
	return math.Float64frombits(uint64(biased)<<52 + rounded)
}

func parseSlowly(number []byte, point byte) float64 {
	plain := append(make([]byte, 0, 32), number...)
	for i, c := range plain {
		if c == point {
			plain[i] = '.'
		} else if c|0x20 == 'd' {
			plain[i] = 'e'
		}
	}
	// The syntax is known to be right, and a number too large for a float64 becomes Inf.
	x, _ := strconv.ParseFloat(string(plain), 64)
	return x
}
