package search

import (
	"cmp"
	"context"
	"math"
	"slices"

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
	// Score, unless nil, replaces the problem's.
	Score func(residuals simd.Mat, rows network.Rows, places []int) []float64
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

// Scores returns the weighted loss on each of some rows, given their residuals.
func (p *Problem) Scores(residuals simd.Mat, rows network.Rows) []float64 {
	return weighed(p.Loss.Scores(residuals, rows.Y), rows)
}

func weighed(scores []float64, rows network.Rows) []float64 {
	if rows.Weights != nil {
		simd.Times(scores, scores, rows.RowWeights())
	}
	return scores
}

// Measure measures a trial on the training rows, and on the plan's held-out ones.
func (p *Problem) Measure(plan *validate.Plan, t Trial) Measured {
	if t.Score == nil {
		t.Score = func(residuals simd.Mat, rows network.Rows, _ []int) []float64 { return p.Scores(residuals, rows) }
	}
	all := network.Span(0, p.Rows.Len())
	unlinked, usual := t.Net.ResidualsOn(p.Pool, p.Rows), countedAmong(all, t.Usual)
	usualRows := usual.rows(p.Rows)
	shifts := p.Links.Shifts(usualRows, usual.of(unlinked))
	own, scored := p.Links.Errors(unlinked, p.Rows.Y, shifts)
	errors := p.Loss.Errors(own, p.Rows.Y)
	m := Measured{Units: network.CountUnits(t.Net.Blocks), Net: t.Net.Shifted(shifts)}
	m.UsualErrors = usualRows.MeanSquares(usual.of(errors))
	m.Errors = m.UsualErrors
	if t.Usual != nil && !t.OnlyUsual {
		m.Errors, t.Usual = p.Rows.MeanSquares(errors), nil
	}
	m.Candidate = candidate(m.Stair, t.Params, metric.Mean(t.Score(scored, p.Rows, all)))
	if p.Loss.Logits {
		m.LogLoss = m.Loss / 2
	}
	if plan.Held.Len() == 0 {
		return m
	}
	places := plan.HeldRows()
	folds := plan.OutOfFold(func(fold int, held network.Rows) simd.Mat { return t.Fold(fold).ResidualsOn(p.Pool, held) })
	residuals, scored := p.Links.Errors(folds, plan.Held.Y, shifts)
	reported := countedAmong(places, t.Usual)
	held := reported.rows(plan.Held)
	var deviances []float64
	m.HeldOut, deviances = validate.Summarise(p.Loss, plan, held, reported.of(residuals), reported.of(network.Gather(own, places)))
	if m.HeldOut != nil {
		m.HeldOut.Relative = p.Links.RelativeErrors(held.MeanSquares(reported.of(scored)))
		m.Scores, m.OutOfFold = t.Score(scored, plan.Held, places), scored
		p.Keep(m.HeldOut, validate.OutOfFold{
			Residuals: shifted(reported.of(folds), shifts), Own: shifted(reported.of(network.Gather(unlinked, places)), shifts),
			Places: reported.places(places), Clusters: reported.places(plan.Clusters()),
		})
	}
	if deviances != nil {
		m.Scores = weighed(deviances, held)
		m.Net = m.Calibrated(m.HeldOut.Classified.Calibration)
		own = m.ResidualsOn(p.Pool, p.Rows)
		m.Errors, m.LogLoss = p.Rows.MeanSquares(p.Loss.Errors(own, p.Rows.Y)), metric.Mean(p.Scores(own, p.Rows))/2
	}
	return m
}

// Keep keeps a stair's errors on each held-out row, if those are a table's. A classifier has its probabilities instead.
func (p *Problem) Keep(held *validate.HeldOut, errors validate.OutOfFold) {
	if p.Loss.Shares != nil {
		errors = validate.OutOfFold{Places: errors.Places}
	}
	if held != nil && p.Signal == nil {
		held.OutOfFold = &errors
	}
}

// shifted returns planes with a shift added to each, unless those are nil.
func shifted(planes simd.Mat, shifts []float64) simd.Mat {
	if shifts != nil {
		planes = planes.Clone()
	}
	for p, shift := range shifts {
		simd.Affine(planes.Row(p), planes.Row(p), shift, 1, 0)
	}
	return planes
}

// A selection lists those of some rows that count, or is nil if all do.
type selection []int

// countedAmong selects among the rows at some places.
func countedAmong(places []int, counts []bool) selection {
	if counts == nil || places == nil {
		return nil
	}
	return slices.DeleteFunc(network.Span(0, len(places)), func(i int) bool { return !counts[places[i]] })
}

func (s selection) of(planes simd.Mat) simd.Mat {
	if s == nil {
		return planes
	}
	return network.Gather(planes, s)
}

func (s selection) places(all []int) (kept []int) {
	if s == nil {
		return all
	}
	for _, i := range s {
		kept = append(kept, all[i])
	}
	return kept
}

func (s selection) rows(rows network.Rows) network.Rows {
	if s == nil {
		return rows
	}
	return rows.Select(s)
}

func candidate(s Stair, params, trainLoss float64) validate.Candidate {
	nonlinear := slices.ContainsFunc(s.Blocks[1:], func(b network.Block) bool { return b.Kind != network.Linear })
	constant := len(s.Blocks) == 1 && s.Blocks[0].Kind == network.Constant
	return validate.Candidate{Constant: constant, Linear: !constant && !nonlinear, Params: params, Loss: trainLoss}
}

// Judge measures a stair that has its training errors, given its residuals on the plan's held-out rows.
func (p *Problem) Judge(plan *validate.Plan, s Stair, residuals simd.Mat) Measured {
	m := Measured{Stair: s, Candidate: candidate(s, 0, metric.Sum(s.Errors))}
	m.HeldOut, m.Scores = validate.Summarise(p.Loss, plan, plan.Held, residuals, simd.Mat{})
	p.Keep(m.HeldOut, validate.OutOfFold{Residuals: residuals, Places: plan.HeldRows(), Clusters: plan.Clusters()})
	if m.Scores != nil {
		m.Scores = weighed(m.Scores, plan.Held)
	} else if m.HeldOut != nil {
		m.Scores = p.Scores(residuals, plan.Held)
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
	sums, deviances := simd.NewMat(len(stairs), p.Rows.Y.Rows), make([]float64, len(stairs))
	for rows, err := range p.Scan(ctx) {
		if err != nil {
			return err
		}
		p.Pool.For(len(stairs), func(i int) {
			residuals, _ := p.Links.Errors(stairs[i].Residuals(rows), rows.Y, nil)
			simd.Axpy(sums.Row(i), rows.Weight()/float64(p.Total), rows.MeanSquares(p.Loss.Errors(residuals, rows.Y)))
			if p.Loss.Logits {
				deviances[i] += metric.Sum(p.Scores(residuals, rows)) / float64(p.Total)
			}
		})
	}
	for at := range stairs {
		stairs[at].Errors, stairs[at].LogLoss = sums.Row(at), deviances[at]/2
		stairs[at].Loss = cmp.Or(deviances[at], metric.Sum(sums.Row(at)))
	}
	return nil
}

// Params returns how many real numbers it takes to predict with a net.
func (p *Problem) Params(net encode.Net) int {
	count := net.Params(p.Rows.Field, p.Rows.Features())
	if len(net.Blocks) > 1 && net.Blocks[1].Kind != network.Pole { // poles read a feature of their own
		count += p.WarpParams
	}
	return count
}

// RMSE returns the root of some mean squared errors, by plane, in the targets' units.
func (p *Problem) RMSE(errors []float64) float64 { return math.Sqrt(p.InTargetUnits(errors)) }
