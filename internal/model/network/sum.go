package network

import (
	"cmp"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

const (
	// With these sizes a group's activity stays in the second-level cache.
	sumRows    = 240
	groupUnits = 60
)

// A Sum is a list of blocks arranged for fast evaluation. It is immutable.
// A row's result does not depend on which other rows are evaluated with it.
type Sum struct {
	field Field
	// affine holds the constant and the linear terms.
	affine simd.Mat
	groups []group
	// rows is how many are evaluated together.
	rows int
}

// A group is some units of one kind, or some terms, and their output weights.
type group struct {
	unit   *Unit
	slopes []Slope
	bases  []Basis
	// weights act on the columns of X from first on.
	first                    int
	weights, transposed, out simd.Mat
}

// Scratch is working memory, which grows to fit. Its zero value is ready to use.
type Scratch struct {
	activity Activity
	envelope simd.Mat
	// Only derivatives need these.
	slopes, byProjection simd.Mat
}

// Compile arranges blocks for evaluation.
func Compile(f Field, outputs int, blocks []Block) *Sum {
	var affine, terms []Block
	byKind := map[Kind][]Block{}
	for _, b := range blocks {
		switch {
		case b.Kind == Constant || b.Kind == Linear:
			affine = append(affine, b)
		case b.Kind.Unit() == nil:
			terms = append(terms, b)
		default:
			byKind[b.Kind] = append(byKind[b.Kind], b)
		}
	}
	s := &Sum{field: f, affine: affineWeights(f, outputs, affine), rows: sumRows}
	if 3*f.Len(len(terms)+CountUnits(blocks)) <= groupUnits {
		s.rows *= 3
	}
	// In this order, envelope terms share their square roots.
	slices.SortStableFunc(terms, func(a, b Block) int {
		return cmp.Or(a.Reads[len(a.Reads)-1]-b.Reads[len(b.Reads)-1], a.Power-b.Power)
	})
	for blocks := range slices.Chunk(terms, groupUnits) {
		s.groups = append(s.groups, newGroup(f, outputs, nil, blocks))
	}
	for _, unit := range units {
		for blocks := range slices.Chunk(byKind[unit.Kind], groupUnits) {
			s.groups = append(s.groups, newGroup(f, outputs, unit, blocks))
		}
	}
	return s
}

func affineWeights(f Field, outputs int, blocks []Block) simd.Mat {
	column := func(b Block) int {
		if b.Kind == Constant {
			return 0
		}
		return b.Reads[0]
	}
	width := 1
	for _, b := range blocks {
		width = max(width, column(b)+1)
	}
	weights := simd.NewMat(f.Len(outputs), f.Len(width))
	for _, b := range blocks {
		for k := range outputs {
			f.SetEntry(weights, k, column(b), f.Entry(weights, k, column(b))+f.At(b.Out, k))
		}
	}
	return weights
}

func newGroup(f Field, outputs int, unit *Unit, blocks []Block) group {
	g := group{unit: unit, out: simd.NewMat(f.Len(outputs), f.Len(len(blocks))), first: blocks[0].Reads[0]}
	last := g.first
	for j, b := range blocks {
		g.bases = append(g.bases, b.Basis)
		f.setColumn(g.out, j, b.Out)
		g.first, last = min(g.first, slices.Min(b.Reads)), max(last, slices.Max(b.Reads))
	}
	if unit == nil {
		return g
	}
	g.slopes = unit.Slopes(f)
	g.weights = simd.NewMat(f.Len(unit.Projections*len(blocks)), f.Len(last-g.first+1))
	for j, b := range blocks {
		for i := range f.Count(len(b.Weights)) {
			row, column := i/len(b.Reads)*len(blocks)+j, b.Reads[i%len(b.Reads)]-g.first
			f.SetEntry(g.weights, row, column, f.Entry(g.weights, row, column)+f.At(b.Weights, i))
		}
	}
	g.transposed = simd.NewMat(g.weights.Cols, g.weights.Rows)
	simd.Transpose(g.transposed, g.weights)
	return g
}

// Evaluate sets y to the sum of the blocks on the rows of data in x.
func (s *Sum) Evaluate(y, x simd.Mat, scratch *Scratch) {
	for from := 0; from < x.Cols; from += s.rows {
		count := min(s.rows, x.Cols-from)
		x, y := x.ColRange(from, count), y.ColRange(from, count)
		simd.Mul(y, s.affine, x.RowRange(0, s.affine.Cols))
		for i := range s.groups {
			g := &s.groups[i]
			simd.MulAdd(y, g.out, g.values(s.field, x, scratch))
		}
	}
}

func (g *group) values(f Field, x simd.Mat, scratch *Scratch) simd.Mat {
	a := &scratch.activity
	if g.unit == nil {
		a.Z = a.Z.Reuse(g.out.Cols, x.Cols)
		EvaluateTerms(f, a.Z, g.bases, x, scratch)
		return a.Z
	}
	*a = a.Reuse(f, g.unit, len(g.bases), x.Cols)
	x = x.RowRange(f.Len(g.first), g.weights.Cols)
	if x.Cols == 1 { // vectors then run across the units, and add in the same order
		simd.TMul(simd.Dense(1, a.Z.Rows, a.Z.Data), x, g.transposed)
	} else {
		simd.Mul(a.Z, g.weights, x)
	}
	g.unit.activate(f, *a)
	return a.Values(f)
}
