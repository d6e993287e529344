package datafile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A matrix is a named array of one or two dimensions.
type matrix struct {
	name        string
	shape       [2]int64
	columnMajor bool
	planes      []plane // of all its values in their stored order
	labels      []string
}

// newShape drops a shape's dimensions of 1 until two remain, and checks that
// its values, of size bytes each, fit in the bytes that there are.
func newShape(dimensions []int64, size, bytes int64) (shape [2]int64, flat bool, err error) {
	if slices.Contains(dimensions, 0) {
		return shape, true, nil
	}
	room := bytes / size
	for _, n := range dimensions {
		if n < 0 || n > room {
			return shape, false, fmt.Errorf("its header claims a shape of %v, which %d bytes can't hold", dimensions, bytes)
		}
		room /= n
	}
	if len(dimensions) > 2 {
		dimensions = slices.DeleteFunc(slices.Clone(dimensions), func(n int64) bool { return n == 1 })
	}
	shape = [2]int64{1, 1}
	return shape, copy(shape[:], dimensions) == len(dimensions), nil
}

func (m *matrix) transpose() {
	m.shape[0], m.shape[1], m.columnMajor = m.shape[1], m.shape[0], !m.columnMajor
}

// columnName is X for a vector X, and X_1, X_2, ... for a matrix.
func columnName(array string, column, width int64) string {
	if width == 1 || array == "" {
		return array
	}
	return fmt.Sprintf("%s_%d", array, column+1)
}

func (m *matrix) vectors() []vector {
	rows, width := m.shape[0], m.shape[1]
	vectors := make([]vector, width)
	for j := range width {
		v := vector{name: columnName(m.name, j, width), variable: m.name, rows: rows, planes: slices.Clone(m.planes), labels: m.labels}
		for i := range v.planes {
			if p := &v.planes[i]; m.columnMajor {
				p.offset += j * rows * p.stride
			} else {
				p.at, p.stride = p.at+j*p.stride, width*p.stride
			}
		}
		vectors[j] = v
	}
	return vectors
}

// A workspace collects the arrays of a MAT or .npz file.
type workspace struct {
	matrices []matrix
	skipped  []string
}

func (w *workspace) skip(name, what string) {
	w.skipped = append(w.skipped, fmt.Sprintf("%s (%s)", name, what))
}

func (w *workspace) add(m matrix, flat bool) {
	switch {
	case !flat:
		w.skip(m.name, "more than two dimensions")
	case m.shape[0] == 0:
		w.skip(m.name, "empty")
	default:
		w.matrices = append(w.matrices, m)
	}
}

// setWorkspace turns each array so that its rows are the dimension that it shares with the others.
func (f *File) setWorkspace(w *workspace) error {
	isScalar := func(m matrix) bool { return m.shape == [2]int64{1, 1} }
	if slices.ContainsFunc(w.matrices, func(m matrix) bool { return !isScalar(m) }) {
		for _, m := range w.matrices {
			if isScalar(m) {
				w.skip(m.name, "a single value")
			}
		}
		w.matrices = slices.DeleteFunc(w.matrices, isScalar)
	}
	skipped := strings.Join(w.skipped[:min(len(w.skipped), 20)], ", ")
	if len(w.matrices) == 0 {
		return f.errorf("the file has no vector or matrix of numbers; it holds %s", cmp.Or(skipped, "nothing"))
	}
	if skipped != "" {
		f.notef("left out %s", skipped)
	}
	shared := map[int64]int{}
	for _, m := range w.matrices {
		for _, n := range slices.Compact([]int64{m.shape[0], m.shape[1]}) {
			shared[n]++
		}
	}
	shared[1] = 0
	var vectors, last []vector
	for _, m := range w.matrices {
		if rows, width := m.shape[0], m.shape[1]; shared[width] > shared[rows] || shared[width] == shared[rows] && width > rows {
			if m.transpose(); rows > 1 {
				f.notef("%s is %d by %d, and was read as %d rows", m.name, rows, width, width)
			}
		} else if rows == width && rows > 1 {
			f.notef("%s is square, and was read with an example in each row", m.name)
		}
		if columns := int64(len(vectors)) + m.shape[1]; columns > maxColumns {
			return f.tooWide(int(columns))
		}
		last = m.vectors()
		vectors = append(vectors, last...)
	}
	if err := f.setVectors(vectors); err != nil {
		return err
	}
	// With X and Y, all of Y is the target, or the rest of it would leak into the inputs.
	f.hints.Unnamed = len(w.matrices) == 1
	if !f.hints.Unnamed && len(last) > 1 {
		for _, field := range f.fields[len(vectors)-len(last):] {
			f.hints.Targets = append(f.hints.Targets, field.Name)
		}
	}
	return nil
}
