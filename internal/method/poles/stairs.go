package poles

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/response"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// A stair is a rung of the model's ladder, measured with the rung that stands for it in each fold.
type stair struct {
	search.Measured
	// Merits has those rungs', which tell whether they have changed.
	Merits []float64
}

func measuredOf(stairs []stair) (measured []search.Measured) {
	for i := range stairs {
		measured = append(measured, stairs[i].Measured)
	}
	return measured
}

func (c *Climb) measureOnAll(ctx context.Context, stairs []stair) error {
	measured := measuredOf(stairs)
	err := c.MeasureOnAll(ctx, measured)
	for i := range stairs {
		stairs[i].Measured = measured[i]
	}
	return err
}

// measure makes a stair of each of the model's rungs that does better than those below, and chooses among them.
func (c *Climb) measure(ctx context.Context, s *state) {
	rungs, before := s.Ladders[0], slices.Concat(s.Stairs, s.Idle)
	stairs := parallel.Map(c.Pool, len(rungs), func(at int) (made stair) {
		fits := c.standIns(s.Ladders, at)
		for _, f := range fits {
			made.Merits = append(made.Merits, f.Merit)
		}
		if old := slices.IndexFunc(before, func(old stair) bool { return slices.Equal(old.Merits, made.Merits) }); old >= 0 {
			return before[old]
		}
		made.Measured = c.measureFits(ctx, fits)
		return made
	})
	s.Stairs, s.Idle = stairs[:1:1], nil
	for _, next := range stairs[1:] {
		if next.Loss < s.Stairs[len(s.Stairs)-1].Loss || c.Exactly && next.Units == c.MaxUnits {
			s.Stairs = append(s.Stairs, next)
		} else {
			s.Idle = append(s.Idle, next)
		}
	}
	s.Choice = c.choose(measuredOf(s.Stairs))
}

// choose counts only the rows that have most of the error. Where the noise is louder at some frequencies,
// poles go to those, and take far more from it than their share of all the rows.
func (c *Climb) choose(stairs []search.Measured) validate.Choice {
	rule := c.rule()
	lowest := &stairs[search.Choose(c.plan, stairs, rule).Lowest]
	errors := c.Scores(lowest.Residuals(c.Rows), c.Rows)
	const evenShare = 0.5 // of the rows, which even noise on one output gives
	share, isNoisy := participation(errors)/float64(len(errors)), stairs[len(stairs)-1].Loss > rule.Exact
	if isNoisy && share < evenShare {
		rule.Values = max(1, int(float64(rule.Values)*share/evenShare))
	}
	return search.Choose(c.plan, stairs, rule)
}

// participation returns how many equal values would be as concentrated as some that are not negative.
func participation(values []float64) float64 {
	if squares := simd.Dot(values, values); squares > 0 {
		return math.Pow(metric.Sum(values), 2) / squares
	}
	return float64(len(values))
}

// standIns returns one of the model's rungs, and the rung of each fold that is nearest in order. A fold that has missed
// what the model found says nothing of the model. It often finds that with a few poles more, and that rung then stands in.
func (c *Climb) standIns(ladders []ladder, at int) []*fit {
	fits := []*fit{&ladders[0][at]}
	order := fits[0].Poles.order()
	for i, l := range ladders[1:] {
		nearest := l.at(order)
		if above := nearest + 1; above < len(l) && l[above].Poles.order()-order <= order-l[nearest].Poles.order() {
			nearest = above
		}
		near := l[nearest : max(nearest, l.at(order+patienceAt(order)))+1]
		keepsUp := slices.IndexFunc(near, func(f fit) bool { return !c.lags(1+i, &f, fits[0]) })
		fits = append(fits, &near[max(0, keepsUp)])
	}
	return fits
}

// lags reports whether a fit to a fold's sample has much more error on its rows than the model's has.
func (c *Climb) lags(sample int, f, model *fit) bool {
	return c.samples[sample].meanSquare(f) > tuning.lagFactor*c.samples[0].meanSquare(model) && !c.samples[sample].isExact(f)
}

// measureFits measures a fit of each sample. With validation rows, the model stands for fold 0.
func (c *Climb) measureFits(ctx context.Context, fits []*fit) search.Measured {
	order := fits[0].Poles.order()
	mustShare := order > c.affordable(false)
	nets := make([]encode.Net, len(fits))
	for i, f := range fits {
		nets[i].Blocks = c.blocks(ctx, i, f, mustShare)
	}
	fold := func(fold int) encode.Net { return nets[min(1+fold, len(nets)-1)] }
	m := c.Measure(c.plan, search.Trial{Net: nets[0], Fold: fold})
	m.Params = effectiveParams(order, m.Errors)
	return m
}

// blocks returns a fit to a sample as it would be saved.
func (c *Climb) blocks(ctx context.Context, sample int, f *fit, mustShare bool) []network.Block {
	s := c.solver(sample)
	defer c.solvers.Return(s)
	coefficients, shared := f.Coefficients.Clone(), mustShare || s.isReciprocal(f)
	if shared {
		s.dropDifferences(coefficients)
	}
	if s.Passive {
		s.makePassive(ctx, f, coefficients, shared)
	}
	return s.rational(f.Poles, coefficients).Blocks(s.Feature, s.Offsets)
}

// effectiveParams returns what a fit costs in the choice of order, given its error in each plane.
// A pole is placed to suit the outputs that have most error, so it takes more from the noise where those are few.
func effectiveParams(order int, errors []float64) float64 {
	outputs, noisy := float64(len(errors)/2), max(1, participation(errors)/2)
	return outputs * (1 + float64(order)*(1+tuning.polePrice/noisy))
}

// isReciprocal reports whether the differences between mirrors are not worth their own residues.
func (s *sample) isReciprocal(f *fit) bool {
	const akaike = 2
	cost := func(squares float64, shared bool) float64 {
		params := network.RationalParams(f.Poles.order(), s.outputs(shared))
		return validate.Penalised(squares+tuning.exactFactor*s.floor(), akaike, float64(params), s.y.Rows*s.y.Cols)
	}
	return cost(f.SharedSquares, true) <= validate.Margin*cost(f.Squares, false)
}

// rational returns some poles with their coefficients as a function.
func (s *sample) rational(poles poleSet, coefficients simd.Mat) *response.Rational {
	coefficients = coefficients.Clone()
	s.mirror(coefficients)
	weights := coefficients.Transposed()
	r := &response.Rational{Poles: poles.withConjugates(), Constant: weights.Row(0)}
	for at, p := range poles.all() {
		residues, conjugates := make([]complex128, weights.Cols), make([]complex128, weights.Cols)
		for k := range residues {
			residues[k] = complex(-real(p)*weights.At(1+at, k), 0)
			if orderOf(p) == 2 {
				residues[k] += complex(0, -real(p)*weights.At(2+at, k))
			}
			conjugates[k] = cmplx.Conj(residues[k])
		}
		r.Residues = append(r.Residues, [][]complex128{residues, conjugates}[:orderOf(p)]...)
	}
	return r
}
