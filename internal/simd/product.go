package simd

const (
	tileRows, tileCols = 4, 3
	// The products take b in panels of these sizes, which fit in half of a 512 KB cache.
	combineDepth, combineCols = 120, 264
	dotsDepth, dotsRows       = 512, 60
)

// Mul sets c to a·b.
func Mul(c, a, b Mat) { product(c, a, false, b, 0) }

// MulAdd adds a·b to c.
func MulAdd(c, a, b Mat) { product(c, a, false, b, 1) }

// MulSub subtracts a·b from c.
func MulSub(c, a, b Mat) { product(c, a, false, b, -1) }

// TMul sets c to aᵀ·b.
func TMul(c, a, b Mat) { product(c, a, true, b, 0) }

// TMulSub subtracts aᵀ·b from c.
func TMulSub(c, a, b Mat) { product(c, a, true, b, -1) }

func product(c, a Mat, transposed bool, b Mat, scale float64) {
	rows, depth, aStride, aStep := a.Rows, a.Cols, a.Stride, 1
	if transposed {
		rows, depth, aStride, aStep = depth, rows, aStep, aStride
	}
	if rows != c.Rows || depth != b.Rows || b.Cols != c.Cols {
		panic("simd: shapes of a product differ")
	}
	if depth == 0 && scale == 0 {
		c.Clear()
	}
	// Splitting the depth changes rounding, so it must not depend on the columns.
	for k := 0; k < depth; k += combineDepth {
		deep := min(combineDepth, depth-k)
		wide := combineCols * (combineDepth / deep)
		for j := 0; j < c.Cols; j += wide {
			panel := b.View(k, j, deep, min(wide, c.Cols-j))
			for i := 0; i < rows; i += tileRows {
				strip := c.View(i, j, min(tileRows, rows-i), panel.Cols)
				kernels.combine(strip, a.Data[i*aStride+k*aStep:], aStride, aStep, panel, scale)
			}
		}
		if scale == 0 {
			scale = 1
		}
	}
}

// MulAddT adds a·bᵀ to c: element i,j gains the dot product of a's row i and b's row j.
func MulAddT(c, a, b Mat) { addDots(c, a, b, false) }

// GramAdd adds a·aᵀ to the upper triangle of c. Part of the lower triangle
// changes too; Mirror makes the sum whole.
func GramAdd(c, a Mat) { addDots(c, a, a, true) }

func addDots(c, a, b Mat, upper bool) {
	if a.Rows != c.Rows || b.Rows != c.Cols || a.Cols != b.Cols {
		panic("simd: shapes of a product differ")
	}
	for k := 0; k < a.Cols; k += dotsDepth {
		deep := min(dotsDepth, a.Cols-k)
		for first := 0; first < b.Rows; first += dotsRows {
			end := min(first+dotsRows, b.Rows)
			for i, j := 0, first; i < a.Rows && (!upper || i < end); i += tileRows {
				if upper {
					j = max(first, i-i%tileCols)
				}
				rows := min(tileRows, a.Rows-i)
				kernels.dots(c.View(i, j, rows, end-j), a.View(i, k, rows, deep), b.View(j, k, end-j, deep))
			}
		}
	}
}
