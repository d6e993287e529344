package varpro

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

const (
	// A block of rows is worked on together, in cache.
	blockRows = 256
	// Blocks are dealt into shares, which threads take. The deal depends only on
	// the number of rows, and the shares' sums are added in order.
	shareBlocks, maxShares = 2, 16
	// The shares' Gram matrices together hold at most this many values.
	maxSharedValues = 1 << 23
	// Less work than this, in operations, is done sooner than another thread could start on it.
	worthSharing = 2e6
	// roundingRidge, times its diagonal, keeps a Gram matrix positive definite.
	roundingRidge = 1e-14
)

// A Solver holds one net at a time, and the memory to improve it.
type Solver struct {
	pool *parallel.Pool
	ctx  context.Context
	// plain is the data as given. Under the heavy-tailed loss or the log loss, data is reweighed, its copy with those factors.
	plain, data *Data
	reweighed   Data
	factors     []float64

	net Net
	// hidden is the net's layer, and candidates those that Gains is trying.
	hidden, candidates network.Packed

	blocks []block
	shares []share
	// residuals is f - y, weighted.
	residuals simd.Mat
	// Under the log loss, logits is f, and refined has the last output weights.
	logits, refined simd.Mat
	// The square of linear is the Cholesky factor of the output weights' normal equations.
	linear simd.Mat

	// sketch works on a sample of the rows.
	sketch *Solver

	stepper
}

// A block is the units' state on a run of rows.
type block struct {
	from, rows int
	activity   network.Activity
	// values is the units' values, weighted; weighted is its storage when there are weights.
	values, weighted simd.Mat
}

// A share is one task's blocks and working memory.
type share struct {
	blocks                                     []block
	sum, slopes, bends, blame, products, pairs simd.Mat
	activity                                   network.Activity
}

// NewSolver returns a solver that spreads many rows over the pool's idle threads.
// Its steps end once they gain less than the share enough of the loss.
func NewSolver(pool *parallel.Pool, enough float64) *Solver {
	return &Solver{pool: pool, enough: enough}
}

// Load takes up a net and solves for its output weights. It reports false if the net overflows.
// Once ctx ends, the solver's results are cut short and mean nothing.
func (s *Solver) Load(ctx context.Context, data *Data, net Net) bool {
	s.ctx = ctx
	s.plain, s.data = data, data
	s.net, s.hidden = net, net.Pack(s.hidden)
	s.residuals = s.residuals.Reuse(data.y.Rows, data.Rows())

	count := (data.Rows() + blockRows - 1) / blockRows
	s.blocks = resize(s.blocks, count)
	for i := range s.blocks {
		s.blocks[i].from, s.blocks[i].rows = i*blockRows, min(blockRows, data.Rows()-i*blockRows)
	}
	shares, columns := 1, data.columns(net, net.Units())
	for shares < maxShares && 2*shares*shareBlocks <= count+1 && (shares == 1 || 2*shares*columns*columns <= maxSharedValues) {
		shares *= 2
	}
	s.shares = resize(s.shares, shares)
	for i := range s.shares {
		s.shares[i].blocks = s.blocks[i*count/shares : (i+1)*count/shares]
	}
	if data.truth != nil {
		return s.loadLogits(net)
	}
	return s.moveTo(net.Weights)
}

// resize keeps the elements beyond a slice's length, and so their storage.
func resize[T any](s []T, n int) []T {
	s = s[:cap(s)]
	return append(s, make([]T, max(0, n-len(s)))...)[:n]
}

// Net returns the net as it stands.
func (s *Solver) Net() Net {
	net := s.net
	net.Out = net.Out.Clone()
	return net
}

// sum returns the total of what add adds to a matrix of the given shape for each block.
// It is valid until the next sum.
func (s *Solver) sum(rows, cols int, add func(sum simd.Mat, b *block, scratch *share)) simd.Mat {
	s.share(float64(s.data.Rows())*float64(2*rows*cols+100*s.hidden.Units), len(s.shares), func(i int) {
		sh := &s.shares[i]
		sh.sum = sh.sum.Reuse(rows, cols)
		clear(sh.sum.Data)
		for b := 0; b < len(sh.blocks) && s.ctx.Err() == nil; b++ {
			add(sh.sum, &sh.blocks[b], sh)
		}
	})
	const piece = 1 << 15
	total := s.shares[0].sum
	s.pool.For(1+len(total.Data)/piece, func(i int) {
		to := total.Data[i*piece : min((i+1)*piece, len(total.Data))]
		for k := 1; k < len(s.shares); k++ {
			simd.Axpy(to, 1, s.shares[k].sum.Data[i*piece:])
		}
	})
	return total
}

// share runs tasks, on the pool if their work is worth it.
func (s *Solver) share(work float64, tasks int, task func(int)) {
	if work >= worthSharing {
		s.pool.For(tasks, task)
		return
	}
	for i := range tasks {
		task(i)
	}
}

func (b *block) of(planes simd.Mat) simd.Mat { return planes.ColRange(b.from, b.rows) }

// weigh applies the row weights, if there are any, to planes of a block.
func (s *Solver) weigh(planes simd.Mat, b *block) {
	if s.data.weights != nil {
		network.Weigh(planes, s.data.weights[b.from:])
	}
}

// moveTo sets the hidden weights, and solves for the rest.
func (s *Solver) moveTo(hidden []float64) bool {
	s.net.Weights = hidden
	s.hidden.SetWeights(hidden)
	return s.solve(func(b *block) { s.hidden.Activate(&b.activity, b.of(s.data.x)) })
}

// solve sets the output weights, the residuals and the loss, having run activate, unless it is nil, on each block.
func (s *Solver) solve(activate func(*block)) bool {
	d, f := s.data, s.data.field
	terms, units, outputs := d.fixed.Rows, f.Len(s.hidden.Units), d.y.Rows
	n := terms + units
	dots := s.sum(n, units+outputs, func(sum simd.Mat, b *block, _ *share) {
		if activate != nil {
			activate(b)
		}
		b.values = s.hidden.Values(&b.activity)
		if s.data.weights != nil {
			b.weighted = b.weighted.Reuse(units, b.rows)
			b.weighted.Copy(b.values)
			s.weigh(b.weighted, b)
			b.values = b.weighted
		}
		simd.MulAddT(sum.View(0, 0, terms, units), b.of(d.fixed), b.values)
		simd.GramAdd(sum.View(terms, 0, units, units), b.values)
		simd.MulAddT(sum.View(terms, units, units, outputs), b.values, b.of(d.y))
	})
	s.linear = s.linear.Reuse(n, n+outputs)
	s.linear.ColRange(terms, units+outputs).Copy(dots)
	s.linear.View(0, 0, terms, terms).Copy(d.fixedDots.ColRange(0, terms))
	s.linear.View(0, n, terms, outputs).Copy(d.fixedDots.ColRange(terms, outputs))
	s.linear.ColRange(0, n).Mirror()
	f.ToInner(s.linear)
	for i := range n {
		s.linear.Add(i, i, s.outDecay(f.Count(i))+roundingRidge*s.linear.At(i, i)+math.SmallestNonzeroFloat64)
	}
	s.net.Loss = math.Inf(1)
	if s.ctx.Err() != nil || !linalg.Cholesky(s.linear) {
		return false
	}
	penalty := s.solveOutputs()
	if d.truth != nil {
		penalty = s.refine()
	} else {
		s.setResiduals()
	}
	if loss := s.net.Squares + (penalty + s.net.hiddenPenalty()); network.Finite(loss) {
		s.net.Loss = loss
	}
	return !math.IsInf(s.net.Loss, 0)
}

// setResiduals also sets the net's Squares.
func (s *Solver) setResiduals() {
	d := s.data
	s.net.Squares = s.sum(1, 1, func(sum simd.Mat, b *block, _ *share) {
		residuals := b.of(s.residuals)
		simd.Mul(residuals, s.out.ColRange(0, d.fixed.Rows), b.of(d.fixed))
		simd.MulAdd(residuals, s.unitsOut(), b.values)
		residuals.AddScaled(-1, b.of(d.y))
		sum.Add(0, 0, residuals.SumSquares())
	}).At(0, 0)
}

// solveOutputs finishes solving the factorised normal equations, and returns the output weights' penalty.
func (s *Solver) solveOutputs() (penalty float64) {
	f, n := s.data.field, s.linear.Rows
	s.out, s.column = s.out.Reuse(s.data.y.Rows, n), resize(s.column, n)
	for k := range f.Count(s.out.Rows) {
		for i := range s.column {
			s.column[i] = s.linear.At(i, n+f.Len(k))
		}
		linalg.Solve(s.linear, s.column)
		f.SetRow(s.out, k, 0, s.column)
		for i, v := range s.column {
			penalty += s.outDecay(f.Count(i)) * v * v
		}
	}
	s.net.Out = s.out
	return penalty
}

func (s *Solver) unitsOut() simd.Mat {
	return s.out.ColRange(s.data.fixed.Rows, s.data.field.Len(s.hidden.Units))
}

// outDecay returns the decay on the output weights of a term or, past those, a unit.
func (s *Solver) outDecay(block int) float64 {
	switch {
	case block >= len(s.data.terms):
		return s.net.Decay.Units
	case s.data.terms[block].Kind == network.Constant && s.data.truth != nil:
		return constantDecay
	case s.data.terms[block].Kind == network.Constant:
		return 0
	case s.data.stiffness != nil:
		return s.net.Decay.Terms * s.data.stiffness[block]
	}
	return s.net.Decay.Terms
}

// input returns which column element i of the hidden weights reads.
func (n *Net) input(i int) int { return n.Field.Count(i) % len(n.Reads) }

func (n *Net) hiddenPenalty() (penalty float64) {
	for i, w := range n.Weights {
		penalty += n.Decay.Inputs[n.input(i)] * w * w
	}
	return penalty
}

// Squares returns the net's sum of |error|².
func (s *Solver) Squares() float64 { return s.net.Squares }
