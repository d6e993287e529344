package cells

import "bytes"

func findEndsPortable(ends []int32, text []byte, size int, delimiter byte) (cells int) {
	quoted := false
	for i, c := range text[:size] {
		if c == '"' {
			quoted = !quoted
		} else if (c == delimiter || c == '\n') && !quoted {
			ends[cells] = int32(i)
			cells++
		}
	}
	return cells
}

func readDecimalsPortable(out []Decimal, text []byte, ends []int32, stride, trim int, point byte) {
	for i := range out {
		start, end := int(ends[i*stride])+1, int(ends[i*stride+1])-trim
		out[i] = readDecimal(text[start:max(start, end)], point)
	}
}

func readDecimal(cell []byte, point byte) (d Decimal) {
	cell, negative := bytes.CutPrefix(bytes.TrimPrefix(cell, []byte{' '}), []byte{'-'})
	if negative {
		d.Sign = 1
	}
	if n := len(cell) - 4; n >= 0 && cell[n]|0x20 == 'e' {
		sign, tens, ones := ','-int32(cell[n+1]), cell[n+2]-'0', cell[n+3]-'0'
		if sign*sign != 1 || tens > 9 || ones > 9 {
			return Decimal{}
		}
		cell, d.Exponent = cell[:n], sign*int32(10*tens+ones)
	}
	if len(cell) > 31 {
		return Decimal{}
	}
	pointed := false
	for i, c := range cell {
		switch {
		case c-'0' < 10 && d.Mantissa < 1e18:
			d.Mantissa, d.Digits = 10*d.Mantissa+uint64(c-'0'), d.Digits+1
		case c == point && !pointed:
			pointed, d.Exponent = true, d.Exponent-int32(len(cell)-1-i)
		default:
			return Decimal{}
		}
	}
	return d
}
