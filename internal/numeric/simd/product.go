package simd

const (
	// The products take b in panels of these sizes, which fit in about half of a 512 KB cache.
	// The depths decide the rounding, so they are the same for every CPU.
	combineDepth, combineCols = 120, 264
	dotsDepth, dotsCols       = 512, 72
)

// Mul sets c to a·b.
func Mul(c, a, b Mat) { product(&c, &a, false, &b, 0) }

// MulAdd adds a·b to c.
func MulAdd(c, a, b Mat) { product(&c, &a, false, &b, 1) }

// MulSub subtracts a·b from c.
func MulSub(c, a, b Mat) { product(&c, &a, false, &b, -1) }

// TMul sets c to aᵀ·b.
func TMul(c, a, b Mat) { product(&c, &a, true, &b, 0) }

// TMulSub subtracts aᵀ·b from c.
func TMulSub(c, a, b Mat) { product(&c, &a, true, &b, -1) }

func product(c, a *Mat, transposed bool, b *Mat, scale float64) {
	rows, depth, aStride, aStep := a.Rows, a.Cols, a.Stride, 1
	if transposed {
		rows, depth, aStride, aStep = depth, rows, aStep, aStride
	}
	if rows != c.Rows || depth != b.Rows || b.Cols != c.Cols {
		panic("simd: shapes of a product differ")
	}
	checkExtents(c, a, b)
	if depth == 0 && scale == 0 {
		c.Clear()
	}
	// Splitting the depth changes rounding, so it must not depend on the columns.
	for k := 0; k < depth; k += combineDepth {
		deep := min(combineDepth, depth-k)
		wide := combineCols * (combineDepth / deep)
		for j := 0; j < c.Cols; j += wide {
			panel, cols := b.Data[k*b.Stride+j:], min(wide, c.Cols-j)
			for i, high := 0, 0; i < rows; i += high {
				high = nextTile(rows-i, len(kernels.combine))
				strip, weights := c.Data[i*c.Stride+j:], a.Data[i*aStride+k*aStep:]
				kernels.combine[high-1](strip, c.Stride, weights, aStride, aStep, panel, b.Stride, deep, cols, scale)
			}
		}
		if scale == 0 {
			scale = 1
		}
	}
}

// MulAddT adds a·bᵀ to c: element i,j gains the dot product of a's row i and b's row j.
func MulAddT(c, a, b Mat) { addDots(&c, &a, &b, false) }

// GramAdd adds a·aᵀ to the upper triangle of c. Part of the lower triangle
// changes too, and which part depends on the CPU; Mirror makes the sum whole.
func GramAdd(c, a Mat) { addDots(&c, &a, &a, true) }

func addDots(c, a, b *Mat, upper bool) {
	if a.Rows != c.Rows || b.Rows != c.Cols || a.Cols != b.Cols {
		panic("simd: shapes of a product differ")
	}
	checkExtents(c, a, b)
	for k := 0; k < a.Cols; k += dotsDepth {
		deep := min(dotsDepth, a.Cols-k)
		for first := 0; first < b.Rows; first += dotsCols {
			end := min(first+dotsCols, b.Rows)
			for i, high := 0, 0; i < a.Rows && (!upper || i < end); i += high {
				high = nextTile(a.Rows-i, len(kernels.dots))
				high = min(high+high%2, a.Rows-i) // AVX-512 takes rows in pairs
				tiles, strip := kernels.dots[high-1], a.Data[i*a.Stride+k:]
				j := first
				if upper {
					j = max(first, i)
				}
				for j < end {
					cols := nextTile(end-j, len(tiles))
					tiles[cols-1](c.Data[i*c.Stride+j:], c.Stride, strip, a.Stride, b.Data[j*b.Stride+k:], b.Stride, deep)
					j += cols
				}
			}
		}
	}
}

// checkExtents stands in for the bounds checks that the kernels lack.
func checkExtents(c, a, b *Mat) {
	fits := func(m *Mat) bool { return m.Rows == 0 || m.Cols == 0 || (m.Rows-1)*m.Stride+m.Cols <= len(m.Data) }
	if !fits(c) || !fits(a) || !fits(b) {
		panic("simd: a matrix is larger than its data")
	}
}

// nextTile returns how many of the remaining rows or columns to take at once. The
// last two tiles share alike, since a thin one has too few sums to keep the FMA units busy.
func nextTile(remaining, most int) int {
	if most < remaining && remaining < 2*most {
		return (remaining + 1) / 2
	}
	return min(remaining, most)
}
