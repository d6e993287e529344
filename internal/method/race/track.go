package race

import (
	"math"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

// A track is one family's staircase.
type track struct {
	Family family
	Rungs  []rung
	// Checked counts the rungs that have been measured since their leads last changed.
	Checked int
}

// A rung is a track's networks of one size.
type rung struct {
	// Units is the size of each member of an ensemble.
	Units int
	// Lead is the search's result. Followers has a net for each lane and, within
	// it, each member; the first is the lead's.
	Lead      foothold
	Followers []varpro.Net
	// Stair is the rung as the user gets it. Held has each held-out row's squared
	// error, and Usual their mean, which for units with poles leaves out the largest.
	Stair search.Stair
	Held  []float64
	Usual float64
	// Spread, on the rung with no units, is the targets' variance.
	Spread float64
}

// standIn gives the user another rung's network in place of this one's.
func (r *rung) standIn(other *rung) {
	r.Stair.Blocks, r.Stair.Errors, r.Stair.HeldOut = other.Stair.Blocks, other.Stair.Errors, other.Stair.HeldOut
	r.Held, r.Usual = other.Held, other.Usual
}

func (r *rung) heldOutError() float64 {
	if r.Stair.HeldOut == nil {
		return math.Inf(1)
	}
	return metric.Sum(r.Stair.HeldOut.Errors)
}

func (t *track) top() *rung { return &t.Rungs[len(t.Rungs)-1] }

// merit compares tracks by their best rungs: the logarithm of a typical error, with Schwarz's price for parameters.
// That price grows without bound as they come near the number of values, which they could fit whatever those were.
func (t *track) merit(values int) float64 {
	best := math.Inf(1)
	for _, r := range t.Rungs {
		params, n := r.Lead.Net.Effective, float64(values)
		best = min(best, math.Log(r.Lead.Typical+1e-300)+params*math.Log(n)/max(1, n-params))
	}
	return best
}
