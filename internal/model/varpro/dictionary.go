package varpro

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A Term is a basis with no weights, in a list of those that a signal's networks choose from.
type Term struct {
	network.Basis
	// Sooner is the place of an earlier term of which this is a delay by one sample, or -1.
	Sooner int
	// Stiffness multiplies the decay on its output weights.
	Stiffness float64
}

// A Dictionary is the terms that a signal's networks choose from, and their
// Gram matrix on some rows. It is immutable.
type Dictionary struct {
	rows  network.Rows
	terms []Term
	// bases has the same terms, as package network takes them.
	bases []network.Basis
	pool  *parallel.Pool
	// dots has the dot products of the terms' planes with their own and then y's.
	dots simd.Mat
}

// NewDictionary prepares terms on rows that are runs of consecutive samples, each beginning at one of starts.
//
// The product of two delayed terms is that of the sooner two, but for the ends
// of the runs. So only the terms that are no delay of another take a pass over the rows.
func NewDictionary(ctx context.Context, pool *parallel.Pool, rows network.Rows, starts []int, terms []Term) *Dictionary {
	f, n := rows.Field, rows.Field.Len(len(terms))
	d := &Dictionary{rows: rows, terms: terms, pool: pool, dots: simd.NewMat(n, n+rows.Y.Rows)}
	var heads, sooner []int
	for i, term := range terms {
		d.bases, sooner = append(d.bases, term.Basis), append(sooner, term.Sooner)
		if term.Sooner < 0 {
			heads = append(heads, i)
		}
	}
	direct := d.dotsWith(ctx, f.Len(len(heads))+rows.Y.Rows, func(planes simd.Mat, rows network.Rows, _ int, scratch *network.Scratch) {
		network.EvaluateTerms(f, planes, d.pick(heads), rows.X, scratch)
		planes.RowRange(f.Len(len(heads)), rows.Y.Rows).Copy(rows.Y)
	})
	d.sumEnds(starts, sooner)
	plane := func(terms []int, p int) int { return f.Len(terms[f.Count(p)]) + p%int(f) }
	headPlanes := 0
	for p := range n {
		row := d.dots.Row(p)
		if sooner[f.Count(p)] < 0 {
			copy(row, direct.Row(headPlanes))
			headPlanes++
		} else {
			above, head := d.dots.Row(plane(sooner, p)), 0
			for q := range n {
				if sooner[f.Count(q)] >= 0 {
					row[q] += above[plane(sooner, q)]
				} else {
					row[q] = direct.At(head, p)
					head++
				}
			}
		}
		for k := range rows.Y.Rows {
			row[n+k] = direct.At(f.Len(len(heads))+k, p)
		}
	}
	return d
}

// sumEnds sets dots to what delaying two terms adds to their product: it gains each run's first row, and loses its last.
func (d *Dictionary) sumEnds(starts, sooner []int) {
	f, n := d.rows.Field, d.dots.Rows
	var ends, sources []int
	for _, next := range slices.Concat(starts[1:], []int{d.rows.Len()}) {
		ends = append(ends, next-1)
	}
	for _, source := range sooner {
		sources = append(sources, max(source, 0))
	}
	values := simd.NewMat(n, 2*len(starts))
	network.EvaluateTerms(f, values.ColRange(0, len(starts)), d.bases, network.Gather(d.rows.X, starts), new(network.Scratch))
	network.EvaluateTerms(f, values.ColRange(len(starts), len(ends)), d.pick(sources), network.Gather(d.rows.X, ends), new(network.Scratch))
	signed := simd.NewMat(values.Cols, n)
	simd.Transpose(signed, values)
	signed.RowRange(len(starts), len(ends)).Scale(-1)
	simd.Mul(d.dots.ColRange(0, n), values, signed)
}

// dotsWith returns the dot products of some planes with the terms'. Fill sets those planes for the rows from a given one on.
func (d *Dictionary) dotsWith(ctx context.Context, count int, fill func(planes simd.Mat, rows network.Rows, from int, scratch *network.Scratch)) simd.Mat {
	const shares, together = 8, 30
	f, blocks := d.rows.Field, (d.rows.Len()+blockRows-1)/blockRows
	sums := parallel.Map(d.pool, min(shares, blocks), func(share int) simd.Mat {
		sum := simd.NewMat(count, d.dots.Rows)
		var planes, values simd.Mat
		var scratch network.Scratch
		for b := share; b < blocks && ctx.Err() == nil; b += shares {
			rows := d.rows.Slice(b*blockRows, blockRows)
			planes = planes.Reuse(count, rows.Len())
			fill(planes, rows, b*blockRows, &scratch)
			for first := 0; first < len(d.terms); first += together {
				terms := d.bases[first:min(first+together, len(d.terms))]
				values = values.Reuse(f.Len(len(terms)), rows.Len())
				network.EvaluateTerms(f, values, terms, rows.X, &scratch)
				simd.MulAddT(sum.ColRange(f.Len(first), values.Rows), planes, values)
			}
		}
		return sum
	})
	for _, sum := range sums[1:] {
		sums[0].AddScaled(1, sum)
	}
	return sums[0]
}

func (d *Dictionary) pick(places []int) []network.Basis {
	terms := make([]network.Basis, len(places))
	for i, place := range places {
		terms[i] = d.bases[place]
	}
	return terms
}

// NewUnitData prepares rows for networks of no terms yet, and of units that read any given columns.
func NewUnitData(rows network.Rows, reads []int) *Data {
	f := rows.Field
	d := &Data{field: f, reads: reads, x: simd.NewMat(f.Len(len(reads)), rows.Len()), y: rows.Y, fixed: simd.NewMat(0, rows.Len())}
	d.shares = sharesOf(d.x)
	for i, column := range reads {
		f.Planes(d.x, i, 1).Copy(f.Planes(rows.X, column, 1))
	}
	return d
}

// WithTerms returns the same data for networks of some of a dictionary's terms, given
// the rows that it was made from: the dictionary's own, or another number of them.
// It takes over the storage of spent, unless that is nil.
func (d *Data) WithTerms(rows network.Rows, dictionary *Dictionary, places []int, spent *Data) *Data {
	terms := dictionary.pick(places)
	other := Data{field: d.field, reads: d.reads, x: d.x, y: d.y, shares: d.shares, terms: terms}
	for _, place := range places {
		other.stiffness = append(other.stiffness, dictionary.terms[place].Stiffness)
	}
	if spent != nil {
		other.fixed = spent.fixed
	}
	other.fixed = other.fixed.Reuse(d.field.Len(len(terms)), rows.Len())
	var scratch network.Scratch
	for from := 0; from < rows.Len(); from += blockRows {
		block := rows.Slice(from, blockRows)
		network.EvaluateTerms(d.field, other.fixed.ColRange(from, block.Len()), terms, block.X, &scratch)
	}
	if rows.Len() != dictionary.rows.Len() {
		other.sumFixed()
		return &other
	}
	var planes []int
	for _, place := range places {
		planes = append(planes, network.Span(d.field.Len(place), int(d.field))...)
	}
	columns := slices.Concat(planes, network.Span(dictionary.dots.Rows, d.y.Rows))
	other.fixedDots = simd.NewMat(len(planes), len(columns))
	for i, plane := range planes {
		for j, column := range columns {
			other.fixedDots.Set(i, j, dictionary.dots.At(plane, column))
		}
	}
	return &other
}
