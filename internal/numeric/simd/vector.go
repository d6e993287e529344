package simd

// The activations work in place. They are right to a few ulp times the
// condition number, except that the sigmoids and the imaginary part of tanh
// may be 0 below 1e-307. A NaN, or an infinite imaginary part, gives NaN.

// Exp replaces x with eˣ.
func Exp(x []float64) { kernels.exp(x) }

// Sigmoid replaces x with 1/(1+e⁻ˣ).
func Sigmoid(x []float64) { kernels.sigmoid(x) }

// Tanh replaces x with tanh x.
func Tanh(x []float64) { kernels.tanh(x) }

// SinCos replaces x with its sine, and sets cos to its cosine. Both are right to a few ulp of 1, times the larger of 1 and |x|.
func SinCos(x, cos []float64) { kernels.sinCos(x, cos[:len(x)]) }

// ComplexExp is Exp for complex numbers.
func ComplexExp(re, im []float64) { kernels.complexExp(re, im[:len(re)]) }

// ComplexSigmoid is Sigmoid for complex numbers.
func ComplexSigmoid(re, im []float64) { kernels.complexSigmoid(re, im[:len(re)]) }

// ComplexTanh is Tanh for complex numbers.
func ComplexTanh(re, im []float64) { kernels.complexTanh(re, im[:len(re)]) }

// Reciprocal replaces each complex z with 1/z, by way of |z|², which must be in range.
func Reciprocal(re, im []float64) { kernels.reciprocal(re, im[:len(re)]) }

// Sqrt replaces x with its square root.
func Sqrt(x []float64) { kernels.sqrt(x) }

// Gate replaces x with 1/√(1+x).
func Gate(x []float64) { kernels.gate(x) }

// SquaredModulus sets y to re² + im².
func SquaredModulus(y, re, im []float64) { kernels.squaredModulus(y, re[:len(y)], im[:len(y)]) }

// Dot returns the sum of x·y.
func Dot(x, y []float64) float64 { return kernels.dot(x, y[:len(x)]) }

// Axpy adds a·x to y.
func Axpy(y []float64, a float64, x []float64) { kernels.axpy(y, x[:len(y)], a) }

// Eliminate subtracts weights[k*step]·x[k*stride:] from y, for each k below count.
// It rounds as that many calls of Axpy do, but stores y only once.
func Eliminate(y, weights []float64, step int, x []float64, stride, count int) {
	if count > 0 {
		kernels.eliminate(y, weights[:(count-1)*step+1], step, x[:(count-1)*stride+len(y)], stride, count)
	}
}

// Affine sets y to (x+before)·scale + after.
func Affine(y, x []float64, before, scale, after float64) {
	kernels.affine(y, x[:len(y)], before, scale, after)
}

// Scale sets y to a·x.
func Scale(y []float64, a float64, x []float64) { Affine(y, x, 0, a, 0) }

// Rotate sets x, y to cx+sy, cy-sx.
func Rotate(x, y []float64, c, s float64) { kernels.rotate(x, y[:len(x)], c, s) }

// Times sets z to x·y, element by element.
func Times(z, x, y []float64) { kernels.times(z, x[:len(z)], y[:len(z)]) }

// ComplexTimes is Times for complex numbers.
func ComplexTimes(zRe, zIm, xRe, xIm, yRe, yIm []float64) {
	n := len(zRe)
	kernels.complexTimes(zRe, zIm[:n], xRe[:n], xIm[:n], yRe[:n], yIm[:n])
}

// ConjugateTimes sets z to conj(x)·y.
func ConjugateTimes(zRe, zIm, xRe, xIm, yRe, yIm []float64) {
	n := len(zRe)
	kernels.conjugateTimes(zRe, zIm[:n], xRe[:n], xIm[:n], yRe[:n], yIm[:n])
}

// Quadratic sets y to c0 + c1·x + c2·x².
func Quadratic(y, x []float64, c0, c1, c2 float64) { kernels.quadratic(y, x[:len(y)], c0, c1, c2) }

// ComplexQuadratic is Quadratic for complex x.
func ComplexQuadratic(yRe, yIm, xRe, xIm []float64, c0, c1, c2 float64) {
	n := len(yRe)
	kernels.complexQuadratic(yRe, yIm[:n], xRe[:n], xIm[:n], c0, c1, c2)
}

// QuadraticTimes sets z to (c0 + c1·x + c2·x²)·y.
func QuadraticTimes(z, x, y []float64, c0, c1, c2 float64) {
	kernels.quadraticTimes(z, x[:len(z)], y[:len(z)], c0, c1, c2)
}

// ConjugateQuadraticTimes is QuadraticTimes for complex numbers, with x conjugated.
func ConjugateQuadraticTimes(zRe, zIm, xRe, xIm, yRe, yIm []float64, c0, c1, c2 float64) {
	n := len(zRe)
	kernels.conjugateQuadraticTimes(zRe, zIm[:n], xRe[:n], xIm[:n], yRe[:n], yIm[:n], c0, c1, c2)
}
