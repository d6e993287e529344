package network

import (
	"math/cmplx"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Hessian returns the exact second derivatives of the objective at theta.
//
// With the complex Jacobian J and residual d, let G = JᴴJ, and B = Σ conj(d)·∂²f,
// which is block diagonal by unit. Between the real and imaginary parts of two
// parameters the Hessian is 2[Re(G+B), -Im(G+B); Im(G-B), Re(G-B)].
func (o *Objective) Hessian(theta []float64) simd.Mat {
	l, f := o.layout, o.layout.Field
	gram, curvatures := o.secondOrderSums(theta)
	params := o.parameters(theta)
	residual := f.Count(gram.Rows) - l.Outputs // the first of the residuals' columns
	hessian := simd.NewMat(l.Len(), l.Len())
	for a, p := range params {
		for b := a; b < len(params); b++ {
			q := params[b]
			var g, second complex128
			for k := range l.Outputs {
				g += cmplx.Conj(p.reach[k]) * q.reach[k]
			}
			g *= f.Inner(gram, p.column, q.column)
			switch {
			case p.unit != q.unit || q.input < 0:
			case p.input < 0:
				second = f.Inner(gram, residual+p.output, q.column)
			default:
				second = f.Inner(curvatures[p.unit], p.input, q.input)
			}
			SetSecondDerivatives(f, hessian, a, b, 2*g, 2*second)
		}
	}
	hessian.Mirror()
	return hessian
}

// SetSecondDerivatives sets the part of a Hessian between two parameters, from their entries of G and B.
func SetSecondDerivatives(f Field, hessian simd.Mat, a, b int, g, second complex128) {
	hessian.Set(f.Len(a), f.Len(b), real(g+second))
	if f == Complex {
		hessian.Set(2*a, 2*b+1, -imag(g+second))
		hessian.Set(2*a+1, 2*b, imag(g-second))
		hessian.Set(2*a+1, 2*b+1, real(g-second))
	}
}

// A parameter changes output k by reach[k] times one column of secondOrderSums.
// It is either an output weight or a hidden weight; the other index is -1.
type parameter struct {
	unit, output, input, column int
	reach                       []complex128
}

func (o *Objective) parameters(theta []float64) []parameter {
	l := o.layout
	var params []parameter
	for j := -1; j < l.Units; j++ { // -1 is the constant
		for k := range l.Outputs {
			reach := make([]complex128, l.Outputs)
			reach[k] = 1
			params = append(params, parameter{j, k, -1, 1 + j, reach})
		}
		if j < 0 {
			continue
		}
		reach := make([]complex128, l.Outputs)
		for k := range reach {
			reach[k] = l.Field.At(l.Out(theta, j), k)
		}
		for i := range 1 + l.Inputs {
			params = append(params, parameter{j, -1, i, 1 + l.Units + j*(1+l.Inputs) + i, reach})
		}
	}
	return params
}

// secondOrderSums returns the dot products of the columns [1, g, g'·x, f - y],
// and each unit's block of B among its hidden weights.
func (o *Objective) secondOrderSums(theta []float64) (gram simd.Mat, curvatures []simd.Mat) {
	l, f := o.layout, o.layout.Field
	width := 1 + l.Inputs
	count := 1 + l.Units + l.Units*width + l.Outputs
	gram = simd.NewMat(f.Len(count), f.Len(count))
	for range l.Units {
		curvatures = append(curvatures, simd.NewMat(f.Len(width), f.Len(width)))
	}
	var columns, slopes, bends, scratch simd.Mat
	o.load(theta)
	for from := 0; o.reaches(from); from += passRows {
		p := o.forward(from)
		blame := o.carryBack(&p)
		slopes = o.hidden.Differentiate(slopes, &p.activity)
		columns, bends = columns.Reuse(gram.Rows, p.x.Cols), o.hidden.Curve(bends, slopes, &p.activity)
		f.Planes(columns, 0, 1+l.Units).Copy(p.values)
		f.Planes(columns, count-l.Outputs, l.Outputs).Copy(p.residuals)
		for j := range l.Units {
			f.Times(f.Planes(columns, 1+l.Units+j*width, width), p.x, f.Planes(slopes, j, 1))
			AddCurvature(f, curvatures[j], p.x, f.Planes(bends, j, 1), f.Planes(blame, j, 1), &scratch)
		}
		simd.GramAdd(gram, columns)
	}
	gram.Mirror()
	return gram, curvatures
}

// AddCurvature adds to dots, so that Inner(dots, i, k) gains Σ conj(blame)·bend·x_i·x_k
// for one unit with second derivative bend. It overwrites bend.
func AddCurvature(f Field, dots, x, bend, blame simd.Mat, scratch *simd.Mat) {
	*scratch = scratch.Reuse(x.Rows, x.Cols)
	f.ConjugateTimes(bend, bend, blame)
	f.ConjugateTimes(*scratch, x, bend)
	simd.MulAddT(dots, *scratch, x)
}
