package network

import (
	"math"
	"math/cmplx"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Differentiate sets dy to the derivatives of the sum on the rows of data in x:
// for each plane of the outputs in turn, one by each plane of x.
//
// It works backwards from each output plane. A gradient by a complex number is
// kept as one too, with the derivative by each part in that part.
func (s *Sum) Differentiate(dy, x simd.Mat, scratch *Scratch) {
	dy.Clear()
	gradient := func(output int) simd.Mat { return dy.RowRange(output*x.Rows, x.Rows) }
	for output := range s.affine.Rows {
		for p, weight := range s.affine.Row(output) {
			plane := gradient(output).Row(p)
			simd.Affine(plane, plane, 0, 0, weight)
		}
	}
	for i := range s.centres {
		s.centres[i].addGradients(s.field, dy, x, scratch)
	}
	for i := range s.batches {
		b := &s.batches[i]
		if b.terms == nil {
			b.values(s.field, x, scratch)
			scratch.slopes = b.units.Differentiate(scratch.slopes, &scratch.activity)
		}
		for output := range b.out.Rows {
			if b.terms == nil {
				b.addUnitGradients(s.field, gradient(output), b.out.Row(output), scratch)
			} else {
				addTermGradients(s.field, gradient(output), b.terms, b.out.Row(output), x)
			}
		}
	}
}

// addUnitGradients takes the gradient v by each unit's value. Where the value
// moves by A dz + B conj(dz), the gradient by z is conj(A) v + B conj(v).
func (b *batch) addUnitGradients(f Field, gradient simd.Mat, byValue []float64, scratch *Scratch) {
	weights := b.units.Matrix
	scratch.byProjection = scratch.byProjection.Reuse(weights.Rows, gradient.Cols)
	scratch.byProjection.Clear()
	for i, slope := range b.units.Slopes {
		v := -f.At(byValue, slope.Unit) // as the last step subtracts
		from, to := f.Planes(scratch.slopes, i, 1), f.Planes(scratch.byProjection, slope.Projection, 1)
		simd.Axpy(to.Row(0), real(v), from.Row(0))
		if f == Real {
			continue
		}
		simd.Axpy(to.Row(0), imag(v), from.Row(1))
		if slope.Conjugate {
			v = -v
		}
		simd.Axpy(to.Row(1), imag(v), from.Row(0))
		simd.Axpy(to.Row(1), -real(v), from.Row(1))
	}
	simd.TMulSub(gradient.RowRange(f.Len(b.first), weights.Cols), weights, scratch.byProjection)
}

func addTermGradients(f Field, gradient simd.Mat, terms []Basis, byValue []float64, x simd.Mat) {
	for j, b := range terms {
		v := f.At(byValue, j)
		for row := range x.Cols {
			add := func(column int, z complex128) { f.SetSample(gradient, column, row, f.Sample(gradient, column, row)+z) }
			if b.Kind == Conjugate {
				add(b.Reads[0], cmplx.Conj(v))
				continue
			}
			y, k := f.Sample(x, b.Reads[1], row), float64(b.Power)
			modulus := cmplx.Abs(y)
			add(b.Reads[0], v*complex(math.Pow(modulus, k), 0))
			if modulus > 0 {
				along := real(cmplx.Conj(v) * f.Sample(x, b.Reads[0], row))
				add(b.Reads[1], y/complex(modulus, 0)*complex(along*k*math.Pow(modulus, k-1), 0))
			}
		}
	}
}
