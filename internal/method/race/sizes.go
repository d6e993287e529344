package race

import (
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

const (
	// Unasked, a race stops at usualUnits, or at usualWeights hidden weights, whose cube a
	// step's time grows with. Past fewWeights it stops at one for every two values to fit.
	usualUnits, usualWeights, fewWeights = 64, 1000, 200
	// Past maxWeights it refuses.
	maxWeights = 8000
	// Up to singleUnits it tries every size, if a step takes at most cheapStep operations.
	singleUnits, cheapStep = 16, 1.2e7
	// It tries at least this many units beyond the best size.
	patience = 3
)

// Suits reports whether a race reaches a useful size in reasonable time on data of this shape. Only a race makes ensembles.
func Suits(p *search.Problem) bool {
	const maxRows, fewestUnits, unitsPerOutput = 1_000_000, 12, 6
	units := max(fewestUnits, unitsPerOutput*len(p.Classes), p.Rows.Outputs())
	if p.Exactly {
		units = p.MaxUnits
	}
	return p.Ensemble > 1 || p.Total <= maxRows && units <= usualUnits && units*p.Rows.X.Rows <= usualWeights
}

func (r *racer) checkSize() error {
	p := &r.problem
	if p.Exactly && p.MaxUnits%r.members != 0 {
		return search.Refuse("an ensemble of %d cannot have %d units; ask for a multiple of %d", r.members, p.MaxUnits, r.members)
	}
	for _, f := range families(p, r.warps) {
		if weights := p.MaxUnits / r.members * r.layer(f).Width(); p.Exactly && weights > maxWeights {
			return search.Refuse("%d units have %d hidden weights, and race fits at most %d; use fewer, or the instant method", p.MaxUnits, weights, maxWeights)
		}
	}
	return nil
}

// layer returns the family's layer, with no units.
func (r *racer) layer(f family) network.Layer {
	return network.NewLayer(r.problem.Rows.Field, f.Unit, network.Span(f.reads(r.problem.Rows)), nil)
}

// limit returns the most units that each member of a family's networks may have, and whether the user set that.
func (r *racer) limit(f family) (units int, asked bool) {
	p := &r.problem
	if p.MaxUnits < 0 && p.MaxParams == 0 {
		weights := min(usualWeights, max(fewWeights, p.Rows.Len()*p.Rows.Y.Rows/2))
		return min(maxWeights/r.layer(f).Width(), usualUnits, max(4, weights/r.layer(f).Width())), false
	}
	units = maxWeights / r.layer(f).Width()
	if p.MaxUnits >= 0 {
		units = min(units, p.MaxUnits/r.members)
	}
	if p.MaxParams > 0 && !p.Exactly {
		each := r.members * r.layer(f).UnitParams(p.Rows.Outputs())
		units = min(units, max(0, p.MaxParams-p.Rows.Y.Rows-2*len(r.warpsOf(f)))/each)
	}
	return units, true
}

func (r *racer) affordsLinear(f family) bool {
	const maxFeatures = 2000
	p := &r.problem
	params := p.Rows.Y.Rows*(1+p.Rows.Features()) + 2*len(r.warpsOf(f))
	return p.Rows.Features() <= maxFeatures && (p.MaxParams == 0 || params <= p.MaxParams)
}

// nextSize returns the size after the given one. Large nets grow several units at a time.
func (r *racer) nextSize(t *track) int {
	units := t.top().Units
	if units < singleUnits && r.courses[t.Family].lanes[0].data.StepCost(t.top().Lead.Net, units) <= cheapStep {
		return units + 1
	}
	return units + max(1, (units+2)/4)
}

// worthClimbing reports whether larger nets than the best track's are likely to be chosen.
func (r *racer) worthClimbing(tracks []track) bool {
	t := &tracks[0]
	if r.problem.Exactly {
		return true
	}
	c, top := choose(t.Rungs), t.top()
	if isExact(top, &t.Rungs[0]) || len(top.Held) == 0 {
		return false
	}
	// A target that swings to and fro may yield nothing until several units work together.
	if len(tracks) > 1 && top.Units < singleUnits/2 && metric.Sum(top.Stair.Errors) > metric.Sum(t.Rungs[0].Stair.Errors)/2 {
		return true
	}
	if overfits(t.Rungs, c.lowest) {
		return false
	}
	// While the training error still falls fast, the held-out error may be only pausing.
	reach := t.Rungs[c.chosen].Units
	if progress(&t.Rungs[c.chosen], top) >= 1 {
		return top.Units < max(reach+patience+1, 3*reach-1)
	}
	return top.Units < max(reach+patience, 2*reach-1)
}

// overfits reports whether the top two rungs are both plainly worse on the held-out rows than the best, which is below them.
func overfits(rungs []rung, best int) bool {
	const much = 1.25
	losses, top := softenedLosses(rungs), len(rungs)-1
	return best < top-1 && metric.Sum(losses[top]) > much*metric.Sum(losses[best]) &&
		clearlyWorse(losses[top], losses[best], 3) && clearlyWorse(losses[top-1], losses[best], 1)
}
