package datafile

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"

	"golang.org/x/text/encoding/charmap"
)

// The header of a .npy file is a Python dictionary, as numpy.lib.format describes.
var npyPatterns = sync.OnceValue(func() (p struct{ descr, member, order, shape *regexp.Regexp }) {
	p.descr = regexp.MustCompile(`'descr':\s*(?:'([^']*)'|\[(.*)\])`)
	p.member = regexp.MustCompile(`^\s*\((?:'([^']*)'|"([^"]*)"),\s*'([^']*)'(?:,\s*\(([\d, ]*)\))?\),?`)
	p.order = regexp.MustCompile(`'fortran_order':\s*(True|False)`)
	p.shape = regexp.MustCompile(`'shape':\s*\(([\dL, ]*)\)`)
	return p
})

// An unsupported error is an array of a type that is not read, in a file that is sound.
type unsupported string

func (u unsupported) Error() string { return string(u) }

func (f *File) readNPY(data *io.SectionReader) error {
	matrices, flat, err := parseNPY(data, "")
	if what, ok := errors.AsType[unsupported](err); ok {
		return f.errorf("the array holds %s; save numbers, as with array.astype(float)", what)
	} else if err != nil {
		return f.damaged(err)
	} else if !flat {
		return f.errorf("the array has more than two dimensions; reshape it to one row for each example")
	}
	var vectors []vector
	for _, m := range matrices {
		if m.shape[0] == 0 {
			return f.errorf("the file has no rows of data")
		}
		if columns := int64(len(vectors)) + m.shape[1]; columns > maxColumns {
			return f.tooWide(int(columns))
		}
		vectors = append(vectors, m.vectors()...)
	}
	return f.setVectors(vectors)
}

// parseNPY returns the array in a .npy file, or one for each member of a structured array.
func parseNPY(data *io.SectionReader, name string) (matrices []matrix, flat bool, err error) {
	header, offset, err := npyHeader(data)
	if err != nil {
		return nil, false, err
	}
	patterns := npyPatterns()
	descr, order, shape := patterns.descr.FindStringSubmatch(header), patterns.order.FindStringSubmatch(header), patterns.shape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return nil, false, errors.New("its header does not describe an array")
	}
	members, err := npyMembers(name, descr[1], descr[2])
	if err != nil {
		return nil, false, err
	}
	var size int64
	for _, member := range members {
		planes, width, err := npyPlanes(member[1], size)
		if err != nil {
			return nil, false, err
		}
		size += width
		if planes != nil {
			matrices = append(matrices, matrix{name: member[0], columnMajor: order[1] == "True", planes: planes})
		}
	}
	if matrices == nil {
		return nil, false, unsupported("raw bytes")
	}
	common, flat, err := newShape(npyDimensions(shape[1]), size, data.Size()-offset)
	for i := range matrices {
		matrices[i].shape = common
		for j := range matrices[i].planes {
			matrices[i].planes[j].strip = strip{data, offset, size}
		}
	}
	return matrices, flat, err
}

func npyDimensions(tuple string) (dimensions []int64) {
	for _, digits := range strings.FieldsFunc(tuple, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.ParseInt(digits, 10, 64) // too large a number becomes the largest
		dimensions = append(dimensions, n)
	}
	return dimensions
}

// npyMembers returns the name and type of each value in a record, or else the array's. A sub-array X gives X_1, X_2, ...
func npyMembers(name, dtype, record string) (members [][2]string, err error) {
	if record == "" {
		return [][2]string{{name, dtype}}, nil
	}
	for record != "" {
		member := npyPatterns().member.FindStringSubmatch(record)
		if member == nil {
			return nil, unsupported("nested records")
		}
		name, count := member[1]+member[2], int64(1)
		for _, n := range npyDimensions(member[4]) {
			count = min(count*min(n, 2*maxColumns), 2*maxColumns)
		}
		if int64(len(members))+count > maxColumns {
			return nil, unsupported(fmt.Sprintf("records of more than %d values", maxColumns))
		}
		for i := range count {
			members = append(members, [2]string{columnName(name, i, count), member[3]})
		}
		record = record[len(member[0]):]
	}
	return members, nil
}

// npyHeader returns the header's text, and where the values start.
func npyHeader(data *io.SectionReader) (header string, offset int64, err error) {
	head := readHead(data, 12)
	if len(head) < 12 || !strings.HasPrefix(string(head), npyMagic) || head[6] < 1 || head[6] > 3 {
		return "", 0, errors.New("it does not start as a .npy file of version 1 to 3 does")
	}
	start, length := int64(10), int64(binary.LittleEndian.Uint16(head[8:]))
	if head[6] > 1 {
		start, length = 12, int64(binary.LittleEndian.Uint32(head[8:]))
	}
	if length > min(data.Size()-start, 1<<20) {
		return "", 0, fmt.Errorf("its header claims to be %d bytes long", length)
	}
	text := readHead(io.NewSectionReader(data, start, length), length)
	if head[6] < 3 { // only version 3 is UTF-8
		text, err = charmap.ISO8859_1.NewDecoder().Bytes(text)
	}
	return string(text), start + length, err
}

// npyPlanes returns the planes of a type such as <c16 at a place in a record, and its size. Padding has none.
func npyPlanes(dtype string, at int64) (planes []plane, size int64, err error) {
	if len(dtype) < 2 || dtype[1] == 'O' {
		return nil, 0, unsupported("Python objects")
	}
	e := element{class: dtype[1], order: binary.LittleEndian}
	if dtype[0] == '>' {
		e.order = binary.BigEndian
	}
	e.size, _ = strconv.ParseInt(dtype[2:], 10, 32)
	switch kind := dtype[1:]; {
	case slices.Contains([]string{"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}, kind), dtype == "<f16":
	case kind == "b1":
		e.class = 'u'
	case kind == "c8", kind == "c16", dtype == "<c32":
		e.class, e.size = 'f', e.size/2
		return []plane{{element: e, at: at}, {element: e, at: at + e.size}}, 2 * e.size, nil
	case e.class == 'M', e.class == 'm':
		return nil, 0, unsupported("dates or times")
	case e.size < 1 || e.size > maxLineBytes || !e.isText() && e.class != 'V':
		return nil, 0, unsupported(fmt.Sprintf("values of type %.20q", dtype))
	case e.class == 'V':
		return nil, e.size, nil
	case e.class == 'U':
		e.size *= 4
	}
	return []plane{{element: e, at: at}}, e.size, nil
}

func (f *File) readNPZ(file *io.SectionReader, archive *zip.Reader) error {
	// This decompressor is faster than the standard one.
	archive.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser { return flate.NewReader(buffered(r)) })
	var w workspace
	for _, member := range archive.File {
		name, ok := strings.CutSuffix(member.Name, ".npy")
		if !ok {
			continue
		}
		data, err := f.openMember(file, member)
		if err != nil {
			return err
		}
		matrices, flat, err := parseNPY(data, name)
		if what, ok := errors.AsType[unsupported](err); ok {
			w.skip(name, string(what))
		} else if err != nil {
			return f.damaged(fmt.Errorf("%s: %w", name, err))
		}
		for _, m := range matrices {
			w.add(m, flat)
		}
	}
	return f.setWorkspace(&w)
}
