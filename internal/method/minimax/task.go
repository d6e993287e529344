package minimax

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
)

// A task is real rows as least squares, weighted so that errors which the limit counts alike cost about alike.
type task struct {
	// rows has the weights, and each plane of its Y has been multiplied by its gain.
	rows   network.Rows
	gains  []float64
	degree int
	data   *varpro.Data
}

// newTask finds how fast each miss grows with its residual, and splits that into a factor for each target and one for each row.
func (s *searcher) newTask(rows network.Rows, degree int) task {
	const nudge = 1e-4
	nudges := simd.Dense(rows.Y.Rows, rows.Len(), slices.Repeat([]float64{nudge}, rows.Y.Rows*rows.Len()))
	slopes := s.Misses(nudges, rows.Y)
	t := task{rows: rows, gains: network.Mean(slopes), degree: degree}
	for k, mean := range t.gains {
		simd.Scale(slopes.Row(k), 1/mean, slopes.Row(k))
	}
	simd.Scale(t.gains, 1/metric.Mean(t.gains), t.gains)
	t.rows.Y, t.rows.Weights = rows.Y.Clone(), largest(slopes)
	for k, gain := range t.gains {
		simd.Scale(t.rows.Y.Row(k), gain, t.rows.Y.Row(k))
	}
	t.data = t.weighted(t.rows.Weights)
	return t
}

// weighted returns the task's data with other factors on the rows' errors.
func (t task) weighted(factors []float64) *varpro.Data {
	t.rows.Weights = factors
	return varpro.NewData(t.rows, terms(t.degree, t.rows), 0, 1+t.rows.Features())
}

// terms returns the constant and each feature's powers up to a degree. An envelope term x|y|ᵏ of an even k is a power of y, if x is y or 1.
func terms(degree int, rows network.Rows) []network.Basis {
	bases := network.Affine(min(degree, 1) * rows.Features())
	for power := 2; power <= degree; power++ {
		for _, feature := range network.Span(1, rows.Features()) {
			odd := power % 2
			bases = append(bases, network.Basis{Kind: network.Envelope, Reads: []int{odd * feature, feature}, Power: power - odd})
		}
	}
	return bases
}

// decay returns that for a net with some sum of squared errors.
func (t task) decay(squares float64) varpro.Decay { return t.data.Uniform(tuning.decay * squares) }

func (t task) idleUnit(kind network.Kind) network.Layer {
	none := t.data.Layer(kind, nil)
	return none.WithWeights(make([]float64, none.Width()))
}

// bounded gives an exponential the bias that makes it 1 at most on the rows, as the other kinds are.
func (t task) bounded(unit network.Layer) network.Layer {
	if unit.Kind() == network.Exp {
		unit.Weights[0] -= t.peak(unit.Weights)
	}
	return unit
}

// peak returns the highest value on the rows of a unit's weighted sum.
func (t task) peak(weights []float64) float64 {
	sums := simd.NewMat(1, t.rows.Len())
	simd.Mul(sums, simd.Dense(1, len(weights), weights), t.rows.X)
	return slices.Max(sums.Row(0))
}

// model returns a solved net as a model of the rows without their gains.
func (t task) model(n varpro.Net) encode.Net {
	blocks := t.data.Blocks(n)
	for _, block := range blocks {
		for k, gain := range t.gains {
			block.Out[k] /= gain
		}
	}
	return t.withoutExpBiases(blocks)
}

// withoutExpBiases takes over some blocks, and saves the parameter that is each exponential's bias by folding it into the output weights.
// A steep unit would then go beyond single precision, so it reads a copy of a feature whose scaling is centred where it peaks.
func (t task) withoutExpBiases(blocks []network.Block) encode.Net {
	const steep = 30
	n := encode.Net{Blocks: blocks}
	for i := range blocks {
		b := &blocks[i]
		if b.Kind != network.Exp {
			continue
		}
		bias, rise := b.Weights[0], t.peak(b.Weights)-b.Weights[0]
		b.Reads, b.Weights = slices.Clone(b.Reads[1:]), b.Weights[1:]
		if math.Abs(rise) > steep {
			weight := slices.MaxFunc(b.Weights, func(v, w float64) int { return cmp.Compare(math.Abs(v), math.Abs(w)) })
			read := &b.Reads[slices.Index(b.Weights, weight)]
			n.Derived = append(n.Derived, encode.Derived{Plane: *read, Shift: rise / weight, Width: 1})
			*read, bias = t.rows.Features()+len(n.Derived), bias+rise
		}
		simd.Scale(b.Out, math.Exp(bias), b.Out)
	}
	return n
}
