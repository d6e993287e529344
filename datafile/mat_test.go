package datafile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"slices"
	"testing"
	"unicode/utf16"
)

// A matBuilder lays out data elements as MathWorks' "MAT-File Format" describes them.
type matBuilder struct {
	t     *testing.T
	order binary.ByteOrder
}

func (b matBuilder) bytes(values any) []byte {
	data, err := binary.Append(nil, b.order, values)
	must(b.t, err)
	return data
}

func (b matBuilder) element(kind uint32, values any) []byte {
	data := b.bytes(values)
	size := uint32(len(data))
	if size <= 4 {
		return slices.Concat(b.bytes(size<<16|kind), data, make([]byte, 4-size))
	}
	return slices.Concat(b.bytes([]uint32{kind, size}), data, make([]byte, -size%8))
}

// array returns one of two rows.
func (b matBuilder) array(name string, flags uint32, columns int32, parts ...[]byte) []byte {
	header := slices.Concat(b.element(6, []uint32{flags, 0}), b.element(5, []int32{2, columns}), b.element(1, []byte(name)))
	return b.element(14, append(header, slices.Concat(parts...)...))
}

func (b matBuilder) compressed(element []byte) []byte {
	var data bytes.Buffer
	w := zlib.NewWriter(&data)
	_, err := w.Write(element)
	must(b.t, errors.Join(err, w.Close()))
	return append(b.bytes([]uint32{15, uint32(data.Len())}), data.Bytes()...)
}

func TestMATInEitherByteOrder(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.BigEndian, binary.LittleEndian} {
		b := matBuilder{t, order}
		data := slices.Concat(
			bytes.Repeat([]byte{' '}, 124), b.bytes([]uint16{0x0100, 'M'<<8 | 'I'}),
			b.array("X", 6, 1, b.element(9, []float64{1.5, -1e-12})),
			b.array("whole", 6, 1, b.element(3, []int16{-2, 300})),
			b.compressed(b.array("z", 7|0x800, 1, b.element(7, []float32{0.5, 3}), b.element(5, []int32{-70000, 4}))),
			b.array("kind", 4, 3, b.element(4, utf16.Encode([]rune("oéalkm")))),
		)
		table, err := loadBytes("a.mat", data)
		must(t, err)
		if got, want := show(table.Columns()), `X=1.5 -1e-12; whole=-2 300; z=(0.5-70000i) (3+4i); kind="oak" "élm"`; got != want {
			t.Errorf("%v:\n got %s\nwant %s", order, got, want)
		}
	}
}
