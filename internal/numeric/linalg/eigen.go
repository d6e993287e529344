package linalg

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// errNoEigen is returned for a matrix whose eigenvalues cannot be found.
var errNoEigen = errors.New("no eigenvalues: the matrix is not finite, or the iteration did not converge")

// An Eigenpair is an eigenvalue and its eigenvector, of length 1.
type Eigenpair struct {
	Value  float64
	Vector []float64
}

// SymmetricEigen returns the eigenpairs of a, lowest first. It reads both
// triangles of a, and overwrites them.
func SymmetricEigen(ctx context.Context, a simd.Mat) ([]Eigenpair, error) {
	n := a.Rows
	exponent, ok := normalise(a)
	if !ok {
		return nil, errNoEigen
	}
	t := tridiagonal{diagonal: make([]float64, n), beside: make([]float64, n), basis: simd.NewMat(n, n)}
	t.reduce(ctx, a)
	if err := t.diagonalise(ctx); err != nil {
		return nil, err
	}
	pairs := make([]Eigenpair, n)
	for i := range pairs {
		pairs[i] = Eigenpair{math.Ldexp(t.diagonal[i], exponent), t.basis.Row(i)}
	}
	slices.SortStableFunc(pairs, func(p, q Eigenpair) int { return cmp.Compare(p.Value, q.Value) })
	return pairs, nil
}

// normalise divides a by the power of two that brings its largest entry near
// 1, so that no square overflows. It fails if a is not finite.
func normalise(a simd.Mat) (exponent int, ok bool) {
	var largest float64
	for i := range a.Rows {
		for _, v := range a.Row(i) {
			largest = max(largest, math.Abs(v))
		}
	}
	_, exponent = math.Frexp(largest)
	exponent = max(exponent, -1000)
	for i := range a.Rows {
		simd.Scale(a.Row(i), math.Ldexp(1, -exponent), a.Row(i))
	}
	return exponent, largest <= math.MaxFloat64
}

// negligible is far below the rounding of a normalised matrix, and far above underflow when squared.
const negligible = 0x1p-200

// A tridiagonal is a symmetric matrix T, and the basis Z in which it stands for Z'TZ.
type tridiagonal struct {
	diagonal []float64
	beside   []float64 // beside[i] joins i and i+1; the last is 0
	basis    simd.Mat
}

// reduce brings a to tridiagonal form by Householder reflections I - vv',
// each of which it keeps in the part of a's row that it cleared.
func (t *tridiagonal) reduce(ctx context.Context, a simd.Mat) {
	n := a.Rows
	scratch := simd.NewMat(3, n)
	for k := 0; k < n && ctx.Err() == nil; k++ {
		t.diagonal[k] = a.At(k, k)
		v := a.Row(k)[k+1:]
		length := math.Sqrt(simd.Dot(v, v))
		if length < negligible {
			clear(v)
			continue
		}
		t.beside[k] = -math.Copysign(length, v[0])
		v[0] -= t.beside[k]
		simd.Scale(v, 1/math.Sqrt(length*math.Abs(v[0])), v)

		// The rest of a loses vw' + wv', where w = av - (v'av/2) v.
		m := len(v)
		rest, vwv := a.View(k+1, k+1, m, m), scratch.ColRange(0, m)
		w := vwv.Row(1)
		simd.Mul(simd.Dense(1, m, w), simd.Dense(1, m, v), rest)
		simd.Axpy(w, -simd.Dot(v, w)/2, v)
		copy(vwv.Row(0), v)
		copy(vwv.Row(2), v)
		simd.TMulSub(rest, vwv.RowRange(0, 2), vwv.RowRange(1, 2))
	}
	// Multiplied last first, each reflection touches only a corner of the basis.
	for k := n - 1; k >= 0 && ctx.Err() == nil; k-- {
		t.basis.Set(k, k, 1)
		v := a.Row(k)[k+1:]
		for i := k + 1; i < n; i++ {
			row := t.basis.Row(i)[k+1:]
			simd.Axpy(row, -simd.Dot(row, v), v)
		}
	}
}

// diagonalise clears t.beside by QR steps, which free one eigenvalue after another at the bottom.
func (t *tridiagonal) diagonalise(ctx context.Context) error {
	stepsLeft := 30 * len(t.diagonal) // Two for each eigenvalue is usual.
	for last := len(t.diagonal) - 1; last > 0 && ctx.Err() == nil; {
		first := last
		for first > 0 && t.joined(first-1) {
			first--
		}
		switch {
		case first == last:
			last--
		case stepsLeft == 0:
			return errNoEigen
		default:
			t.chase(first, last)
			stepsLeft--
		}
	}
	return ctx.Err()
}

// joined reports whether the entry between i and i+1 counts, and clears it if not.
func (t *tridiagonal) joined(i int) bool {
	if math.Abs(t.beside[i]) <= 0x1p-53*(math.Abs(t.diagonal[i])+math.Abs(t.diagonal[i+1]))+negligible {
		t.beside[i] = 0
	}
	return t.beside[i] != 0
}

// chase makes one implicit QR step, with Wilkinson's shift, on rows first to
// last: one rotation raises a bulge, and the others chase it off the end.
func (t *tridiagonal) chase(first, last int) {
	d, e := t.diagonal, t.beside
	half := (d[last-1] - d[last]) / 2
	shift := d[last] - e[last-1]*e[last-1]/(half+math.Copysign(math.Hypot(half, e[last-1]), half))
	x, bulge := d[first]-shift, e[first]
	for k := first; k < last; k++ {
		r := math.Hypot(x, bulge)
		c, s := 1.0, 0.0
		if r > 0 {
			c, s = x/r, bulge/r
		}
		if k > first {
			e[k-1] = r
		}
		q := s*(d[k+1]-d[k]) + 2*c*e[k]
		d[k] += s * q
		d[k+1] -= s * q
		e[k] = c*q - e[k]
		x, bulge = e[k], s*e[k+1]
		e[k+1] *= c
		simd.Rotate(t.basis.Row(k), t.basis.Row(k+1), c, s)
	}
}
