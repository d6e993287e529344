package datafile

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/parallel"
)

// An element is a type of value in a binary file. Its classes are NumPy's:
// f for floats, i and u for integers, S for bytes and U for UTF-32 text.
type element struct {
	class byte
	size  int64
	order binary.ByteOrder
}

func (e element) isText() bool { return e.class == 'S' || e.class == 'U' }

// decode reads the values that lie stride bytes apart in b. The usual types have loops of their own.
func (e element) decode(to []float64, b []byte, stride int) {
	order := binary.LittleEndian
	switch e {
	case element{'f', 8, order}:
		for i := range to {
			to[i] = math.Float64frombits(order.Uint64(b[i*stride : i*stride+8]))
		}
	case element{'f', 4, order}:
		for i := range to {
			to[i] = float64(math.Float32frombits(order.Uint32(b[i*stride : i*stride+4])))
		}
	case element{'i', 2, order}:
		for i := range to {
			to[i] = float64(int16(order.Uint16(b[i*stride : i*stride+2])))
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

// A plane is one value for each row, at evenly spaced places in a file.
type plane struct {
	element
	strip
	at int64 // where the value is in each of the strip's records
}

// A strip is a run of equal records, one for each row. Planes that share one are read together.
type strip struct {
	data           io.ReaderAt
	offset, stride int64
}

// A vector is a column of a binary file.
type vector struct {
	name     string
	variable string // the array that it is part of
	rows     int64
	planes   []plane  // the real part, and the imaginary one if it has one
	labels   []string // in place of planes, for text that is not evenly spaced
}

func (v *vector) field() dataset.Field {
	kind := dataset.Real
	if len(v.planes) == 2 {
		kind = dataset.Complex
	} else if len(v.planes) == 0 || v.planes[0].isText() {
		kind = dataset.Text
	}
	return dataset.Field{Name: v.name, Kind: kind}
}

// An arrayTable streams the columns of NumPy, MAT and raw IQ files.
type arrayTable struct {
	name    string
	vectors []vector
	threads int
}

func (f *File) setVectors(vectors []vector) error {
	fields := make([]dataset.Field, len(vectors))
	for i := range vectors {
		fields[i] = vectors[i].field()
	}
	return f.setColumns(fields, &arrayTable{f.name, vectors, f.options.Threads})
}

// A transfer decodes a plane into a column.
type transfer struct {
	plane
	numbers *[]float64
	texts   *[]string
}

func (t *arrayTable) scan(ctx context.Context, want []dataset.Field, at []int, yield func(*dataset.Block) bool) error {
	first := &t.vectors[0]
	if len(at) > 0 {
		first = &t.vectors[at[0]]
	}
	columns := emptyColumns(want)
	var strips []strip
	transfers := map[strip][]transfer{}
	for i := range columns {
		c, v := &columns[i], &t.vectors[at[i]]
		if v.rows != first.rows {
			return fmt.Errorf("%s: %s has %d rows, but %s has %d; choose arrays of one length with --inputs and --target",
				t.name, first.variable, first.rows, v.variable, v.rows)
		}
		c.Kind = v.field().Kind
		for part, p := range v.planes {
			if transfers[p.strip] == nil {
				strips = append(strips, p.strip)
			}
			transfers[p.strip] = append(transfers[p.strip], transfer{p, [2]*[]float64{&c.Re, &c.Im}[part], &c.Text})
		}
	}
	pool, buffers := parallel.NewPool(t.threads), parallel.Stock[[]byte]{New: func() []byte { return nil }}
	var pieces []piece
	return scanInSteps(ctx, t.name, first.rows, columns, yield, func(from int64, count int) error {
		for i := range columns {
			if v := &t.vectors[at[i]]; len(v.planes) == 0 {
				copy(columns[i].Text, v.labels[from:])
			}
		}
		pieces = pieces[:0]
		for _, s := range strips {
			for at, rows := 0, int(max(1, pieceBytes/s.stride)); at < count; at += rows {
				pieces = append(pieces, piece{s, at, min(rows, count-at)})
			}
		}
		if err := cmp.Or(parallel.Map(pool, len(pieces), func(i int) (err error) {
			buffer, err := pieces[i].read(from, transfers[pieces[i].strip], buffers.Take())
			buffers.Return(buffer)
			return err
		})...); err != nil {
			return fmt.Errorf("can't read %s: %w", t.name, err)
		}
		return nil
	})
}

// pieceBytes are read at once, and stay in the cache while each plane is picked out.
const pieceBytes = 64 << 10

// A piece is the records of a strip for some of a step's rows.
type piece struct {
	strip
	first, rows int
}

// read decodes the piece of the step that starts at the given row. It returns the buffer, which may have grown.
func (p piece) read(step int64, transfers []transfer, buffer []byte) ([]byte, error) {
	stride := int(p.stride)
	b := slices.Grow(buffer[:0], p.rows*stride)[:p.rows*stride]
	if n, err := p.data.ReadAt(b, p.offset+(step+int64(p.first))*p.stride); n < len(b) {
		return b, err
	}
	for _, t := range transfers {
		if !t.isText() {
			t.decode((*t.numbers)[p.first:][:p.rows], b[t.at:], stride)
			continue
		}
		for row := range p.rows {
			(*t.texts)[p.first+row] = t.text(b[row*stride+int(t.at):])
		}
	}
	return b, nil
}
