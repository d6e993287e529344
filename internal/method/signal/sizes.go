package signal

import "github.com/newel-ml/newel/internal/method/search"

// Unasked, a race stops at usualSize. Past maxSize it refuses.
const usualSize, maxSize = 200, 800

// limit returns the largest size allowed, and whether the user set that.
func (r *racer) limit() (size int, asked bool) {
	if r.MaxUnits < 0 && r.MaxParams == 0 {
		return usualSize, false
	}
	size = maxSize
	if r.MaxUnits >= 0 {
		size = min(size, r.MaxUnits)
	}
	if r.MaxParams > 0 && !r.Exactly {
		size = min(size, (r.MaxParams-r.Signal.Params)/r.Rows.Y.Rows-r.given())
	}
	return size, true
}

// given returns 1 if every net has the constant, which then does not count in its size.
func (r *racer) given() int {
	if r.Signal.Centred {
		return 1
	}
	return 0
}

// nextSize climbs by about a quarter, through round numbers. It skips one that is nearly the limit.
func nextSize(size, limit int) int {
	for decade := 1; ; decade *= 10 {
		for _, tenths := range []int{10, 12, 16, 20, 25, 32, 40, 50, 64, 80} {
			if next := tenths * decade / 10; 6*next > 5*limit {
				return limit
			} else if next > size {
				return next
			}
		}
	}
}

// worthClimbing reports whether larger nets than the stairs' are likely to be chosen.
func (r *racer) worthClimbing(stairs []search.Measured) bool {
	const patience = 10
	top, reach := &stairs[len(stairs)-1], stairs[search.Choose(r.plan, stairs, r.rule).Chosen].Units
	return r.Exactly || top.Loss > r.rule.Exact && top.Units < max(reach+patience, 2*reach)
}
