package simd

// combine takes four rows of b at a time, so that c is loaded and stored a quarter as often.
func combine(c Mat, a []float64, aStride, aStep int, b Mat, scale float64) {
	for i := range c.Rows {
		row, factor := c.Row(i), scale
		if scale == 0 {
			clear(row)
			factor = 1
		}
		weight := func(k int) float64 { return factor * a[i*aStride+k*aStep] }
		k := 0
		for ; k+4 <= b.Rows; k += 4 {
			addFour(row, b.Row(k), b.Row(k+1), b.Row(k+2), b.Row(k+3), weight(k), weight(k+1), weight(k+2), weight(k+3))
		}
		for ; k < b.Rows; k++ {
			axpy(row, b.Row(k), weight(k))
		}
	}
}

//go:noinline
func addFour(y, x0, x1, x2, x3 []float64, a0, a1, a2, a3 float64) {
	x0, x1, x2, x3 = x0[:len(y)], x1[:len(y)], x2[:len(y)], x3[:len(y)]
	for i := range y {
		y[i] = y[i] + a0*x0[i] + a1*x1[i] + a2*x2[i] + a3*x3[i]
	}
}

// dots works in tiles of two by three. A tile at an edge repeats its last row, so
// that an element's rounding does not depend on its place.
func dots(c, a, b Mat) {
	for i := 0; i < c.Rows; i += 2 {
		for j := 0; j < c.Cols; j += 3 {
			x := func(di int) []float64 { return a.Row(min(i+di, c.Rows-1)) }
			y := func(dj int) []float64 { return b.Row(min(j+dj, c.Cols-1)) }
			tile := sixDots(x(0), x(1), y(0), y(1), y(2))
			for di := range min(2, c.Rows-i) {
				for dj := range min(3, c.Cols-j) {
					c.Add(i+di, j+dj, tile[di][dj])
				}
			}
		}
	}
}

func sixDots(x0, x1, y0, y1, y2 []float64) [2][3]float64 {
	x1, y0, y1, y2 = x1[:len(x0)], y0[:len(x0)], y1[:len(x0)], y2[:len(x0)]
	var s00, s01, s02, s10, s11, s12 float64
	for k := range x0 {
		s00 += x0[k] * y0[k]
		s01 += x0[k] * y1[k]
		s02 += x0[k] * y2[k]
		s10 += x1[k] * y0[k]
		s11 += x1[k] * y1[k]
		s12 += x1[k] * y2[k]
	}
	return [2][3]float64{{s00, s01, s02}, {s10, s11, s12}}
}
