package race

import (
	"github.com/newel-ml/newel/internal/method/search"
)

// Suits reports whether a race reaches a useful size in reasonable time on data of this shape. Only a race makes ensembles.
func Suits(p *search.Problem) bool {
	const maxRows, fewestUnits, unitsPerOutput = 1_000_000, 12, 6
	units := max(fewestUnits, unitsPerOutput*len(p.Classes), p.Rows.Outputs())
	if p.Exactly {
		units = p.MaxUnits
	}
	return p.Ensemble > 1 || p.Total <= maxRows && units <= tuning.usualUnits && units*p.Rows.X.Rows <= tuning.usualWeights
}

func (r *racer) checkSize() error {
	if r.Exactly && r.MaxUnits%r.members != 0 {
		return search.Refuse("an ensemble of %d cannot have %d units; ask for a multiple of %d", r.members, r.MaxUnits, r.members)
	}
	for _, f := range r.families() {
		if weights := r.MaxUnits / r.members * f.layer(r.Rows).Width(); r.Exactly && weights > tuning.maxWeights {
			return search.Refuse("%d units have %d hidden weights, and race fits at most %d; use fewer, or the instant method", r.MaxUnits, weights, tuning.maxWeights)
		}
	}
	return nil
}

// limit returns the most units that each member of a family's networks may have, and whether the user set that.
func (r *racer) limit(f family) (units int, asked bool) {
	layer := f.layer(r.Rows)
	units = tuning.maxWeights / layer.Width()
	if r.MaxUnits < 0 && r.MaxParams == 0 {
		weights := min(tuning.usualWeights, max(tuning.fewWeights, r.rule().Values/2))
		return min(units, tuning.usualUnits, max(4, weights/layer.Width())), false
	}
	if r.MaxUnits >= 0 {
		units = min(units, r.MaxUnits/r.members)
	}
	if r.MaxParams > 0 && !r.Exactly {
		spare := max(0, r.MaxParams-r.Rows.Y.Rows-2*len(r.warpsOf(f)))
		units = min(units, spare/(r.members*layer.UnitParams(r.Rows.Outputs())))
	}
	return units, true
}

func (r *racer) affordsLinear(f family) bool {
	const maxFeatures = 2000
	params := r.Rows.Y.Rows*(1+r.Rows.Features()) + 2*len(r.warpsOf(f))
	return r.Rows.Features() <= maxFeatures && (r.MaxParams == 0 || params <= r.MaxParams)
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

// worthClimbing reports whether larger nets than a staircase's are likely to be chosen.
func (r *racer) worthClimbing(s *staircase) bool {
	top := &s.Stairs[len(s.Stairs)-1]
	if r.Exactly || top.Loss <= r.rule().Exact || r.plan.Held.Len() == 0 {
		return r.Exactly
	}
	if reach := s.Sizes[r.choose(s.Stairs).Chosen]; s.size() < max(reach+tuning.patience, 2*reach-1) {
		return true
	}
	// A target that swings to and fro may yield nothing until several units work together.
	return s.size() < tuning.stalledUnits && top.Loss > r.target.variance/2 && r.plan.HasPattern()
}
