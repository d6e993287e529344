package search

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// A Trial is a model, and the fits of the same kind that stand for it in each fold.
type Trial struct {
	Net  encode.Net
	Fold func(fold int) encode.Net
	// Params counts the real numbers that the rows determine.
	Params float64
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
	// OutOfFold is the residuals on the held-out rows, by which it is judged.
	OutOfFold simd.Mat
}

// Measure measures a trial on the training rows, and on the plan's held-out ones.
func (p *Problem) Measure(plan *validate.Plan, t Trial) Measured {
	if t.Score == nil {
		t.Score = func(residuals simd.Mat, _ []int) []float64 { return loss.SquaredErrors(nil, residuals) }
	}
	all := network.Span(0, p.Rows.Len())
	own := t.Net.Residuals(p.Rows)
	shifts := p.Links.Shifts(counted(own, all, t.Usual))
	own, scored := p.Links.Errors(own, p.Rows.Y, shifts)
	m := Measured{Stair: Stair{Units: network.CountUnits(t.Net.Blocks), Net: t.Net.Shifted(shifts)}}
	m.UsualErrors = network.MeanSquares(counted(own, all, t.Usual))
	m.Errors = m.UsualErrors
	if t.Usual != nil && !t.OnlyUsual {
		m.Errors, t.Usual = network.MeanSquares(own), nil
	}
	m.Candidate = candidate(m.Stair, t.Params, metric.Mean(t.Score(scored, all)))
	if plan.Held.Len() == 0 {
		return m
	}
	places := plan.HeldRows()
	residuals := plan.OutOfFold(func(fold int, held network.Rows) simd.Mat { return t.Fold(fold).Residuals(held) })
	residuals, scored = p.Links.Errors(residuals, plan.Held.Y, shifts)
	m.HeldOut = validate.Summarise(plan.Held, counted(residuals, places, t.Usual), counted(network.Gather(own, places), places, t.Usual), p.Classes)
	if m.HeldOut != nil {
		m.HeldOut.Relative = p.Links.RelativeErrors(counted(scored, places, t.Usual))
		m.Scores, m.OutOfFold = t.Score(scored, places), scored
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
func (p *Problem) MeasureOnAll(ctx context.Context, stairs []Measured) error {
	sums := simd.NewMat(len(stairs), p.Rows.Y.Rows)
	for rows, err := range p.Scan(ctx) {
		if err != nil {
			return err
		}
		p.Pool.For(len(stairs), func(i int) {
			residuals, _ := p.Links.Errors(stairs[i].Residuals(rows), rows.Y, nil)
			simd.Axpy(sums.Row(i), float64(rows.Len())/float64(p.Total), network.MeanSquares(residuals))
		})
	}
	for at := range stairs {
		stairs[at].Errors, stairs[at].Loss = sums.Row(at), metric.Sum(sums.Row(at))
	}
	return nil
}

// Params returns how many real numbers it takes to predict with a net.
func (p *Problem) Params(net encode.Net) int {
	count := net.Params(p.Rows.Field, p.Rows.Features())
	if len(net.Blocks) > 1 {
		count += p.WarpParams
	}
	return count
}

// RMSE returns the root of some mean squared errors, by plane, in the targets' units.
func (p *Problem) RMSE(errors []float64) float64 { return math.Sqrt(p.InTargetUnits(errors)) }
