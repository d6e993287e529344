package validate

import (
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// unlessNoise returns the chosen candidate's place, or a simpler one's if the rows show no more than that.
func (p *Plan) unlessNoise(candidates []Candidate, chosen int) int {
	if mean := &candidates[0]; !mean.Constant || chosen > 0 && p.beatsMean(&candidates[chosen], mean) {
		return chosen
	}
	if linear := slices.IndexFunc(candidates, func(c Candidate) bool { return c.Linear }); linear >= 0 && p.trend() {
		return linear
	}
	return 0
}

// beatsMean asks for much, since the best of many fits to noise is often a little better than the mean.
func (p *Plan) beatsMean(c, mean *Candidate) bool {
	const standardErrors, plainShare = 2.5, 0.4
	share := c.HeldOutLoss() / mean.HeldOutLoss()
	// A few large targets would hide even a plain gain from the standard error.
	return share < plainShare || p.ClearlyWorse(mean, c, standardErrors) || share < 1 && p.trend() || p.pattern()
}

// hasTrend is the F-test of a linear fit. It finds a weak trend long before held-out rows do, since it uses every row and no folds.
func hasTrend(rows network.Rows, s Specimens) bool {
	const falseAlarms, mostInputs = 0.004, 2000
	rows = rows.Select(s.oneEach())
	x := varyingInputs(rows)
	if x.Rows == 0 || x.Rows > min(mostInputs, x.Cols-3) {
		return false
	}
	n := x.Rows
	system := simd.NewMat(n, n+rows.Y.Rows)
	simd.GramAdd(system.ColRange(0, n), x.Mat)
	simd.MulAddT(system.ColRange(n, rows.Y.Rows), x.Mat, rows.Y)
	for i := range n {
		system.Add(i, i, 1e-9*float64(x.Cols)) // a category's levels add up to a constant
	}
	if !linalg.Cholesky(system) {
		return false
	}
	means, squares := network.Mean(rows.Y), network.MeanSquares(rows.Y)
	for p, mean := range means {
		explained := system.ColRange(n+p, 1).SumSquares() / float64(x.Cols) / (squares[p] - mean*mean)
		if explained > 0 && mathext.RegIncBeta(float64(x.Cols-n-1)/2, float64(n)/2, max(0, 1-explained)) < falseAlarms/float64(len(means)) {
			return true
		}
	}
	return false
}

// HasPattern reports whether the targets depend on the inputs, by a test that needs no model.
func (p *Plan) HasPattern() bool { return p.pattern() }

// HasPatternIn is the same test of a fit's residuals on the training rows.
func (p *Plan) HasPatternIn(residuals simd.Mat) bool {
	rows := p.rows
	rows.Y = residuals
	return neighboursAgree(rows.Select(p.specimens.oneEach()))
}

// WhyConstant says what was seen, when no fit is better than the mean. That is not always noise.
func (p *Plan) WhyConstant(l loss.Loss) string {
	const lead = "nothing predicts the held-out rows clearly better than their mean, so the model is a constant"
	errors := loss.SquaredErrors(nil, p.rows.Y)
	slices.Sort(errors)
	switch few := len(errors) / 50; {
	case p.specimens.Time != nil:
		return lead + ": what holds in one stretch of the rows does not hold in another"
	case l.Shares == nil && 2*metric.Sum(errors[len(errors)-few:]) > metric.Sum(errors):
		return lead + ": a few far values make most of the error, and the inputs do not foretell them; if they mark missing values, name them in --missing"
	case p.pattern() || p.trend():
		return lead + "; the targets do depend on the inputs, in a way that no network of these sizes found"
	case p.specimens.Count < enoughSpecimens:
		return lead + ": the target looks like noise, or the rows are too few to show its shape"
	}
	return lead + ": the target looks like noise"
}
