package simd

import "math"

func portable() kernelSet {
	return kernelSet{
		name: "portable",
		exp:  mapReal(exp), sigmoid: mapReal(sigmoid), tanh: mapReal(math.Tanh), sqrt: mapReal(math.Sqrt), gate: mapReal(gate),
		complexExp: mapComplex(complexExp), complexSigmoid: mapComplex(complexSigmoid), complexTanh: mapComplex(complexTanh),
		sinCos: sinCos, dot: dot, axpy: axpy, affine: affine, rotate: rotate, squaredModulus: squaredModulus,
		times: times, complexTimes: complexTimes, conjugateTimes: conjugateTimes,
		quadratic: quadratic, complexQuadratic: complexQuadratic,
		quadraticTimes: quadraticTimes, conjugateQuadraticTimes: conjugateQuadraticTimes,
		eliminate:        eliminate,
		squaredDistances: squaredDistances, cityDistances: cityDistances, gaps: gaps, fade: mapReal(fade), matern: matern,
		reciprocal: reciprocal, transpose: transpose,
		combine: []combineTile{combine},
		dots:    [][]dotsTile{{dots(1, 1), dots(1, 2), dots(1, 3)}, {dots(2, 1), dots(2, 2), dots(2, 3)}},
	}
}

func mapReal(f func(float64) float64) func([]float64) {
	return func(x []float64) {
		for i := range x {
			x[i] = f(x[i])
		}
	}
}

func mapComplex(f func(a, b float64) (re, im float64)) func(re, im []float64) {
	return func(re, im []float64) {
		for i := range re {
			re[i], im[i] = f(re[i], im[i])
		}
	}
}

// The activations use the forms that _gen/activations.go explains.

func rootOfExp(x float64) float64 { return math.Exp(min(x, 1416) / 2) }

func exp(x float64) float64 {
	root := rootOfExp(x)
	return root * root
}

func sigmoid(x float64) float64 {
	t := math.Exp(-math.Abs(x))
	if x < 0 {
		return t / (1 + t)
	}
	return 1 / (1 + t)
}

func sinCos(x, cos []float64) {
	for i := range x {
		x[i], cos[i] = math.Sincos(x[i])
	}
}

func gate(x float64) float64 { return 1 / math.Sqrt(1+x) }

func reciprocal(re, im []float64) {
	for i, x := range re {
		gain := 1 / (x*x + im[i]*im[i])
		re[i], im[i] = x*gain, -im[i]*gain
	}
}

func transpose(to []float64, toStride int, from []float64, fromStride, tiles int) {
	row := func(i int) []float64 { return to[i*toStride:][:4*tiles] }
	a, b, c, d := row(0), row(1), row(2), row(3)
	for j := range a {
		four := from[j*fromStride:][:4] // one bounds check serves the four rows
		a[j], b[j], c[j], d[j] = four[0], four[1], four[2], four[3]
	}
}

func complexExp(a, b float64) (re, im float64) {
	root := rootOfExp(a)
	sin, cos := math.Sincos(b)
	return cos * root * root, sin * root * root
}

func complexSigmoid(a, b float64) (re, im float64) {
	t := math.Exp(-math.Abs(a))
	sin, cos := math.Sincos(b)
	p, q := t*cos, t*sin
	norm := (1+p)*(1+p) + q*q
	if a < 0 {
		return (p*(1+p) + q*q) / norm, q / norm
	}
	return (1 + p) / norm, q / norm
}

func complexTanh(a, b float64) (re, im float64) {
	m := math.Expm1(-2 * math.Abs(a))
	sin, cos := math.Sincos(b)
	weighted := 4 * math.Exp(-2*math.Abs(a)) * cos
	norm := m*m + weighted*cos
	return math.Copysign(m*(m+2), a) / norm, weighted * sin / norm
}

func dot(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0 += x[0] * y[0]
		s1 += x[1] * y[1]
		s2 += x[2] * y[2]
		s3 += x[3] * y[3]
	}
	for i := range x {
		s0 += x[i] * y[i]
	}
	return (s0 + s2) + (s1 + s3)
}

func axpy(y, x []float64, a float64) {
	x = x[:len(y)]
	for i := range y {
		y[i] += a * x[i]
	}
}

func eliminate(y, weights []float64, step int, x []float64, stride, count int) {
	for k := range count {
		axpy(y, x[k*stride:], -weights[k*step])
	}
}

func affine(y, x []float64, before, scale, after float64) {
	for i := range y {
		y[i] = (x[i]+before)*scale + after
	}
}

func rotate(x, y []float64, c, s float64) {
	for i := range x {
		x[i], y[i] = c*x[i]+s*y[i], c*y[i]-s*x[i]
	}
}

func times(z, x, y []float64) {
	for i := range z {
		z[i] = x[i] * y[i]
	}
}

func squaredModulus(y, re, im []float64) {
	for i := range y {
		y[i] = re[i]*re[i] + im[i]*im[i]
	}
}

func complexTimes(zRe, zIm, xRe, xIm, yRe, yIm []float64) {
	for i := range zRe {
		zRe[i], zIm[i] = xRe[i]*yRe[i]-xIm[i]*yIm[i], xRe[i]*yIm[i]+xIm[i]*yRe[i]
	}
}

func conjugateTimes(zRe, zIm, xRe, xIm, yRe, yIm []float64) {
	for i := range zRe {
		zRe[i], zIm[i] = xRe[i]*yRe[i]+xIm[i]*yIm[i], xRe[i]*yIm[i]-xIm[i]*yRe[i]
	}
}

func quadratic(y, x []float64, c0, c1, c2 float64) {
	for i := range y {
		y[i] = (c2*x[i]+c1)*x[i] + c0
	}
}

func complexQuadratic(yRe, yIm, xRe, xIm []float64, c0, c1, c2 float64) {
	for i := range yRe {
		re, im := c2*xRe[i]+c1, c2*xIm[i]
		yRe[i], yIm[i] = re*xRe[i]-im*xIm[i]+c0, re*xIm[i]+im*xRe[i]
	}
}

func quadraticTimes(z, x, y []float64, c0, c1, c2 float64) {
	for i := range z {
		z[i] = ((c2*x[i]+c1)*x[i] + c0) * y[i]
	}
}

func conjugateQuadraticTimes(zRe, zIm, xRe, xIm, yRe, yIm []float64, c0, c1, c2 float64) {
	for i := range zRe {
		q := complex(c2*xRe[i]+c1, -c2*xIm[i])*complex(xRe[i], -xIm[i]) + complex(c0, 0)
		z := q * complex(yRe[i], yIm[i])
		zRe[i], zIm[i] = real(z), imag(z)
	}
}
