// Package simd holds the numerical kernels. Each has an AVX2 form, used where
// the CPU has AVX2 and FMA, and a portable twin, used elsewhere and under the
// purego build tag.
//
// Complex vectors are two planes, of real and of imaginary parts. A kernel
// works on as many elements as its first argument has, and an element's result
// does not depend on its position or on the length.
package simd

//go:generate go run -C _gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg simd

// A kernelSet is one implementation of every kernel. Its callers check lengths.
type kernelSet struct {
	exp, sigmoid, tanh, sqrt, gate          func(x []float64)
	complexExp, complexSigmoid, complexTanh func(re, im []float64)

	dot                          func(x, y []float64) float64
	axpy                         func(y, x []float64, a float64)
	affine                       func(y, x []float64, before, scale, after float64)
	rotate                       func(x, y []float64, c, s float64)
	times, squaredModulus        func(z, x, y []float64)
	complexTimes, conjugateTimes func(zRe, zIm, xRe, xIm, yRe, yIm []float64)
	quadratic                    func(y, x []float64, c0, c1, c2 float64)
	complexQuadratic             func(yRe, yIm, xRe, xIm []float64, c0, c1, c2 float64)
	quadraticTimes               func(z, x, y []float64, c0, c1, c2 float64)
	conjugateQuadraticTimes      func(zRe, zIm, xRe, xIm, yRe, yIm []float64, c0, c1, c2 float64)

	// combine sets c, of at most tileRows rows, to a·b, or adds scale·a·b for a
	// scale other than 0. Element i,k of a is a[i*aStride+k*aStep].
	combine func(c Mat, a []float64, aStride, aStep int, b Mat, scale float64)
	// dots adds a·bᵀ to c, of at most tileRows rows.
	dots func(c, a, b Mat)
}

// kernels is set once, before any other package runs.
var kernels = fastest()
