// Package cells finds the cells of delimited text, and reads the plain decimal numbers among them.
// With AVX2 it does both without a branch on a cell's length or sign, which are random in most data.
package cells

//go:generate go run -C ../_gen ./cells -out ../cells/avx2_amd64.s -stubs ../cells/avx2_amd64.go -pkg cells

// Margin is how many bytes a buffer needs on each side of its text. They may hold anything.
const Margin = 64

// A Decimal is the number ±Mantissa·10^Exponent.
type Decimal struct {
	Mantissa uint64
	Exponent int32
	// Digits counts those of the mantissa as it was written, and is 0 if the cell is no plain decimal.
	Digits uint8
	// Sign is 1 for a minus.
	Sign uint8
}

// An Index holds the places of a text's cells. Its zero value is ready to use.
type Index struct {
	buffer []byte
	ends   []int32 // after a -1
}

// Find ends a cell at each delimiter or line feed that follows an even number
// of quotes, and returns how many there are. The text is buffer less its margins.
func (x *Index) Find(buffer []byte, delimiter byte) (cells int) {
	size := len(buffer) - 2*Margin
	if cap(x.ends) < size+2*Margin {
		x.ends = make([]int32, 0, size+size/8+2*Margin) // most of which is never touched
	}
	room := x.ends[:size+2*Margin]
	room[0] = -1
	cells = findEnds(room[1:], buffer[Margin:], size, delimiter)
	for int(room[cells]) >= size {
		cells--
	}
	x.buffer, x.ends = buffer, room[:1+cells]
	return cells
}

// Cell returns where in the text a cell starts, and where its delimiter or line feed is.
func (x *Index) Cell(i int) (start, end int) { return int(x.ends[i]) + 1, int(x.ends[i+1]) }

// Decimals reads the cells first, first+stride, ..., without their last byte if trim is set.
//
// A plain decimal may start with a space and then a minus. It has up to 31 digits and
// points, of which one may be a point and 19 significant. It may end as e-05 or E+10 do.
func (x *Index) Decimals(out []Decimal, first, stride int, trim bool, point byte) {
	if len(out) == 0 {
		return
	}
	cut := 0
	if trim {
		cut = 1
	}
	readDecimals(out, x.buffer[Margin:], x.ends[first:first+(len(out)-1)*stride+2:len(x.ends)], stride, cut, point)
}
