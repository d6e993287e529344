package instant

import (
	"errors"
	"math"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

const (
	// A column counts as dependent on the earlier ones if less than this share of its length is new.
	dependentShare = 1e-11
	// With no ridge, units must differ by more: there are many, and their near misses multiply.
	dependentUnitShare = 1e-6
)

var errOverflow = errors.New("the units overflow on this data; leave its columns to be scaled, or choose another kind of unit")

// A solution is the triangular factor of a ridge regression, in real form, with
// the targets' columns last. Its leading part serves every smaller stair.
type solution struct {
	layer Layer
	r     simd.Mat
}

// solve minimises the sum of squared errors plus ridge times the sum of the squared
// output weights, the constant's apart. It fails if rounding or overflow gets the better of it.
// The solution lies in r, which has the size of the sums' matrix.
func (s Sums) solve(pool *parallel.Pool, l Layer, ridge float64, r simd.Mat) (solution, bool) {
	f, unknowns := l.Field, l.planes(l.Units())
	if !s.Factored {
		r.Copy(s.Matrix)
		f.ToInner(r)
		for j := f.Len(1); j < unknowns; j++ {
			r.Add(j, j, ridge)
		}
		return solution{l, r}, linalg.LargeCholesky(pool, r.RowRange(0, unknowns))
	}
	if ridge > 0 {
		r.Clear()
		for j := f.Len(1); j < unknowns; j++ {
			r.Set(j, j, math.Sqrt(ridge))
		}
		linalg.Join(r, s.Matrix)
	} else {
		r.Copy(s.Matrix)
	}
	if f == network.Complex {
		linalg.Join(r, timesI(s.Matrix))
		conjugate(r)
	}
	lengths := loss.SquaredErrors(nil, r)
	simd.Sqrt(lengths)
	for j := range unknowns {
		share := dependentShare
		if ridge == 0 && j >= l.planes(0) {
			share = dependentUnitShare
		}
		if math.Abs(r.At(j, j)) <= share*lengths[j] {
			linalg.DropColumn(r, j)
		}
	}
	return solution{l, r}, network.Finite(r.SumSquares())
}

// timesI returns the factor of the same rows of complex data, each multiplied by i.
// Together the two make the real form of the conjugated data.
func timesI(r simd.Mat) simd.Mat {
	turned := simd.NewMat(r.Rows, r.Cols)
	for i := range r.Rows {
		for j := 0; j < r.Cols; j += 2 {
			turned.Set(i, j, -r.At(i, j+1))
			turned.Set(i, j+1, r.At(i, j))
		}
	}
	// That left one entry below the diagonal in each pair of rows.
	for i := 0; i < r.Rows; i += 2 {
		if length := math.Hypot(turned.At(i, i), turned.At(i+1, i)); length > 0 {
			simd.Rotate(turned.Row(i), turned.Row(i+1), turned.At(i, i)/length, turned.At(i+1, i)/length)
			turned.Set(i+1, i, 0)
		}
	}
	return turned
}

// conjugate conjugates a complex matrix in real form.
func conjugate(m simd.Mat) {
	for i := range m.Rows {
		row := m.Row(i)
		for j := 1 - i%2; j < len(row); j += 2 {
			row[j] = -row[j]
		}
	}
}

// out returns the output weights, in real form, of the fit that uses the first planes of the layer.
func (s solution) out(planes int) simd.Mat {
	f, outputs := s.layer.Field, s.layer.Outputs
	out := simd.NewMat(f.Len(outputs), planes)
	simd.Transpose(out, s.r.View(0, s.r.Cols-out.Rows, planes, out.Rows))
	// One real solve gives both parts of a complex output's weights. A second would
	// round otherwise, and large weights that took a part from each would not cancel.
	firsts := simd.Mat{Data: out.Data, Rows: outputs, Cols: planes, Stride: f.Len(out.Stride)}
	linalg.SolveRows(s.r, firsts)
	for k := 0; f == network.Complex && k < outputs; k++ {
		f.SetRow(out, k, 0, firsts.Row(k))
	}
	return out
}
