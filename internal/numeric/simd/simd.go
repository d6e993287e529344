// Package simd holds the numerical kernels. Each has an AVX-512, an AVX2 and a
// NEON form, which give the same bits, and a portable twin, used on other CPUs and
// under the purego build tag. GODEBUG=cpu.avx512f=off turns the AVX-512 forms off.
//
// Complex vectors are two planes, of real and of imaginary parts. A kernel
// works on as many elements as its first argument has, and an element's result
// does not depend on its position or on the length.
package simd

//go:generate go run -C _gen . -target AVX2 -out ../avx2_amd64.s -stubs ../avx2_amd64.go -set ../avx2_set_amd64.go -pkg simd
//go:generate go run -C _gen . -target AVX512 -out ../avx512_amd64.s -stubs ../avx512_amd64.go -set ../avx512_set_amd64.go -pkg simd
//go:generate go run -C _gen . -target NEON -assembly ../neon_arm64.s -declarations ../neon_arm64.go -set ../neon_set_arm64.go

// A kernelSet is one implementation of every kernel. Its callers check lengths.
type kernelSet struct {
	name string

	exp, sigmoid, tanh, sqrt, gate          func(x []float64)
	complexExp, complexSigmoid, complexTanh func(re, im []float64)
	sinCos                                  func(x, cos []float64)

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

	eliminate func(y, weights []float64, step int, x []float64, stride, count int)

	squaredDistances, cityDistances func(y, centre, x []float64, stride int)
	gaps                            func(y, x []float64, centre float64)
	fade                            func(z []float64)
	matern                          func(z []float64, c0, c1, c2 float64)

	reciprocal func(re, im []float64)
	// transpose copies four columns of from into four rows of to, for one square tile or more.
	transpose func(to []float64, toStride int, from []float64, fromStride, tiles int)

	// combine has a kernel for each number of rows of c, from one up, and dots one for each number of rows and of columns.
	combine []combineTile
	dots    [][]dotsTile
}

// A combineTile sets its rows of c to a·b, or adds scale·a·b for a scale other
// than 0. Element i,k of a is a[i*aStride+k*aStep].
type combineTile func(c []float64, cStride int, a []float64, aStride, aStep int,
	b []float64, bStride, depth, cols int, scale float64)

// A dotsTile adds a·bᵀ to its rows and columns of c.
type dotsTile func(c []float64, cStride int, a []float64, aStride int, b []float64, bStride, depth int)

// kernels is set once, before any other package runs.
var kernels = supported()[0]

// Name returns the name of the kernels in use: AVX-512, AVX2, NEON or portable.
func Name() string { return kernels.name }
