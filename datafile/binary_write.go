package datafile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// npyEncoder writes float64 or complex128 values, as a vector for one field and a matrix for several.
type npyEncoder struct {
	w         io.Writer
	seeker    io.Seeker // nil if w can't go back to the header, and the rows wait in buffer
	start     int64
	isComplex bool
	width     int
	rows      int
	buffer    []byte
}

func newNPYEncoder(w io.Writer, fields []dataset.Field) *npyEncoder {
	e := &npyEncoder{w: w, width: len(fields)}
	for _, f := range fields {
		e.isComplex = e.isComplex || f.Kind == dataset.Complex
	}
	if seeker, ok := w.(io.Seeker); ok {
		if start, err := seeker.Seek(0, io.SeekCurrent); err == nil {
			e.seeker, e.start, e.buffer = seeker, start, e.header()
		}
	}
	return e
}

// header has the same length for any number of rows, so that it can be written again at the end.
func (e *npyEncoder) header() []byte {
	const size = 128
	dtype, shape := "<f8", fmt.Sprintf("(%d,)", e.rows)
	if e.isComplex {
		dtype = "<c16"
	}
	if e.width > 1 {
		shape = fmt.Sprintf("(%d, %d)", e.rows, e.width)
	}
	b := fmt.Appendf(nil, "%s\x01\x00%c\x00{'descr': '%s', 'fortran_order': False, 'shape': %s, }", npyMagic, size-10, dtype, shape)
	return append(append(b, bytes.Repeat([]byte{' '}, size-1-len(b))...), '\n')
}

func (e *npyEncoder) write(columns []dataset.Column, rows int, _ *parallel.Pool) error {
	for row := range rows {
		for i := range columns {
			z, err := numberAt(&columns[i], row)
			if err != nil {
				return err
			}
			e.buffer = binary.LittleEndian.AppendUint64(e.buffer, math.Float64bits(real(z)))
			if e.isComplex {
				e.buffer = binary.LittleEndian.AppendUint64(e.buffer, math.Float64bits(imag(z)))
			}
		}
	}
	e.rows += rows
	if e.seeker == nil {
		return nil
	}
	_, err := e.w.Write(e.buffer)
	e.buffer = e.buffer[:0]
	return err
}

func (e *npyEncoder) finish() error {
	rest := e.buffer
	if e.seeker != nil {
		if _, err := e.seeker.Seek(e.start, io.SeekStart); err != nil {
			return err
		}
		rest = nil
	}
	_, err := e.w.Write(append(e.header(), rest...))
	return err
}

// numberAt returns a row's value, which may be a label that is a number.
func numberAt(c *dataset.Column, row int) (complex128, error) {
	switch {
	case c.Kind == dataset.Complex:
		return complex(c.Re[row], c.Im[row]), nil
	case c.Kind == dataset.Real:
		return complex(c.Re[row], 0), nil
	case c.Missing(row):
		return complex(math.NaN(), 0), nil
	}
	x, err := strconv.ParseFloat(c.Text[row], 64)
	if err != nil {
		return 0, fmt.Errorf("the label %q is not a number, so a .npy file can't hold it; write a .csv file", c.Text[row])
	}
	return complex(x, 0), nil
}

// cf32Encoder writes one complex field as little-endian float32 pairs.
type cf32Encoder struct {
	w      io.Writer
	buffer []byte
}

func newCF32Encoder(w io.Writer, fields []dataset.Field) (*cf32Encoder, error) {
	if len(fields) != 1 || fields[0].Kind != dataset.Complex {
		return nil, errors.New("a cf32 file holds one complex column and nothing else; write a .csv or .npy file")
	}
	return &cf32Encoder{w: w}, nil
}

func (e *cf32Encoder) write(columns []dataset.Column, rows int, _ *parallel.Pool) error {
	c, b := &columns[0], e.buffer[:0]
	for row := range rows {
		for _, x := range [2]float64{c.Re[row], c.Im[row]} {
			if math.Abs(x) > math.MaxFloat32 {
				return fmt.Errorf("%g is too large for a cf32 file; write a .csv or .npy file", x)
			}
			b = binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(x)))
		}
	}
	e.buffer = b
	_, err := e.w.Write(b)
	return err
}

func (e *cf32Encoder) finish() error { return nil }
