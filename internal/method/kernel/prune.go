package kernel

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/validate"
)

// prune shuts what the evidence would hardly miss, since every centre pays for each input that it reads.
func (e *evidence) prune(p point) point {
	e.shape = p.shape
	s, allowance := slices.Clone(p.setting), tuning.pruneCost+tuning.pruneCostPerValue*e.values()
	cost := e.cost(s)
	// shut shuts as many of some places as it can, from the first on.
	shut := func(places ...int) {
		without := func(count int) setting {
			trial := slices.Clone(s)
			for _, place := range places[:count] {
				trial[place] = math.Inf(-1)
			}
			return trial
		}
		can, cannot, reached := 0, len(places)+1, cost
		for cannot-can > 1 {
			count := (can + cannot) / 2
			if trial := e.cost(without(count)); trial <= cost+allowance {
				can, reached = count, trial
			} else {
				cannot = count
			}
		}
		s, cost = without(can), reached
	}
	d := s.inputs()
	shut(2*d + linearSize)
	shut(2*d + roughSize)
	shut(validate.OrderOf(s.smooth())...)
	if s.size(roughSize) > 0 {
		places := validate.OrderOf(s.rough())
		for i := range places {
			places[i] += d
		}
		shut(places...)
	}
	return point{p.shape, s, cost}
}
