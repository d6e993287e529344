package datafile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/klauspost/compress/zlib"
)

// Types of data element and classes of array, from MathWorks' "MAT-File Format".
const (
	matMatrix     = 14
	matCompressed = 15
	matUTF8       = 16

	matCellClass   = 1
	matStructClass = 2
	matCharClass   = 4
	matSparseClass = 5
	matDoubleClass = 6
	matUint64Class = 15
	matOpaqueClass = 17

	matComplexFlag = 0x800
)

// maxMATText limits an array of characters, which unlike numbers is held in memory.
const maxMATText = 32 << 20

var errMATElement = errors.New("an element is missing, or claims more bytes than there are")

// A matCursor reads a run of data elements. After a fault it gives empty ones.
type matCursor struct {
	order  binary.ByteOrder
	data   *io.SectionReader
	offset int64
	err    error
}

func (c *matCursor) more() bool { return c.err == nil && c.offset < c.data.Size() }

// next returns the type and the contents of the next element.
func (c *matCursor) next() (kind uint32, contents *io.SectionReader) {
	var tag [8]byte
	if n, _ := c.data.ReadAt(tag[:], c.offset); n < len(tag) {
		c.err = errMATElement
	}
	kind = c.order.Uint32(tag[:])
	start, size := c.offset+8, int64(c.order.Uint32(tag[4:]))
	end := start + (size+7)&^7
	if kind>>16 != 0 { // up to four bytes are packed into the tag
		kind, start, size, end = kind&0xffff, c.offset+4, min(int64(kind>>16), 4), c.offset+8
	} else if kind == matCompressed {
		end = start + size
	}
	if c.err != nil || size > c.data.Size()-start {
		c.err = errMATElement
		return 0, inMemory(nil)
	}
	c.offset = end
	return kind, io.NewSectionReader(c.data, start, size)
}

// numbers returns the next element as a plane. MATLAB stores whole doubles in any integer type that holds them.
func (c *matCursor) numbers() (p plane, bytes int64) {
	kind, contents := c.next()
	const classes, sizes = " iuiuiuf f  iu", " 1122444 8  88"
	if int(kind) >= len(classes) || classes[kind] == ' ' {
		c.err, kind = errMATElement, 1
	}
	e := element{class: classes[kind], size: int64(sizes[kind] - '0'), order: c.order}
	return plane{element: e, strip: strip{contents, 0, e.size}}, contents.Size()
}

// integers returns the first few numbers of the next element.
func (c *matCursor) integers() (values []int64) {
	p, bytes := c.numbers()
	for b := readHead(io.NewSectionReader(p.data, 0, bytes), 32*p.size); int64(len(b)) >= p.size; b = b[p.size:] {
		values = append(values, int64(p.number(b)))
	}
	if values == nil {
		c.err, values = errMATElement, []int64{0}
	}
	return values
}

// characters returns the next element as text.
func (c *matCursor) characters() []rune {
	kind, contents := c.next()
	if contents.Size() > maxMATText {
		c.err = fmt.Errorf("an array of characters is larger than the limit of %d MiB", maxMATText>>20)
		return nil
	}
	b := readHead(contents, contents.Size())
	if kind <= 2 || kind == matUTF8 {
		return []rune(string(b))
	}
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = c.order.Uint16(b[2*i:])
	}
	return utf16.Decode(units)
}

// A matArray is an array whose header has been read.
type matArray struct {
	matCursor
	name         string
	class, flags int64
	dimensions   []int64
}

func (c *matCursor) array(contents *io.SectionReader) *matArray {
	a := &matArray{order: c.order, data: contents, class: matDoubleClass, dimensions: []int64{0, 0}}
	if contents.Size() == 0 {
		return a
	}
	a.flags = a.integers()[0]
	a.class = a.flags & 0xff
	if a.class != matOpaqueClass {
		a.dimensions = a.integers()
	}
	_, name := a.next()
	a.name = string(readHead(name, 256))
	return a
}

func (f *File) readMAT(data *io.SectionReader) error {
	file := &matCursor{order: binary.LittleEndian, data: data, offset: 128}
	if string(readHead(data, 128)[126:]) == "MI" {
		file.order = binary.BigEndian
	}
	var w workspace
	variables := 0
	for file.more() {
		kind, contents := file.next()
		if kind == matCompressed {
			r, err := zlib.NewReader(buffered(contents))
			if err != nil {
				return f.damaged(err)
			}
			if contents, err = f.inflate(&ratioGuard{r, contents, freeInflation}); err != nil {
				return err
			}
			inner := &matCursor{order: file.order, data: contents}
			kind, contents = inner.next()
		}
		if kind != matMatrix {
			return f.damaged(errMATElement)
		}
		// An array without a name is the hidden store of tables and other objects.
		if a := file.array(contents); a.name != "" || a.err != nil {
			variables++
			if err := w.addMAT(a, 0); err != nil {
				return f.damaged(err)
			}
		}
	}
	if variables == 1 { // the fields of a lone struct need not carry its name
		for i, m := range w.matrices {
			if _, field, ok := strings.Cut(m.name, "."); ok {
				w.matrices[i].name = field
			}
		}
	}
	return f.setWorkspace(&w)
}

func (w *workspace) addMAT(a *matArray, depth int) (err error) {
	switch {
	case a.err != nil:
	case len(w.matrices)+len(w.skipped) > maxColumns:
		return fmt.Errorf("it has more than %d arrays", maxColumns)
	case a.class >= matDoubleClass && a.class <= matUint64Class:
		err = w.addNumeric(a)
	case a.class == matStructClass && depth < 8:
		err = w.addStruct(a, depth)
	case a.class == matCellClass, a.class == matCharClass:
		err = w.addLabels(a)
	case a.class == matSparseClass:
		w.skip(a.name, "sparse: save it with full()")
	default:
		w.skip(a.name, "an object: save a table with table2array() or writetable(), and labels with cellstr()")
	}
	return errors.Join(a.err, err)
}

func (w *workspace) addNumeric(a *matArray) (err error) {
	m, flat := matrix{name: a.name, columnMajor: true}, true
	for a.data.Size() > 0 && (len(m.planes) == 0 || len(m.planes) == 1 && a.flags&matComplexFlag != 0) {
		p, bytes := a.numbers()
		if m.shape, flat, err = newShape(a.dimensions, p.size, bytes); err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
		m.planes = append(m.planes, p)
	}
	w.add(m, flat)
	return nil
}

// addStruct adds the fields of a single struct s as s.x, s.y and so on.
func (w *workspace) addStruct(a *matArray, depth int) error {
	if shape, _, err := newShape(a.dimensions, 1, 1); err != nil || shape[0] != 1 {
		w.skip(a.name, "an array of structs")
		return nil //nolint:nilerr // The error says only that there is more than one.
	}
	length := a.integers()[0]
	_, names := a.next()
	for at := int64(0); length > 0 && at+length <= names.Size() && a.err == nil; at += length {
		name, _, _ := strings.Cut(string(readHead(io.NewSectionReader(names, at, length), 256)), "\x00")
		_, contents := a.next()
		field := a.array(contents)
		field.name = a.name + "." + name
		if err := w.addMAT(field, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// addLabels adds a cell vector of strings, or the rows of a matrix of characters.
func (w *workspace) addLabels(a *matArray) error {
	shape, flat, err := newShape(a.dimensions, 1, a.data.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", a.name, err)
	}
	m := matrix{name: a.name}
	if a.class == matCharClass && shape[0] > 1 && flat {
		if characters := a.characters(); int64(len(characters)) == shape[0]*shape[1] {
			label := make([]rune, shape[1])
			for row := range shape[0] {
				for j := range shape[1] {
					label[j] = characters[j*shape[0]+row]
				}
				m.labels = append(m.labels, tidy(string(label)))
			}
		}
	}
	for a.class == matCellClass && min(shape[0], shape[1]) == 1 && a.more() {
		_, contents := a.next()
		cell := a.array(contents)
		if cell.class != matCharClass || cell.dimensions[0] > 1 {
			m.labels = nil
			break
		}
		m.labels = append(m.labels, tidy(string(cell.characters())))
		a.err = errors.Join(a.err, cell.err)
	}
	if m.labels == nil {
		w.skip(a.name, "text or cells, but no list of labels")
		return nil
	}
	m.shape = [2]int64{int64(len(m.labels)), 1}
	w.add(m, flat)
	return nil
}
