package instant

import (
	"errors"
	"math"

	"github.com/newel-ml/newel/internal/linalg"
	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/simd"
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
func (s Sums) solve(pool *parallel.Pool, l Layer, ridge float64) (solution, bool) {
	f, r := l.Field, s.Matrix.Clone()
	unknowns := l.planes(l.Units())
	if !s.Factored {
		f.ToInner(r)
		for j := f.Len(1); j < unknowns; j++ {
			r.Add(j, j, ridge)
		}
		return solution{l, r}, linalg.LargeCholesky(pool, r.RowRange(0, unknowns))
	}
	if f == network.Complex {
		linalg.Join(r, timesI(s.Matrix))
		conjugate(r)
	}
	if ridge > 0 {
		penalty := simd.NewMat(r.Rows, r.Cols)
		for j := f.Len(1); j < unknowns; j++ {
			penalty.Set(j, j, math.Sqrt(ridge))
		}
		linalg.Join(r, penalty)
	}
	for j := range unknowns {
		share := dependentShare
		if ridge == 0 && j >= l.planes(0) {
			share = dependentUnitShare
		}
		if math.Abs(r.At(j, j)) <= share*columnLength(r, j) {
			linalg.DropColumn(r, j)
		}
	}
	return solution{l, r}, network.Finite(r.SumSquares())
}

func columnLength(r simd.Mat, j int) float64 {
	squares := 0.0
	for i := range j + 1 {
		squares += r.At(i, j) * r.At(i, j)
	}
	return math.Sqrt(squares)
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
	targets := s.layer.Field.Len(s.layer.Outputs)
	out := simd.NewMat(targets, planes)
	simd.Transpose(out, s.r.View(0, s.r.Cols-targets, planes, targets))
	linalg.SolveRows(s.r, out)
	if s.layer.Field == network.Complex {
		conjugate(out)
	}
	return out
}

// A rung is a size of fit. The constant alone is the lowest.
type rung int

const constant rung = -1

func (r rung) units() int { return max(0, int(r)) }

func (r rung) planes(l Layer) int {
	if r == constant {
		return l.Field.Len(1)
	}
	return l.planes(int(r))
}

// rungs returns the constant and then the ladder up to top.
func rungs(top int) []rung {
	all := []rung{constant}
	for _, units := range ladder(top) {
		all = append(all, rung(units))
	}
	return all
}

// stairs returns the fit at each rung, with its error on the rows of the sums.
func (s solution) stairs(pool *parallel.Pool, sums Sums, rungs []rung) []search.Stair {
	return parallel.Map(pool, len(rungs), func(i int) search.Stair {
		out := s.out(rungs[i].planes(s.layer))
		return search.Stair{Units: rungs[i].units(), Blocks: s.layer.blocks(out), Errors: sums.errors(out)}
	})
}

// descending returns the stairs of the rungs as a staircase through the chosen one. It has one stair
// of no units, and leaves out any that the ridge has left with more training error than a smaller one.
func descending(stairs []search.Stair, chosen int) []search.Stair {
	if chosen == 0 {
		stairs = append(stairs[:1:1], stairs[2:]...)
	} else {
		stairs, chosen = stairs[1:], chosen-1
	}
	var kept []search.Stair
	for i, stair := range stairs {
		loss := sum(stair.Errors)
		if i == 0 || i == chosen || loss <= sum(kept[len(kept)-1].Errors) && (i > chosen || loss >= sum(stairs[chosen].Errors)) {
			kept = append(kept, stair)
		}
	}
	return kept
}

func sum(values []float64) float64 {
	total := 0.0
	for _, x := range values {
		total += x
	}
	return total
}
