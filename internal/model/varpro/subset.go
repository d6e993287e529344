package varpro

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Less than this share of a column's squared norm, left over from other columns, may be rounding.
const roundingShare = 1e-12

// A Subset is a least-squares fit of some units, held still, and some of a
// dictionary's terms. It adds, drops and exchanges terms without a pass over the rows.
//
// Its columns are the terms, then the units, then the outputs.
type Subset struct {
	dictionary *Dictionary
	field      network.Field
	// unitDots has the dot products of the units' planes with every column's.
	unitDots simd.Mat
	decay    Decay
	// terms and inputs count the columns before the units, and before the outputs.
	terms, inputs int

	// The first kept members cannot be dropped.
	members []int
	kept    int
	// factor has, for each member, the planes of its row in a Cholesky factor, carried across all
	// the columns. Only rotations reorder it: updating an inverse does not survive terms as collinear as these.
	factor simd.Mat
	// For a column that is not a member, fresh is the squared norm of what the members
	// leave of it, and pull[k] is the inner product of that with output k.
	fresh []float64
	pull  [][]complex128
	// floor is the least fresh norm that is more than rounding. A member's is infinite.
	floor []float64
	// loss is the sum of |error|² and the penalties, to within rounding.
	loss, rounding float64
}

// Subset returns the fit of a net's units alone. The data must be of the dictionary's rows.
func (d *Dictionary) Subset(ctx context.Context, data *Data, net Net) *Subset {
	f, units := d.rows.Field, net.Units()
	s := &Subset{dictionary: d, field: f, decay: net.Decay, terms: len(d.terms), inputs: len(d.terms) + units, loss: d.rows.Y.SumSquares()}
	s.rounding = roundingRidge * s.loss
	if units > 0 {
		hidden := net.Pack(network.Packed{})
		values := hidden.Activate(new(network.Activity), data.x)
		s.unitDots = simd.NewMat(values.Rows, f.Len(s.inputs)+data.y.Rows)
		s.unitDots.ColRange(0, f.Len(s.terms)).Copy(d.dotsWith(ctx, values.Rows, func(planes simd.Mat, _ network.Rows, from int, _ *network.Scratch) {
			planes.Copy(values.ColRange(from, planes.Cols))
		}))
		simd.MulAddT(s.unitDots.ColRange(f.Len(s.terms), values.Rows), values, values)
		simd.MulAddT(s.unitDots.ColRange(f.Len(s.inputs), data.y.Rows), values, data.y)
		s.loss += net.hiddenPenalty()
	}
	s.fresh, s.floor, s.pull = make([]float64, s.inputs), make([]float64, s.inputs), make([][]complex128, d.rows.Outputs())
	for j := range s.inputs {
		s.fresh[j] = real(s.inner(j, j))
		s.floor[j] = roundingShare * s.fresh[j]
		for k := range s.pull {
			s.pull[k] = append(s.pull[k], s.inner(j, s.inputs+k))
		}
	}
	for j := s.terms; j < s.inputs; j++ {
		s.Keep(j)
	}
	return s
}

// inner returns the inner product of an input with any column, the decay included.
func (s *Subset) inner(i, j int) complex128 {
	d, f := s.dictionary, s.field
	switch {
	case i >= s.terms && i == j:
		return f.Inner(s.unitDots, i-s.terms, j) + complex(s.decay.Units, 0)
	case i >= s.terms:
		return f.Inner(s.unitDots, i-s.terms, j)
	case i == j && d.terms[i].Kind != network.Constant:
		return f.Inner(d.dots, i, j) + complex(s.decay.Terms*d.terms[i].Stiffness, 0)
	case j < s.terms:
		return f.Inner(d.dots, i, j)
	case j < s.inputs:
		return cmplx.Conj(s.inner(j, i))
	}
	return f.Inner(d.dots, i, j-s.inputs+s.terms)
}

// Terms returns the places in the dictionary of the terms in the fit, in order.
func (s *Subset) Terms() []int {
	return slices.DeleteFunc(slices.Sorted(slices.Values(s.members)), func(j int) bool { return j >= s.terms })
}

// Keep adds a term for good. It must come before any Add.
func (s *Subset) Keep(term int) {
	s.Add(term)
	s.kept = len(s.members)
}

func (s *Subset) row(member int) simd.Mat { return s.field.Planes(s.factor, member, 1) }

func (s *Subset) at(member, column int) complex128 { return s.field.Sample(s.factor, member, column) }

// Add adds a term, unless the members already span it.
func (s *Subset) Add(term int) {
	if !(s.fresh[term] > s.floor[term]) {
		return
	}
	f, count := s.field, len(s.members)
	if f.Len(count) == s.factor.Rows {
		grown := simd.NewMat(f.Len(2*count+16), s.inputs+len(s.pull))
		grown.RowRange(0, s.factor.Rows).Copy(s.factor)
		s.factor = grown
	}
	row, overlaps := s.row(count), simd.NewMat(int(f), f.Len(count))
	for j := range row.Cols {
		f.SetSample(row, 0, j, s.inner(term, j))
	}
	for i := range count {
		f.SetEntry(overlaps, 0, i, cmplx.Conj(s.at(i, term)))
	}
	simd.MulSub(row, overlaps, f.Planes(s.factor, 0, count))
	s.fresh[term] = row.At(0, term)
	if s.fresh[term] > s.floor[term] {
		row.Scale(1 / math.Sqrt(s.fresh[term]))
		s.push(term)
	}
}

// push makes a member of the term whose row follows the others'.
func (s *Subset) push(term int) {
	s.account(len(s.members), -1)
	s.members, s.floor[term] = append(s.members, term), math.Inf(1)
}

// pop removes member i, and returns its term and how much the loss has risen. Push can undo it.
func (s *Subset) pop(i int) (term int, cost float64) {
	term = s.members[i]
	s.members = slices.Delete(s.members, i, i+1)
	for ; i < len(s.members); i++ {
		above, below := s.makeReal(i, s.members[i]), real(s.at(i+1, s.members[i]))
		length := math.Hypot(above, below)
		for p := range int(s.field) {
			simd.Rotate(s.row(i).Row(p), s.row(i+1).Row(p), above/length, below/length)
		}
	}
	s.makeReal(i, term)
	before := s.loss
	s.account(i, 1)
	s.floor[term] = roundingShare * real(s.inner(term, term))
	return term, s.loss - before
}

// makeReal turns a row's phase so that it is positive in a column, and returns its value there.
func (s *Subset) makeReal(member, column int) float64 {
	z, row := s.at(member, column), s.row(member)
	size := cmplx.Abs(z)
	if s.field == network.Complex && size > 0 {
		simd.Rotate(row.Row(0), row.Row(1), real(z)/size, imag(z)/size)
	} else if real(z) < 0 {
		row.Scale(-1)
	}
	return size
}

func squared(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// account gives back to the columns what a row explains of them or, with a sign of -1, takes it away.
func (s *Subset) account(member int, sign float64) {
	row := s.row(member)
	for k, pull := range s.pull {
		output := s.at(member, s.inputs+k)
		s.loss += sign * squared(output)
		output *= complex(sign, 0)
		for p, phase := range []complex128{1, -1i}[:row.Rows] {
			weight := phase * output
			for j, x := range row.Row(p)[:len(pull)] {
				pull[j] += complex(x*real(weight), x*imag(weight))
			}
		}
	}
	for p := range row.Rows {
		for j, x := range row.Row(p)[:s.inputs] {
			s.fresh[j] += sign * x * x
		}
	}
}

// best returns the term that would remove the most loss, and how much, or -1 and 0.
func (s *Subset) best() (term int, gain float64) {
	term = -1
	for j, fresh := range s.fresh[:s.terms] {
		removed := 0.0
		for _, pull := range s.pull {
			removed += squared(pull[j])
		}
		if fresh > s.floor[j] && removed > gain*fresh {
			term, gain = j, removed/fresh
		}
	}
	return term, gain
}

// Grow adds the best terms, at most count of them, while each removes more than a share of the loss.
func (s *Subset) Grow(count int, share float64) {
	for range count {
		term, gain := s.best()
		if term < 0 || share > 0 && gain < share*s.loss+s.rounding {
			return
		}
		s.Add(term)
	}
}

// Resize adds the best terms, or drops the least missed, until there are count of
// them. It then exchanges terms for as long as each exchange removes a share of the loss.
func (s *Subset) Resize(count int, share float64) {
	s.Grow(count-len(s.Terms()), 0)
	for len(s.Terms()) > count && len(s.members) > s.kept {
		weights, triangle := s.solve()
		costs := make([]float64, len(s.members)-s.kept)
		for p, variance := range linalg.InverseDiagonal(triangle, new(simd.Mat)) {
			if i := s.field.Count(p) - s.kept; i >= 0 {
				costs[i] += weights.ColRange(p, 1).SumSquares() / variance
			}
		}
		s.pop(s.kept + max(0, slices.Index(costs, slices.Min(costs))))
	}
	// The first member goes to the back, as itself or as a better term, so each has its turn.
	const rounds = 8
	free := len(s.members) - s.kept
	for tried, unchanged := 0, 0; unchanged < free && tried < rounds*free && len(s.members) > s.kept; tried++ {
		held, cost := s.pop(s.kept)
		if term, gain := s.best(); term >= 0 && term != held && gain > cost+share*s.loss+s.rounding {
			s.Add(term)
			unchanged = 0
		} else {
			s.push(held)
			unchanged++
		}
	}
}

// solve returns each output's weights as a row, and the members' triangular factor in real form.
func (s *Subset) solve() (weights, triangle simd.Mat) {
	f, n := s.field, s.field.Len(len(s.members))
	weights, triangle = simd.NewMat(len(s.pull), n), simd.NewMat(n, n)
	for i := range s.members {
		for j := i; j < len(s.members); j++ {
			f.SetEntry(triangle, i, j, s.at(i, s.members[j]))
		}
	}
	for k := range s.pull {
		for i := range s.members {
			f.Set(weights.Row(k), i, s.at(i, s.inputs+k))
		}
		linalg.Solve(triangle, weights.Row(k))
	}
	return weights, triangle
}

// Blocks returns the fit of a subset that has no units.
func (s *Subset) Blocks() []network.Block {
	weights, _ := s.solve()
	weight := func(k, j int) complex128 { return s.field.At(weights.Row(k), j) }
	return network.NewBlocks(s.field, s.dictionary.pick(s.members), weights.Rows, weight)
}
