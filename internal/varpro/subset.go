package varpro

import (
	"context"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/simd"
)

// A Subset is a least-squares fit of some units, held still, and some of a
// dictionary's terms. It adds, drops and exchanges terms without a pass over the
// rows, by the sweep operator (Goodnight, 1979) on the rows of its members only.
//
// Its columns are the terms, then the units, then the outputs.
type Subset struct {
	dictionary *Dictionary
	// unitDots has the dot products of the units' planes with every column's.
	unitDots simd.Mat
	decay    Decay
	// terms and inputs count the columns before the units, and before the outputs.
	terms, inputs int

	// The first kept members cannot be dropped.
	members []int
	kept    int
	// sweep has a row for each member: its weight in the fit of each other column
	// or, in the members' own columns, the inverse of their Gram matrix.
	sweep [][]complex128
	// For a column that is not a member, fresh is the squared norm of what the members
	// leave of it, and pull[k] is the inner product of that with output k. A member's fresh is negative.
	fresh []float64
	pull  [][]complex128
	// floor is the least fresh norm that is more than rounding.
	floor []float64
	loss  float64
}

// Subset returns the fit of a net's units alone. The data must be of the dictionary's rows.
func (d *Dictionary) Subset(ctx context.Context, data *Data, net Net) *Subset {
	f, units := d.rows.Field, data.Units(net)
	s := &Subset{dictionary: d, decay: net.Decay, terms: len(d.terms), inputs: len(d.terms) + units, loss: d.rows.Y.SumSquares()}
	if units > 0 {
		solver := Solver{data: data, unit: net.Unit.Unit(), net: net}
		activity := network.Activity{}.Reuse(f, solver.unit, units, data.Rows())
		solver.unit.Activate(f, activity, solver.arrange(simd.Mat{}, net.Hidden), data.x)
		values := activity.Values(f)
		s.unitDots = simd.NewMat(values.Rows, f.Len(s.inputs)+data.y.Rows)
		s.unitDots.ColRange(0, f.Len(s.terms)).Copy(d.dotsWith(ctx, values.Rows, func(planes simd.Mat, _ network.Rows, from int, _ *network.Scratch) {
			planes.Copy(values.ColRange(from, planes.Cols))
		}))
		simd.MulAddT(s.unitDots.ColRange(f.Len(s.terms), values.Rows), values, values)
		simd.MulAddT(s.unitDots.ColRange(f.Len(s.inputs), data.y.Rows), values, data.y)
		s.loss += solver.hiddenPenalty()
	}
	s.fresh, s.floor, s.pull = make([]float64, s.inputs), make([]float64, s.inputs), make([][]complex128, d.rows.Outputs())
	for j := range s.inputs {
		s.fresh[j] = real(s.inner(j, j))
		s.floor[j] = 1e-11 * s.fresh[j]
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
	d, f := s.dictionary, s.dictionary.rows.Field
	switch {
	case i >= s.terms && i == j:
		return f.Inner(s.unitDots, i-s.terms, j) + complex(s.decay.Units, 0)
	case i >= s.terms:
		return f.Inner(s.unitDots, i-s.terms, j)
	case i == j && d.terms[i].Kind != network.Constant:
		return f.Inner(d.dots, i, j) + complex(s.decay.Terms, 0)
	case j < s.terms:
		return f.Inner(d.dots, i, j)
	case j < s.inputs:
		return cmplx.Conj(s.inner(j, i))
	}
	return f.Inner(d.dots, i, j-s.inputs+s.terms)
}

// Loss returns the sum of |error|² and the penalties, to within the rounding of a Gram matrix.
func (s *Subset) Loss() float64 { return s.loss }

// Terms returns the places in the dictionary of the terms in the fit, in order.
func (s *Subset) Terms() []int {
	return slices.DeleteFunc(slices.Sorted(slices.Values(s.members)), func(j int) bool { return j >= s.terms })
}

// Keep adds a term for good. It must come before any Add.
func (s *Subset) Keep(term int) {
	s.Add(term)
	s.kept = len(s.members)
}

func squared(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// subtract sets y to y - a·x.
func subtract(y []complex128, a complex128, x []complex128) {
	for j, value := range x[:len(y)] {
		y[j] -= a * value
	}
}

// Add adds a term, unless the members already span it.
func (s *Subset) Add(term int) {
	norm := s.fresh[term]
	if !(norm > s.floor[term]) {
		return
	}
	row := make([]complex128, s.inputs+len(s.pull))
	for j := range row {
		row[j] = s.inner(term, j)
	}
	for i, member := range s.members {
		subtract(row, s.inner(term, member), s.sweep[i])
	}
	for i, member := range s.members {
		row[member] = -cmplx.Conj(s.sweep[i][term])
	}
	row[term] = 1
	for j := range row {
		row[j] *= complex(1/norm, 0)
	}
	for _, other := range s.sweep {
		weight := other[term]
		other[term] = 0
		subtract(other, weight, row)
	}
	s.members, s.sweep, s.fresh[term] = append(s.members, term), append(s.sweep, row), -1
	s.account(row, -norm)
}

// drop removes member i.
func (s *Subset) drop(i int) {
	term, row := s.members[i], s.sweep[i]
	norm := 1 / real(row[term])
	s.members, s.sweep = slices.Delete(s.members, i, i+1), slices.Delete(s.sweep, i, i+1)
	row[term], s.fresh[term] = 1, 0
	for _, other := range s.sweep {
		weight := other[term] * complex(norm, 0)
		other[term] = 0
		subtract(other, weight, row)
	}
	for k := range s.pull {
		s.pull[k][term] = 0
	}
	s.account(row, norm)
}

// account gives back to the other columns what a member explains of them or, for a negative norm, takes it away.
func (s *Subset) account(row []complex128, norm float64) {
	for k, pull := range s.pull {
		weight := row[s.inputs+k]
		s.loss += norm * squared(weight)
		weight *= complex(norm, 0)
		for j := range pull {
			pull[j] += cmplx.Conj(row[j]) * weight
		}
	}
	for j, fresh := range s.fresh {
		if fresh >= 0 {
			s.fresh[j] = max(0, fresh+norm*squared(row[j]))
		}
	}
}

// best returns the term that would remove the most loss, and how much. With
// without ≥ 0, that is in exchange for that member. It returns -1 if no term would add anything.
func (s *Subset) best(without int) (term int, gain float64) {
	term = -1
	var row []complex128
	var norm, cost float64
	if without >= 0 {
		row, cost = s.sweep[without], s.cost(without)
		norm = 1 / real(row[s.members[without]])
	}
	for j, fresh := range s.fresh[:s.terms] {
		if fresh < 0 {
			continue
		}
		var share complex128
		if row != nil {
			share, fresh = complex(norm*real(row[j]), -norm*imag(row[j])), fresh+norm*squared(row[j])
		}
		removed := 0.0
		for k, pull := range s.pull {
			if row == nil {
				removed += squared(pull[j])
			} else {
				removed += squared(pull[j] + share*row[s.inputs+k])
			}
		}
		if fresh > s.floor[j] && (term < 0 || removed > gain*fresh) {
			term, gain = j, removed/fresh
		}
	}
	return term, gain - cost
}

// cost returns how much the loss would rise without member i.
func (s *Subset) cost(i int) (cost float64) {
	for _, weight := range s.sweep[i][s.inputs:] {
		cost += squared(weight)
	}
	return cost / real(s.sweep[i][s.members[i]])
}

// Grow adds the best terms, at most count of them, while each removes more than a share of the loss.
func (s *Subset) Grow(count int, share float64) {
	for range count {
		term, gain := s.best(-1)
		if term < 0 || gain < share*s.loss {
			return
		}
		s.Add(term)
	}
}

// Resize adds the best terms, or drops the least missed, until there are count of
// them. It then exchanges terms for as long as each exchange removes a share of the loss.
func (s *Subset) Resize(count int, share float64) {
	s.Grow(count-len(s.Terms()), 0)
	for extra := len(s.Terms()) - count; extra > 0 && len(s.members) > s.kept; extra-- {
		cheapest := s.kept
		for i := s.kept; i < len(s.members); i++ {
			if s.cost(i) < s.cost(cheapest) {
				cheapest = i
			}
		}
		s.drop(cheapest)
	}
	// A member that is exchanged goes to the back, so each has its turn.
	const maxRounds = 6
	free := len(s.members) - s.kept
	for i, tried, unchanged := s.kept, 0, 0; unchanged < free && tried < maxRounds*free; tried++ {
		if i >= len(s.members) {
			i = s.kept
		}
		if term, gain := s.best(i); term >= 0 && gain > share*s.loss+1e-13*s.floor[0]/1e-11 {
			s.drop(i)
			s.Add(term)
			unchanged = 0
		} else {
			i, unchanged = i+1, unchanged+1
		}
	}
}

// Blocks returns the fit of a subset that has no units.
func (s *Subset) Blocks() []network.Block {
	f, blocks := s.dictionary.rows.Field, make([]network.Block, len(s.members))
	for i, term := range s.members {
		blocks[i] = network.Block{Basis: s.dictionary.terms[term], Out: make([]float64, f.Len(len(s.pull)))}
		for k, weight := range s.sweep[i][s.inputs:] {
			f.Set(blocks[i].Out, k, weight)
		}
	}
	return blocks
}
