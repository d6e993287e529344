// Package network is the model that every method produces, a sum of blocks,
// and the loss, gradient and Hessian of a layer of units.
//
// Real and complex networks share their code. A number is one float64 or two,
// real part first; a column of data is likewise one plane or two.
package network

import "github.com/newel-ml/newel/internal/numeric/simd"

// Field is the kind of number in a network. Its value is the float64s in one number.
type Field int

// The fields.
const (
	Real    Field = 1
	Complex Field = 2
)

// Len returns the float64s, or planes, that count numbers take.
func (f Field) Len(count int) int { return int(f) * count }

// Count is the inverse of Len.
func (f Field) Count(length int) int { return length / int(f) }

// At returns number i of a vector.
func (f Field) At(v []float64, i int) complex128 {
	if f == Real {
		return complex(v[i], 0)
	}
	return complex(v[2*i], v[2*i+1])
}

// Set changes number i of a vector.
func (f Field) Set(v []float64, i int, z complex128) {
	v[f.Len(i)] = real(z)
	if f == Complex {
		v[2*i+1] = imag(z)
	}
}

// Planes returns the planes of count columns of data, from the given one on.
func (f Field) Planes(m simd.Mat, from, count int) simd.Mat {
	return m.View(int(f)*from, 0, int(f)*count, m.Cols) // RowRange would keep this from being inlined
}

// Sample returns the value of a column of data in one row.
func (f Field) Sample(m simd.Mat, column, row int) complex128 {
	return f.Entry(m.ColRange(row, 1), column, 0)
}

// SetSample changes the value of a column of data in one row.
func (f Field) SetSample(m simd.Mat, column, row int, z complex128) {
	m.Set(f.Len(column), row, real(z))
	if f == Complex {
		m.Set(2*column+1, row, imag(z))
	}
}

// A complex matrix is kept as the real one that acts alike on planes: each
// entry a+bi is the square [a -b; b a]. Products, transposes (which conjugate)
// and factorisations of the real form then serve both fields.

// Entry returns entry i,j of a matrix in real form.
func (f Field) Entry(m simd.Mat, i, j int) complex128 {
	if f == Real {
		return complex(m.At(i, j), 0)
	}
	return complex(m.At(2*i, 2*j), m.At(2*i+1, 2*j))
}

// SetEntry changes entry i,j of a matrix in real form.
func (f Field) SetEntry(m simd.Mat, i, j int, z complex128) {
	if f == Real {
		m.Set(i, j, real(z))
		return
	}
	top, bottom := m.Data[2*i*m.Stride+2*j:][:2], m.Data[(2*i+1)*m.Stride+2*j:][:2]
	top[0], top[1], bottom[0], bottom[1] = real(z), -imag(z), imag(z), real(z)
}

// SetRow copies a vector into row i of a matrix in real form, from column j on.
func (f Field) SetRow(m simd.Mat, i, j int, v []float64) {
	top := m.Row(f.Len(i))[f.Len(j):][:len(v)]
	if copy(top, v); f == Real {
		return
	}
	bottom := m.Row(2*i + 1)[2*j:]
	for k := 0; k < len(v); k += 2 {
		top[k+1], bottom[k], bottom[k+1] = -v[k+1], v[k+1], v[k]
	}
}

// setColumn copies a vector into column j of a matrix in real form.
func (f Field) setColumn(m simd.Mat, j int, v []float64) {
	for i := range f.Count(len(v)) {
		f.SetEntry(m, i, j, f.At(v, i))
	}
}

// Inner returns the sum over rows of conj(a_i)·b_j, given the dot products of a's planes with b's.
func (f Field) Inner(dots simd.Mat, i, j int) complex128 {
	if f == Real {
		return complex(dots.At(i, j), 0)
	}
	top, bottom := dots.Data[2*i*dots.Stride+2*j:][:2], dots.Data[(2*i+1)*dots.Stride+2*j:][:2]
	return complex(top[0]+bottom[1], top[1]-bottom[0])
}

// ToInner replaces the dot products of a's planes with b's by the real form of aᴴb.
func (f Field) ToInner(dots simd.Mat) {
	if f == Real {
		return
	}
	for i := 0; i+1 < dots.Rows; i += 2 {
		top, bottom := dots.Row(i), dots.Row(i+1)
		for j := 0; j+1 < len(top); j += 2 {
			re, im := top[j]+bottom[j+1], top[j+1]-bottom[j]
			top[j], top[j+1], bottom[j], bottom[j+1] = re, -im, im, re
		}
	}
}

// Times sets each column of data in z to the product of those in x and y.
func (f Field) Times(z, x, y simd.Mat) { f.times(z, x, y, simd.ComplexTimes) }

// ConjugateTimes is Times with x conjugated.
func (f Field) ConjugateTimes(z, x, y simd.Mat) { f.times(z, x, y, simd.ConjugateTimes) }

// times repeats y if it is a single column.
func (f Field) times(z, x, y simd.Mat, complexTimes func(zRe, zIm, xRe, xIm, yRe, yIm []float64)) {
	for i := 0; i < z.Rows; i += int(f) {
		j := min(i, y.Rows-int(f))
		if f == Real {
			simd.Times(z.Row(i), x.Row(i), y.Row(j))
		} else {
			complexTimes(z.Row(i), z.Row(i+1), x.Row(i), x.Row(i+1), y.Row(j), y.Row(j+1))
		}
	}
}

// SquaredModulus sets y to |z|² for one column of data.
func (f Field) SquaredModulus(y []float64, z simd.Mat, column int) {
	if f == Real {
		simd.Times(y, z.Row(column), z.Row(column))
	} else {
		simd.SquaredModulus(y, z.Row(2*column), z.Row(2*column+1))
	}
}

// Weigh multiplies every plane of m by weights, which has one for each row of data.
func Weigh(m simd.Mat, weights []float64) {
	for i := range m.Rows {
		simd.Times(m.Row(i), m.Row(i), weights)
	}
}

// RealParts returns a view of the first plane of each column of data.
func (f Field) RealParts(planes simd.Mat) simd.Mat {
	planes.Rows, planes.Stride = f.Count(planes.Rows), f.Len(planes.Stride)
	return planes
}
