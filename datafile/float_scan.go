package datafile

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Most of the time of reading text row by row goes to quickFloat. Unlike strconv.ParseFloat it
// finds the number's end itself, reads eight digits at a step, and takes a decimal comma.

// maxPower is the largest power of ten, either way, that has a fast path.
const maxPower = 64

var exactPowers = [...]float64{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

var wholePowers = [...]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7}

// A power is a power of ten, rounded down to mantissa * 2^exponent with the mantissa's top bit set.
type power struct {
	mantissa uint64
	exponent int
}

var powersOfTen = func() (powers [2*maxPower + 1]power) {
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
}()

// A window is the text that a number starts, which is long enough to need no bounds checks.
type window [64 + 8]byte

// scanFloat reads the decimal number at b[start:], correctly rounded, and
// returns where it ends. That is start if there is no number.
func scanFloat(b []byte, start int, point byte) (x float64, end int) {
	var w *window
	if len(b)-start >= len(window{}) {
		w = (*window)(b[start:])
	} else {
		w = new(window)
		copy(w[:], b[start:])
	}
	if x, n := w.quickFloat(point); n > 0 {
		return x, start + n
	}
	return scanAnyFloat(b, start, point)
}

// quickFloat returns the number that the window starts with, and its length. The
// length is 0 for the rare number with over 19 digits or a large exponent, or that is near a tie.
func (w *window) quickFloat(point byte) (x float64, length int) {
	// Signs are random in most data, so these must not become branches.
	var first uint
	if w[0] == '-' {
		first = 1
	}
	negative := uint64(first)
	if w[0] == '+' {
		first = 1
	}
	var mantissa uint64
	i := first
	for ; w[i&63]-'0' < 10 && i < 24; i++ {
		mantissa = 10*mantissa + uint64(w[i&63]-'0')
	}
	digits, exponent := i-first, 0
	if w[i&63] == point {
		i++
		fraction := i
		word := binary.LittleEndian.Uint64(w[i&63:])
		for ; nonDigits(word) == 0 && i < 24; word = binary.LittleEndian.Uint64(w[i&63:]) {
			mantissa, i = mantissa*1e8+digitsValue(word), i+8
		}
		n := uint(bits.TrailingZeros64(nonDigits(word)|1<<63)) >> 3
		mantissa, i = mantissa*wholePowers[n&7]+digitsValue(word<<8<<((56-8*n)&63)), i+n
		digits, exponent = digits+i-fraction, int(fraction-i)
	}
	if digits-1 >= 19 && !w.fits(i) {
		return 0, 0
	}
	if w[i&63]|0x21 == 'e' { // e, E, d or D
		shift, end := scanExponent(w[:], int(i))
		exponent, i = exponent+shift, uint(end)
		if i >= 64 {
			return 0, 0
		}
	}
	x, exact := divideExactly(mantissa, digits, exponent)
	if !exact && mantissa != 0 {
		x = roundProduct(mantissa, exponent)
		if x == 0 {
			return 0, 0
		}
	}
	return math.Float64frombits(math.Float64bits(x) | negative<<63), int(i)
}

// divideExactly returns mantissa * 10^exponent if that is a quotient of two exact floats, which rounds once.
func divideExactly(mantissa uint64, digits uint, exponent int) (x float64, ok bool) {
	if digits-1 < 15 && uint(-exponent) < uint(len(exactPowers)) {
		return float64(int64(mantissa)) / exactPowers[-exponent], true
	}
	return 0, false
}

// fits reports whether a number that was read up to end is whole, and has no more than 19 digits after its leading zeros.
func (w *window) fits(end uint) bool {
	first := uint(0)
	for first < end && w[first&63] <= '0' {
		first++
	}
	return end > 19 && end-first <= 19 && w[end&63]-'0' >= 10
}

const eachByte = 0x0101010101010101

// nonDigits sets the top bit of the first byte of a word that is no digit, and of none before it.
func nonDigits(word uint64) uint64 {
	return (word + 0x46*eachByte | (word - '0'*eachByte)) & (0x80 * eachByte)
}

// digitsValue returns the number that a word of eight digits spells. A zero byte counts as 0.
func digitsValue(word uint64) uint64 {
	word = word & (0x0f * eachByte) * (10<<8 + 1) >> 8
	word = word & 0x00ff00ff00ff00ff * (100<<16 + 1) >> 16
	return word & 0x0000ffff0000ffff * (10000<<32 + 1) >> 32
}

// scanAnyFloat is scanFloat by way of strconv.
func scanAnyFloat(b []byte, start int, point byte) (x float64, end int) {
	digits := 0
	skipDigits := func() {
		for ; end < len(b) && b[end]-'0' < 10; end++ {
			digits++
		}
	}
	end = start
	if end < len(b) && (b[end] == '-' || b[end] == '+') {
		end++
	}
	if skipDigits(); end < len(b) && b[end] == point {
		end++
		skipDigits()
	}
	if digits == 0 {
		return 0, start
	}
	if end < len(b) && b[end]|0x21 == 'e' {
		_, end = scanExponent(b, end)
	}
	plain := append(make([]byte, 0, 32), b[start:end]...)
	for i, c := range plain {
		if c == point {
			plain[i] = '.'
		} else if c|0x20 == 'd' {
			plain[i] = 'e'
		}
	}
	// The syntax is known to be right, and a number too large for a float64 becomes Inf.
	x, _ = strconv.ParseFloat(string(plain), 64)
	return x, end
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
// or 0 if the exponent is large, the mantissa is 0, or 64 bits of the power can't decide the rounding.
func roundProduct(mantissa uint64, exponent int) float64 {
	if exponent < -maxPower || exponent > maxPower || mantissa == 0 {
		return 0
	}
	p, zeros := powersOfTen[maxPower+exponent], bits.LeadingZeros64(mantissa)
	// The true product's top word is high or high+1.
	high, _ := bits.Mul64(mantissa<<(zeros&63), p.mantissa)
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
