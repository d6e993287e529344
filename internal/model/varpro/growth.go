package varpro

import (
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Gains returns how much of the loss each candidate unit would remove, with the
// hidden weights held still. This is the REIL paper's rank expansion, with the columns screened.
func (s *Solver) Gains(candidates network.Layer) []float64 {
	const together = 48
	var gains []float64
	for from := 0; from < candidates.Units(); from += together {
		gains = s.appendGains(gains, candidates.Slice(from, together))
	}
	return gains
}

func (s *Solver) appendGains(gains []float64, candidates network.Layer) []float64 {
	d, f := s.data, s.data.field
	count, terms, linear, outputs := candidates.Units(), d.fixed.Rows, s.linear.Rows, d.y.Rows
	s.candidates = candidates.Pack(s.candidates)
	dots := s.sum(linear+outputs+1, f.Len(count), func(sum simd.Mat, b *block, scratch *share) {
		values := s.candidates.Activate(&scratch.activity, b.of(d.x))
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
	costs := make([]float64, s.hidden.Units)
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
	var units []int
	for j, basis := range s.net.Bases() {
		if basis.Kind.Unit().Holomorphic() {
			units = append(units, j)
		}
	}
	if units == nil {
		return nil
	}
	f, n := s.data.field, s.data.x.Rows
	dots := s.sum(len(units)*n, n, func(sum simd.Mat, b *block, scratch *share) {
		scratch.bends = s.hidden.Curve(scratch.bends, s.slopes(b, scratch), &b.activity)
		x, blame := b.of(s.data.x), s.blame(b, scratch)
		for j, unit := range units {
			network.AddCurvature(f, sum.RowRange(j*n, n), x, f.Planes(scratch.bends, unit, 1), f.Planes(blame, unit, 1), &scratch.products)
		}
	})
	var splits []Split
	for j, unit := range units {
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
			splits = append(splits, Split{unit, pair.Vector, pair.Value})
		}
	}
	return splits
}
