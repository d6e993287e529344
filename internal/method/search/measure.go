package search

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

// A Trial is a model, and the fits of the same kind that stand for it in each fold.
type Trial struct {
	Blocks []network.Block
	Fold   func(fold int) []network.Block
	// Params counts the real numbers that the rows determine.
	Params float64
	// Read, unless nil, turns rows into those that the blocks read.
	Read func(network.Rows) network.Rows
	// Score, unless nil, replaces each row's squared error. Places are the rows' among the problem's, or nil for validation rows.
	Score func(residuals simd.Mat, places []int) []float64
	// Usual, unless nil, marks the problem's rows that are not outliers. With OnlyUsual, the reported errors cover no others.
	Usual     []bool
	OnlyUsual bool
}

// Measured is a stair, and what the choice of size needs to know of it.
type Measured struct {
	Stair
	validate.Candidate
	// UsualErrors is Errors without the outliers.
	UsualErrors []float64
}

// Measure measures a trial on the training rows, and on the plan's held-out ones.
func (p *Problem) Measure(plan *validate.Plan, t Trial) Measured {
	if t.Read == nil {
		t.Read = func(rows network.Rows) network.Rows { return rows }
	}
	if t.Score == nil {
		t.Score = func(residuals simd.Mat, _ []int) []float64 { return loss.SquaredErrors(nil, residuals) }
	}
	all, own := network.Span(0, p.Rows.Len()), t.Read(p.Rows).Residuals(t.Blocks)
	m := Measured{Stair: Stair{Units: network.CountUnits(t.Blocks), Blocks: t.Blocks}}
	m.UsualErrors = network.MeanSquares(counted(own, all, t.Usual))
	m.Errors = m.UsualErrors
	if t.Usual != nil && !t.OnlyUsual {
		m.Errors, t.Usual = network.MeanSquares(own), nil
	}
	m.Candidate = candidate(m.Stair, t.Params, metric.Mean(t.Score(own, all)))
	if plan.Held.Len() == 0 {
		return m
	}
	places := plan.HeldRows()
	residuals := plan.OutOfFold(func(fold int, held network.Rows) simd.Mat { return t.Read(held).Residuals(t.Fold(fold)) })
	m.HeldOut = validate.Summarise(plan.Held, counted(residuals, places, t.Usual), counted(network.Gather(own, places), places, t.Usual), p.Classes)
	if m.HeldOut != nil {
		m.Scores = t.Score(residuals, places)
	}
	return m
}

// counted returns the residuals of those rows, at some places, that count.
func counted(residuals simd.Mat, places []int, counts []bool) simd.Mat {
	if counts == nil || places == nil {
		return residuals
	}
	return network.Gather(residuals, slices.DeleteFunc(network.Span(0, len(places)), func(i int) bool { return !counts[places[i]] }))
}

func candidate(s Stair, params, trainLoss float64) validate.Candidate {
	nonlinear := slices.ContainsFunc(s.Blocks[1:], func(b network.Block) bool { return b.Kind != network.Linear })
	constant := len(s.Blocks) == 1 && s.Blocks[0].Kind == network.Constant
	return validate.Candidate{Constant: constant, Linear: !constant && !nonlinear, Params: params, Loss: trainLoss}
}

// Judge measures a stair that has its training errors, given its residuals on the plan's held-out rows.
func (p *Problem) Judge(plan *validate.Plan, s Stair, residuals simd.Mat) Measured {
	m := Measured{Stair: s, Candidate: candidate(s, 0, metric.Sum(s.Errors))}
	if m.HeldOut = validate.Summarise(plan.Held, residuals, simd.Mat{}, p.Classes); m.HeldOut != nil {
		m.Scores = loss.SquaredErrors(nil, residuals)
	}
	return m
}

// KeepBelow puts the net of the stair below in this one's place, if that has the lower training loss.
func (m *Measured) KeepBelow(below *Measured) {
	if !(m.Loss <= below.Loss) {
		units, searches, pruned := m.Units, m.Searches, m.Pruned
		*m = *below
		m.Units, m.Searches, m.Pruned = units, searches, pruned
	}
}

// StairsOf returns the stairs alone.
func StairsOf(measured []Measured) (stairs []Stair) {
	for _, m := range measured {
		stairs = append(stairs, m.Stair)
	}
	return stairs
}

// MeasureOnAll replaces the stairs' training errors by those on all the rows, of which Rows may be a sample.
// Read, unless nil, is as in a Trial. Revise is then called on each stair but the lowest.
func (p *Problem) MeasureOnAll(ctx context.Context, stairs []Measured, read func(network.Rows) network.Rows, revise func(at int)) error {
	sums := simd.NewMat(len(stairs), p.Rows.Y.Rows)
	for rows, err := range p.Scan(ctx) {
		if err != nil {
			return err
		}
		if read != nil {
			rows = read(rows)
		}
		for i, means := range parallel.Map(p.Pool, len(stairs), func(i int) []float64 { return NewStair(rows, stairs[i].Blocks).Errors }) {
			simd.Axpy(sums.Row(i), float64(rows.Len())/float64(p.Total), means)
		}
	}
	for at := range stairs {
		stairs[at].Errors, stairs[at].Loss = sums.Row(at), metric.Sum(sums.Row(at))
		if at > 0 {
			revise(at)
		}
	}
	return nil
}

// RMSE returns the root of some mean squared errors, by plane, in the targets' units.
func (p *Problem) RMSE(errors []float64) float64 { return math.Sqrt(p.InTargetUnits(errors)) }
