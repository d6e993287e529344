//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func fastest() kernelSet {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return portable()
	}
	return kernelSet{
		exp: expAVX2, sigmoid: sigmoidAVX2, tanh: tanhAVX2, sqrt: sqrtAVX2, gate: gateAVX2,
		complexExp: complexExpAVX2, complexSigmoid: complexSigmoidAVX2, complexTanh: complexTanhAVX2,
		dot: dotAVX2, axpy: axpyAVX2, affine: affineAVX2, rotate: rotateAVX2, squaredModulus: squaredModulusAVX2,
		times: timesAVX2, complexTimes: complexTimesAVX2, conjugateTimes: conjugateTimesAVX2,
		quadratic: quadraticAVX2, complexQuadratic: complexQuadraticAVX2,
		quadraticTimes: quadraticTimesAVX2, conjugateQuadraticTimes: conjugateQuadraticTimesAVX2,
		combine: combineAVX2, dots: dotsAVX2,
	}
}

var combineByRows = [tileRows]func(*float64, int, *float64, int, int, *float64, int, int, int, float64){
	combine1AVX2, combine2AVX2, combine3AVX2, combine4AVX2,
}

func combineAVX2(c Mat, a []float64, aStride, aStep int, b Mat, scale float64) {
	combineByRows[c.Rows-1](&c.Data[0], c.Stride, &a[0], aStride, aStep, &b.Data[0], b.Stride, b.Rows, b.Cols, scale)
}

var dotsByShape = [tileRows][tileCols]func(*float64, int, *float64, int, *float64, int, int){
	{dots1x1AVX2, dots1x2AVX2, dots1x3AVX2},
	{dots2x1AVX2, dots2x2AVX2, dots2x3AVX2},
	{dots3x1AVX2, dots3x2AVX2, dots3x3AVX2},
	{dots4x1AVX2, dots4x2AVX2, dots4x3AVX2},
}

func dotsAVX2(c, a, b Mat) {
	for j := 0; j < c.Cols; j += tileCols {
		tile := dotsByShape[c.Rows-1][min(tileCols, c.Cols-j)-1]
		tile(&c.Data[j], c.Stride, &a.Data[0], a.Stride, &b.Data[j*b.Stride], b.Stride, a.Cols)
	}
}
