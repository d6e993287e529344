package simd

// A Mat is a view of a row-major matrix. Data sets are stored with one matrix
// row, a plane, for each real column of the data.
type Mat struct {
	Data               []float64
	Rows, Cols, Stride int
}

// NewMat returns a matrix of zeros. Long rows are padded to an odd number of
// cache lines, so that the elements of a column do not compete for one cache set.
func NewMat(rows, cols int) Mat {
	return Mat{}.Reuse(rows, cols)
}

// Reuse returns a matrix like NewMat's in m's storage, if that is large
// enough. Its elements are then whatever was there.
func (m Mat) Reuse(rows, cols int) Mat {
	const line = 8
	stride := cols
	if cols >= 8*line {
		stride = ((cols+line-1)/line | 1) * line
	}
	if cap(m.Data) < rows*stride {
		m.Data = make([]float64, rows*stride)
	}
	return Mat{m.Data[:rows*stride], rows, cols, stride}
}

// Dense views data as a matrix without padding.
func Dense(rows, cols int, data []float64) Mat { return Mat{data[:rows*cols], rows, cols, cols} }

// Row returns row i, not a copy.
func (m Mat) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols:m.Cols] }

// At returns an element.
func (m Mat) At(i, j int) float64 { return m.Data[i*m.Stride+j] }

// Set changes an element.
func (m Mat) Set(i, j int, x float64) { m.Data[i*m.Stride+j] = x }

// Add adds to an element.
func (m Mat) Add(i, j int, x float64) { m.Data[i*m.Stride+j] += x }

// View returns the rows x cols part of m that starts at i, j.
func (m Mat) View(i, j, rows, cols int) Mat {
	if i+rows > m.Rows || j+cols > m.Cols {
		panic("simd: view outside the matrix")
	}
	if rows == 0 || cols == 0 {
		return Mat{Rows: rows, Cols: cols}
	}
	return Mat{m.Data[i*m.Stride+j:][:(rows-1)*m.Stride+cols], rows, cols, m.Stride}
}

// RowRange returns count rows, from the given one on.
func (m Mat) RowRange(from, count int) Mat { return m.View(from, 0, count, m.Cols) }

// ColRange returns count columns, from the given one on.
func (m Mat) ColRange(from, count int) Mat { return m.View(0, from, m.Rows, count) }

// Clear sets every element to 0.
func (m Mat) Clear() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// Copy sets m to source.
func (m Mat) Copy(source Mat) {
	for i := range m.Rows {
		copy(m.Row(i), source.Row(i))
	}
}

// Clone returns a copy in storage of its own.
func (m Mat) Clone() Mat {
	clone := NewMat(m.Rows, m.Cols)
	clone.Copy(m)
	return clone
}

// AddScaled adds a·x to m.
func (m Mat) AddScaled(a float64, x Mat) {
	for i := range m.Rows {
		Axpy(m.Row(i), a, x.Row(i))
	}
}

// SumSquares returns the sum of the squares of the elements.
func (m Mat) SumSquares() float64 {
	sum := 0.0
	for i := range m.Rows {
		sum += Dot(m.Row(i), m.Row(i))
	}
	return sum
}

// Mirror copies the upper triangle of a square matrix into the lower.
func (m Mat) Mirror() {
	i := 0
	for ; i+4 <= m.Rows; i += 4 {
		transposeFour(m.View(i, 0, 4, i), m.Data[i:], m.Stride)
		m.View(i, i, 4, 4).mirrorFrom(1)
	}
	m.mirrorFrom(i)
}

// mirrorFrom is Mirror for the rows from the given one on.
func (m Mat) mirrorFrom(first int) {
	for i := first; i < m.Rows; i++ {
		row := m.Row(i)
		for j := range i {
			row[j] = m.At(j, i)
		}
	}
}

// Scale multiplies every element by a.
func (m Mat) Scale(a float64) {
	for i := range m.Rows {
		Scale(m.Row(i), a, m.Row(i))
	}
}

// Transposed returns mᵀ in storage of its own, without padding.
func (m Mat) Transposed() Mat {
	t := Dense(m.Cols, m.Rows, make([]float64, m.Rows*m.Cols))
	Transpose(t, m)
	return t
}

// Transpose sets to to fromᵀ.
func Transpose(to, from Mat) {
	if to.Stride == 1 && from.Rows == 1 { // as with a single target
		copy(to.Data[:to.Rows], from.Data)
		return
	}
	if to.Cols < 4 { // keep the inner loop long
		for i := range from.Rows {
			for j, x := range from.Row(i) {
				to.Data[j*to.Stride+i] = x
			}
		}
		return
	}
	i := 0
	for ; i+4 <= to.Rows; i += 4 {
		transposeFour(to.RowRange(i, 4), from.Data[i:], from.Stride)
	}
	for ; i < to.Rows; i++ {
		row := to.Row(i)
		for j := range row {
			row[j] = from.Data[j*from.Stride+i]
		}
	}
}

// transposeFour sets the four rows of to to the first four columns of from.
func transposeFour(to Mat, from []float64, stride int) {
	whole := to.Cols &^ 3
	if whole > 0 {
		kernels.transpose(to.Data[:3*to.Stride+whole], to.Stride, from[:(whole-1)*stride+4], stride, whole/4)
	}
	for j := whole; j < to.Cols; j++ {
		for i, x := range from[j*stride:][:4] {
			to.Data[i*to.Stride+j] = x
		}
	}
}
