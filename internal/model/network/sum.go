package network

import (
	"cmp"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

const (
	// With these sizes a batch's activity stays in the second-level cache.
	sumRows    = 240
	batchUnits = 60
)

// A Sum is a list of blocks arranged for fast evaluation. It is immutable.
// A row's result does not depend on which other rows are evaluated with it.
type Sum struct {
	field Field
	// affine holds the constant and the linear terms.
	affine  simd.Mat
	batches []batch
	centres []centreBatch
	// rows is how many are evaluated together.
	rows int
}

// A batch is some units of one kind, or else some terms, and their output weights.
type batch struct {
	terms []Basis
	units Packed
	// first is the first column of X that the units read.
	first int
	out   simd.Mat
}

// Scratch is working memory, which grows to fit. Its zero value is ready to use.
type Scratch struct {
	activity Activity
	envelope simd.Mat
	// Only kernel units need these.
	read, distances simd.Mat
	// Only derivatives need these.
	slopes, byProjection simd.Mat
}

// Compile arranges blocks for evaluation.
func Compile(f Field, outputs int, blocks []Block) *Sum {
	var affine, terms, centred []Block
	byKind := map[Kind][]Block{}
	for _, b := range blocks {
		switch {
		case b.isAffine():
			affine = append(affine, b)
		case b.Kind.Kernel() != nil:
			centred = append(centred, b)
		case b.Kind.Unit() == nil:
			terms = append(terms, b)
		default:
			byKind[b.Kind] = append(byKind[b.Kind], b)
		}
	}
	s := &Sum{field: f, affine: affineWeights(f, outputs, affine), centres: batchCentres(centred), rows: sumRows}
	if 3*f.Len(len(terms)+CountUnits(blocks)) <= batchUnits {
		s.rows *= 3
	}
	// In this order, envelope terms share their square roots.
	slices.SortStableFunc(terms, func(a, b Block) int {
		return cmp.Or(a.Reads[len(a.Reads)-1]-b.Reads[len(b.Reads)-1], a.Power-b.Power)
	})
	for blocks := range slices.Chunk(terms, batchUnits) {
		s.batches = append(s.batches, newBatch(f, outputs, blocks))
	}
	for _, unit := range units {
		for blocks := range slices.Chunk(byKind[unit.Kind], batchUnits) {
			s.batches = append(s.batches, newBatch(f, outputs, blocks))
		}
	}
	return s
}

func affineWeights(f Field, outputs int, blocks []Block) simd.Mat {
	width := 1
	for _, b := range blocks {
		width = max(width, b.column()+1)
	}
	weights := simd.NewMat(f.Len(outputs), f.Len(width))
	for _, b := range blocks {
		for k := range outputs {
			f.SetEntry(weights, k, b.column(), f.Entry(weights, k, b.column())+f.At(b.Out, k))
		}
	}
	return weights
}

func newBatch(f Field, outputs int, blocks []Block) batch {
	b, bases := batch{out: simd.NewMat(f.Len(outputs), f.Len(len(blocks)))}, make([]Basis, len(blocks))
	for j, block := range blocks {
		bases[j] = block.Basis
		f.setColumn(b.out, j, block.Out)
	}
	if bases[0].Kind.Unit() == nil {
		b.terms = bases
		return b
	}
	layer := LayerOf(f, bases)
	b.units, b.first = layer.Pack(Packed{}), layer.Reads[0]
	b.units.transposed = simd.NewMat(b.units.Matrix.Cols, b.units.Matrix.Rows)
	simd.Transpose(b.units.transposed, b.units.Matrix)
	return b
}

// Evaluate sets y to the sum of the blocks on the rows of data in x.
func (s *Sum) Evaluate(y, x simd.Mat, scratch *Scratch) {
	for from := 0; from < x.Cols; from += s.rows {
		count := min(s.rows, x.Cols-from)
		x, y := x.ColRange(from, count), y.ColRange(from, count)
		simd.Mul(y, s.affine, x.RowRange(0, s.affine.Cols))
		for i := range s.batches {
			b := &s.batches[i]
			simd.MulAdd(y, b.out, b.values(s.field, x, scratch))
		}
		for i := range s.centres {
			b := &s.centres[i]
			simd.MulAdd(y, b.out, b.apply(b.kernel.Profile, s.field, x, scratch))
		}
	}
}

func (b *batch) values(f Field, x simd.Mat, scratch *Scratch) simd.Mat {
	a := &scratch.activity
	if b.terms == nil {
		return b.units.Activate(a, x.RowRange(f.Len(b.first), b.units.Matrix.Cols))
	}
	a.Z = a.Z.Reuse(b.out.Cols, x.Cols)
	EvaluateTerms(f, a.Z, b.terms, x, scratch)
	return a.Z
}
