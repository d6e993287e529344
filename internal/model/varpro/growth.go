package varpro

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Gains returns how much of the loss each candidate unit of a kind would remove, with the
// hidden weights held still. This is the REIL paper's rank expansion, with the columns screened.
func (s *Solver) Gains(kind network.Kind, candidates []float64) []float64 {
	const together = 48
	var gains []float64
	for some := range slices.Chunk(candidates, together*s.data.Width(kind)) {
		gains = s.appendGains(gains, kind.Unit(), some)
	}
	return gains
}

func (s *Solver) appendGains(gains []float64, unit *network.Unit, candidates []float64) []float64 {
	d, f := s.data, s.data.field
	count, terms, linear, outputs := len(candidates)/d.Width(unit.Kind), d.fixed.Rows, s.linear.Rows, d.y.Rows
	s.scratch = s.arrange(s.scratch, candidates)
	dots := s.sum(linear+outputs+1, f.Len(count), func(sum simd.Mat, b *block, scratch *share) {
		scratch.activity = scratch.activity.Reuse(f, unit, count, b.rows)
		unit.Activate(f, scratch.activity, s.scratch, b.of(d.x))
		values := scratch.activity.Values(f)
		s.weigh(values, b)
		simd.MulAddT(sum.RowRange(0, terms), b.of(d.fixed), values)
		simd.MulAddT(sum.RowRange(terms, linear-terms), b.values, values)
		simd.MulAddT(sum.RowRange(linear, outputs), b.of(s.residuals), values)
		for p := range values.Rows {
			sum.Add(linear+outputs, f.Count(p), simd.Dot(values.Row(p), values.Row(p)))
		}
	})
	f.ToInner(dots.RowRange(0, linear+outputs))
	linalg.SolveTransposed(s.linear, dots.RowRange(0, linear))
	for c := range count {
		whole := dots.At(linear+outputs, c)
		fresh := max(0, whole-dots.View(0, f.Len(c), linear, 1).SumSquares()) + 1e-12*whole + s.net.Decay.Units
		gain := dots.View(linear, f.Len(c), outputs, 1).SumSquares() / fresh
		if !network.Finite(gain) {
			gain = 0
		}
		gains = append(gains, gain)
	}
	return gains
}

// Costs returns how much the loss would rise without each unit, with the other hidden weights held still.
func (s *Solver) Costs() []float64 {
	f, terms := s.data.field, s.data.fixed.Rows
	variances := linalg.InverseDiagonal(s.linear.ColRange(0, s.linear.Rows), &s.scratch)
	costs := make([]float64, s.units)
	for j := range costs {
		costs[j] = s.out.ColRange(terms+f.Len(j), 1).SumSquares() / variances[terms+f.Len(j)]
	}
	return costs
}

// A Split is a direction in which two copies of a unit can part, and the loss's curvature along it.
type Split struct {
	Unit      int
	Direction []float64
	Curvature float64
}

// Splits returns each holomorphic unit's two directions of most negative
// curvature. These are the ways down from the C-SSF paper's gamma regions, and
// they need only the unit's own block of the Hessian.
func (s *Solver) Splits() []Split {
	unit, first := s.net.Unit.Unit(), s.net.Radials
	if !unit.Holomorphic() {
		return nil
	}
	f, n, count := s.data.field, s.data.x.Rows, s.units-first
	dots := s.sum(count*n, n, func(sum simd.Mat, b *block, scratch *share) {
		slopes, blame := f.Planes(s.slopes(b, scratch, len(s.unit.Slopes(f))), first, count), s.blame(b, scratch)
		bends := scratch.activity.Z.Reuse(slopes.Rows, b.rows)
		scratch.activity.Z = bends
		unit.Curve(f, bends, slopes, b.activity.Part(f, first, count))
		for j := range count {
			network.AddCurvature(f, sum.RowRange(j*n, n), b.of(s.data.x), f.Planes(bends, j, 1), f.Planes(blame, first+j, 1), &scratch.products)
		}
	})
	var splits []Split
	for j := range count {
		hessian := simd.NewMat(n, n)
		for a := range f.Count(n) {
			for b := range f.Count(n) {
				network.SetSecondDerivatives(f, hessian, a, b, 0, f.Inner(dots.RowRange(j*n, n), a, b))
			}
		}
		pairs, err := linalg.SymmetricEigen(s.ctx, hessian)
		if err != nil {
			continue
		}
		for _, pair := range pairs[:min(2, n)] {
			splits = append(splits, Split{first + j, pair.Vector, pair.Value})
		}
	}
	return splits
}
