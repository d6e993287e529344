package simd

// combine is for one row of c. It takes four rows of b at a time, so that c is loaded and stored a quarter as often.
func combine(c []float64, _ int, a []float64, _, aStep int, b []float64, bStride, depth, cols int, scale float64) {
	row := c[:cols]
	if scale == 0 {
		clear(row)
		scale = 1
	}
	weight := func(k int) float64 { return scale * a[k*aStep] }
	x := func(k int) []float64 { return b[k*bStride:] }
	k := 0
	for ; k+4 <= depth; k += 4 {
		addFour(row, x(k), x(k+1), x(k+2), x(k+3), weight(k), weight(k+1), weight(k+2), weight(k+3))
	}
	for ; k < depth; k++ {
		axpy(row, x(k), weight(k))
	}
}

//go:noinline
func addFour(y, x0, x1, x2, x3 []float64, a0, a1, a2, a3 float64) {
	x0, x1, x2, x3 = x0[:len(y)], x1[:len(y)], x2[:len(y)], x3[:len(y)]
	for i := range y {
		y[i] = y[i] + a0*x0[i] + a1*x1[i] + a2*x2[i] + a3*x3[i]
	}
}

// dots returns the kernel for a tile of up to two by three. A smaller one repeats
// its last row, so that an element's rounding does not depend on its place.
func dots(rows, cols int) dotsTile {
	return func(c []float64, cStride int, a []float64, aStride int, b []float64, bStride, depth int) {
		x := func(i int) []float64 { return a[min(i, rows-1)*aStride:][:depth] }
		y := func(j int) []float64 { return b[min(j, cols-1)*bStride:][:depth] }
		tile := sixDots(x(0), x(1), y(0), y(1), y(2))
		for i := range rows {
			for j := range cols {
				c[i*cStride+j] += tile[i][j]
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
