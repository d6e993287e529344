package kernel

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Under the log loss the evidence comes from expectation propagation (Minka, 2001). Each row's label is replaced by a site: a target
// and a variance, as under squared error, that move the logit's mean and variance as the label does. The noise is then known, so
// the multiple of K is 1/v, and v is the inverse of its size.
//
// Tuning on the labels themselves would be simpler, but equal labels look noiseless, and the lengths shrink until they meet every row.
// Laplace's approximation makes classes that lie apart seem far smoother than they are.

// sites are the truth of a patch whose rows are of two classes.
type sites struct {
	// signs has 1 for each row of the second class, and -1 for the first. Offsets are added to the log odds.
	signs, offsets []float64
	// excess is what the cost has beyond that of the targets.
	excess float64
	// logLoss is that of the labels, each as the other rows predict it.
	logLoss float64
}

// probits is the logistic function as a mixture of normal distribution functions, whose means over a normal logit are known.
var probits = [2]struct{ share, deviation float64 }{{0.564, 1.299}, {0.436, 2.297}}

// site returns a row's target and its variance, and the probability of its label, given the mean and the variance of its logit when it is left out.
func (s *sites) site(row int, mean, variance float64) (target, noise, chance float64) {
	const leastCurvature, farthest = 1e-6, 30
	var slope, bend float64
	for _, probit := range probits {
		spread := math.Sqrt(probit.deviation*probit.deviation + variance)
		margin := max(s.signs[row]*(mean+s.offsets[row])/spread, -farthest)
		density := probit.share * math.Exp(-margin*margin/2) / math.Sqrt(2*math.Pi)
		chance += probit.share * math.Erfc(-margin/math.Sqrt2) / 2
		slope += density / spread
		bend += density * margin / (spread * spread)
	}
	slope /= chance
	curvature := max(slope*slope+bend/chance, leastCurvature/(1+variance))
	return mean + s.signs[row]*slope/curvature, max(1/curvature-variance, 1), chance
}

// startSites sets each row's site as if the others said nothing.
func (p *patch) startSites() {
	for row := range p.variances {
		p.y.Row(0)[row], p.variances[row], _ = p.sites.site(row, 0, 1)
	}
}

// propagate moves all the sites at once, from the last factor of K. They go only part of the way, since each assumes that the others stay.
func (p *patch) propagate(v float64) {
	const pace = 0.7
	targets, solved := p.y.Row(0), p.solved().Row(0)
	p.sites.excess, p.sites.logLoss = 0, 0
	for row, precision := range linalg.InverseDiagonal(p.factor.ColRange(0, p.y.Cols), &p.scratch) {
		mean, variance := targets[row]-solved[row]/precision, max(1/(v*precision)-p.variances[row], 0)
		target, noise, chance := p.sites.site(row, mean, variance)
		fresh, kept := pace/noise, (1-pace)/p.variances[row]
		targets[row], p.variances[row] = (fresh*target+kept*targets[row])/(fresh+kept), 1/(fresh+kept)
		p.sites.excess += logDensity(targets[row]-mean, p.variances[row]+variance) - math.Log(chance)
		p.sites.logLoss -= math.Log(chance)
	}
}

// logDensity is that of a normal distribution, but for a constant.
func logDensity(gap, variance float64) float64 { return -(math.Log(variance) + gap*gap/variance) / 2 }

// settle moves the sites towards those of a point, so many times over, and returns the point with its cost there.
// The last cost must have been at that point. Under squared error it does nothing.
func (e *evidence) settle(p point, times int) point {
	for ; e.hasSites() && times > 0 && !math.IsInf(p.cost, 1); times-- {
		e.pool.For(len(e.patches), func(i int) { e.patches[i].propagate(p.setting.size(noiseSize)) })
		p = e.at(p.shape, p.setting)
	}
	return p
}

func (e *evidence) hasSites() bool { return e.patches[0].sites != nil }

// costOfSites returns the cost under the log loss, given log det K.
func (e *evidence) costOfSites(s setting, logDeterminant float64) float64 {
	v := s.size(noiseSize)
	cost := (logDeterminant - float64(e.rows)*math.Log(v)) / 2
	for _, p := range e.patches {
		cost += p.sites.excess + v*p.factor.ColRange(p.y.Cols, 1).SumSquares()/2
	}
	e.squares[0] = float64(e.rows) / v // which gives the derivatives the multiple
	return cost
}

// sharpened corrects a setting for classes that lie apart. The evidence averages over all the logits that part them, but a fit takes the
// most probable ones, which are the smallest and the smoothest. The measure of that is the share of a constant's log loss that is left.
func (e *evidence) sharpened(s setting) setting {
	var left, all float64
	for _, p := range e.patches {
		left += p.sites.logLoss
		for row := range p.rows {
			_, _, chance := p.sites.site(row, 0, 0)
			all -= math.Log(chance)
		}
	}
	apart := -math.Log(min(max(left/all, tuning.leastLeft), 1))
	s = slices.Clone(s)
	s.sizes()[noiseSize] -= apart
	simd.Affine(s.smooth(), s.smooth(), tuning.sharpening*apart, 1, 0)
	return s
}
