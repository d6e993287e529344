package varpro

import (
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Under the log loss the output weights still have one optimum for any hidden ones, though it takes a few steps to find.
// Each Step linearises the loss, and least squares on those rows gives both the start for that and its Hessian.
// The residuals are then set so that their gradient is the deviance's own, and the rest of the solver goes on as before.

// constantDecay is a weak prior on the constant's logits, since a fold may have no row of some class.
const constantDecay = 0.01

// NewLogisticData is NewData under a loss whose sums are logits. A net's Squares is then its deviance.
func NewLogisticData(l loss.Loss, rows network.Rows, terms []network.Basis, first, count int) *Data {
	truth := l.Labelled(rows)
	rows.Weights = nil
	d := NewData(rows, terms, first, count)
	d.truth, d.dispersion = &truth, truth.Dispersion()
	return d
}

// Noise returns the variance of a value to fit, as a net's errors show it. The log loss fixes it.
func (d *Data) Noise(net Net) float64 {
	if d.truth != nil {
		return d.dispersion
	}
	return net.Squares / float64(d.Values())
}

// loadLogits starts from a net's own logits if it has been solved, and otherwise from the classes' shares.
func (s *Solver) loadLogits(net Net) bool {
	d := s.plain
	s.logits = s.logits.Reuse(d.y.Rows, d.Rows())
	solved := net.Out.Cols == d.fixed.Rows+s.hidden.Units
	s.refined = simd.Mat{}
	if solved {
		s.refined = loss.Dense(net.Out)
	}
	means := d.truth.MeanLogits()
	for i := range s.blocks {
		b := &s.blocks[i]
		s.hidden.Activate(&b.activity, b.of(d.x))
		if solved {
			s.setLogits(b, net.Out)
			continue
		}
		for k, mean := range means {
			fill(b.of(s.logits).Row(k), mean)
		}
	}
	return s.relinearise() && (solved || s.relinearise())
}

func fill(values []float64, value float64) {
	for i := range values {
		values[i] = value
	}
}

func (s *Solver) setLogits(b *block, out simd.Mat) {
	terms := s.plain.fixed.Rows
	simd.Mul(b.of(s.logits), out.ColRange(0, terms), b.of(s.plain.fixed))
	simd.MulAdd(b.of(s.logits), out.ColRange(terms, s.hidden.Units), s.hidden.Values(&b.activity))
}

// relinearise weighs the rows for the logits as they stand, and solves again.
func (s *Solver) relinearise() bool {
	working := *s.plain
	working.y, s.factors = s.plain.truth.Linearise(s.logits)
	s.data = s.reweighed.reweigh(&working, s.factors)
	return s.solve(nil)
}

// refine takes the output weights from least squares to the log loss's optimum. It sets the deviance and the residuals, and returns their penalty.
func (s *Solver) refine() (penalty float64) {
	const steps, enough = 8, 1e-5
	columns := s.out.Cols
	regression := loss.Regression{Pass: s.pass, Decay: make([]float64, columns), Factor: s.linear.ColRange(0, columns)}
	for i := range regression.Decay {
		regression.Decay[i] = s.outDecay(i)
	}
	out := loss.Dense(s.out)
	if s.refined.Rows > 1 { // least squares is then a rougher start, often, than the weights before the move
		s.refined = regression.Better(out, s.refined)
	} else {
		s.refined = out
	}
	s.net.Squares, penalty, _ = regression.Refine(s.ctx, s.refined, steps, enough)
	s.out.Copy(s.refined)
	for k := range s.residuals.Rows {
		plane := s.residuals.Row(k)
		for row, factor := range s.factors {
			plane[row] /= factor
		}
	}
	return penalty
}

func (s *Solver) pass(out, gradient simd.Mat) (deviance float64) {
	d, terms := s.plain, s.plain.fixed.Rows
	sums := s.sum(out.Rows, out.Cols+1, func(sum simd.Mat, b *block, _ *share) {
		s.setLogits(b, out)
		blame := b.of(s.residuals)
		blame.Copy(b.of(s.logits))
		sum.Add(0, out.Cols, d.truth.Slice(b.from, b.rows).Blame(blame))
		simd.MulAddT(sum.ColRange(0, terms), blame, b.of(d.fixed))
		simd.MulAddT(sum.ColRange(terms, s.hidden.Units), blame, s.hidden.Values(&b.activity))
	})
	gradient.Copy(sums.ColRange(0, out.Cols))
	return sums.At(0, out.Cols)
}

// deviances returns each row's, with its weight.
func (s *Solver) deviances() []float64 {
	truth, scores := s.plain.truth, make([]float64, s.logits.Cols)
	loss.Deviance(s.logits.Clone(), truth.Labels, nil, scores)
	if truth.Weights != nil {
		simd.Times(scores, scores, truth.Weights)
	}
	return scores
}
