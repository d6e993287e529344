package race

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
)

// Suits reports whether a race can afford a useful model of data of this shape. Only a race makes ensembles.
func Suits(p *search.Problem) bool {
	const fewestUnits = 100
	if p.Ensemble > 1 || p.Unit == KernelUnits || p.Unit == network.Sine {
		return true
	}
	if p.Exactly && p.MaxUnits*p.Rows.X.Rows > tuning.usualWeights && p.MaxUnits > tuning.usualUnits {
		return false
	}
	return p.Rows.X.Rows <= tuning.mostLinear && fewestUnits*p.Rows.Y.Rows <= tuning.usualParams
}

func (r *racer) checkSize() error {
	if r.Exactly && r.MaxUnits%r.members != 0 {
		return search.Refuse("an ensemble of %d cannot have %d units; ask for a multiple of %d", r.members, r.MaxUnits, r.members)
	}
	if r.Unit == KernelUnits && (r.members > 1 || r.Ridge != nil) {
		return search.Refuse("kernel units have no ensemble and no ridge, since the evidence sets their decay")
	}
	if r.Unit == KernelUnits && r.Exactly && r.MaxUnits > tuning.mostCentres {
		return search.Refuse("race fits at most %d kernel units, not %d", tuning.mostCentres, r.MaxUnits)
	}
	for _, f := range r.families() {
		if weights := r.MaxUnits / r.members * f.layer(r.quantities).Width(); r.Exactly && r.Unit != KernelUnits && weights > tuning.maxWeights {
			return search.Refuse("%d units have %d hidden weights, and race fits at most %d; use fewer, or the instant method", r.MaxUnits, weights, tuning.maxWeights)
		}
	}
	return nil
}

// limit returns the most units that each member of a family's networks may have, and whether the user set that.
func (r *racer) limit(f family) (units int, asked bool) {
	layer := f.layer(r.quantities)
	units = tuning.maxWeights / layer.Width()
	if r.Unit == KernelUnits {
		return 0, true
	}
	if r.MaxUnits < 0 && r.MaxParams == 0 {
		weights := min(tuning.usualWeights, max(tuning.fewWeights, r.rule().Values/2))
		return min(units, tuning.usualUnits, max(min(4, tuning.mostLinear/layer.Width()), weights/layer.Width())), false
	}
	if r.MaxUnits >= 0 {
		units = min(units, r.MaxUnits/r.members)
	}
	if r.MaxParams > 0 && !r.Exactly {
		spare := max(0, r.MaxParams-r.Rows.Y.Rows-r.WarpParams)
		units = min(units, spare/(r.members*layer.UnitParams(r.Rows.Outputs())))
	}
	return units, true
}

func (r *racer) affordsLinear() bool {
	params := r.Rows.Y.Rows*(1+r.quantities.Features()) + r.WarpParams
	return r.quantities.Features() <= tuning.mostLinear && (r.MaxParams == 0 || params <= r.MaxParams)
}

func (r *racer) stepCost(s *staircase, units int) float64 {
	optima := s.Ladders[0].Optima
	return r.samples[s.Family][0].Data.StepCost(optima[len(optima)-1].Net, units)
}

// nextSize returns the size after a staircase's top. Large nets grow several units at a time.
func (r *racer) nextSize(s *staircase) int {
	units := s.size()
	if units < tuning.singleUnits && r.stepCost(s, units) <= tuning.cheapStep {
		return units + 1
	}
	return units + max(1, (units+2)/4)
}

// worthClimbing reports whether larger nets than a staircase's are likely to be chosen, given the kernels' lowest held-out loss.
func (r *racer) worthClimbing(s *staircase, rival float64) bool {
	top := &s.Stairs[len(s.Stairs)-1]
	if r.Exactly || top.Loss <= r.rule().Exact || r.plan.Held.Len() == 0 {
		return r.Exactly
	}
	if r.outclassed(s, rival) {
		return false
	}
	reach := s.Sizes[r.choose(s.Stairs).Chosen]
	if s.Stairs[0].Linear && !s.Family.Linear && r.Loss.Logits { // units need one for each logit before they can even match linear terms
		reach = max(reach, min(r.Rows.Outputs(), r.quantities.Features())-1)
	}
	farthest := min(2*reach-1, reach+tuning.mostPatience)
	if r.overfits(s, 0) && top.HeldOutLoss() > tuning.outclassedFactor*lowestLoss(s.Stairs) {
		farthest = 0
	}
	if s.size() < max(reach+tuning.patience, farthest) {
		return true
	}
	// A target that swings to and fro may yield nothing until several units work together.
	return s.size() < tuning.stalledUnits && top.Loss > r.target.variance/2 && r.plan.HasPattern()
}

// outclassed reports whether a staircase is plainly behind a rival.
func (r *racer) outclassed(s *staircase, rival float64) bool {
	half, _ := slices.BinarySearch(s.Sizes, s.size()/2+1)
	limit, _ := r.limit(s.Family)
	doublings := min(tuning.doublings, math.Log2(float64(limit)/float64(s.size())))
	now, before := lowestLoss(s.Stairs), lowestLoss(s.Stairs[:half])
	// Where a target is a sum of like parts, each unit gains as much as the last, until all the error is gone at once.
	// The first sign of that is a steady or a steep fall.
	steady := 2*(before-now) > min(before, s.Stairs[0].HeldOutLoss()-before)
	return s.size() >= tuning.fairUnits && !steady && isOutclassed(now, before, doublings, rival)
}

// isOutclassed reports whether a held-out loss, which was before at half the size, would still
// be behind a rival after some more doublings at that pace.
func isOutclassed(now, before, doublings, rival float64) bool {
	return now*math.Pow(now/before, doublings) > tuning.outclassedFactor*rival
}
