package race

import (
	"cmp"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
)

// champion returns the net that would be chosen among the nets alone.
func (r *racer) champion(s *state) *entry {
	nets := s.Staircases[0].Stairs
	return &nets[r.choose(nets).Chosen]
}

// merge chooses among all the families, and builds one staircase around that choice.
func (r *racer) merge(s *state) {
	nets, kernels := s.Staircases[0].Stairs, r.affordable(s.Kernels.Stairs)
	if s.Kernels.Stairs == nil {
		s.Choice, s.Stairs = r.choose(nets), nil
		for _, net := range nets {
			s.Stairs = append(s.Stairs, net.Measured)
		}
		return
	}
	chosen := r.champion(s)
	// Where the nets are far ahead, another stair could win only by the bad luck of the champion's folds.
	if !(lowestLoss(nets) < tuning.decisiveShare*lowestLoss(s.Kernels.Stairs)) {
		chosen = r.smallest(&nets[0], slices.Concat(r.closeFits(upToBest(kernels)), s.Others, []entry{*chosen}))
	}
	s.Stairs = r.around(chosen, slices.Concat(nets, kernels, s.Others))
	s.Choice.Chosen = slices.IndexFunc(s.Stairs, func(m search.Measured) bool { return m.Units == chosen.Units })
	s.Choice.Lowest = search.Lowest(search.StairsOf(s.Stairs), search.TotalError)
}

// smallest returns the smallest finalist that is about as good as any, or the stair of no units.
// A pole between the rows shows on none of them, held out or not, so no finalist may have one.
func (r *racer) smallest(ground *entry, finalists []entry) *entry {
	finalists = slices.DeleteFunc(finalists, func(e entry) bool { return e.Poles && hasPoleAmong(e.Blocks, r.Rows) })
	slices.SortStableFunc(finalists, func(a, b entry) int { return cmp.Compare(r.Params(a.Net), r.Params(b.Net)) })
	finalists = slices.Insert(finalists, 0, *ground)
	return &finalists[r.plan.Smallest(candidatesOf(finalists), r.rule())]
}

// upToBest returns the stairs of kernel units as far as the largest that rounding has not spoilt between the rows.
func upToBest(kernels []entry) []entry {
	const farWorse = 3
	for lowest := lowestLoss(kernels); len(kernels) > 0 && kernels[len(kernels)-1].HeldOutLoss() > farWorse*lowest; {
		kernels = kernels[:len(kernels)-1]
	}
	return kernels
}

// closeFits returns the stairs of kernel units that predict nearly as the largest does, or clearly better. The largest is
// the best by the evidence, so one that differs much from it and only matches it on held-out rows does so by luck.
func (r *racer) closeFits(kernels []entry) []entry {
	const standardErrors = 2
	return slices.DeleteFunc(slices.Clone(kernels), func(e entry) bool {
		top := &kernels[len(kernels)-1]
		return r.differs(&e, top, 1) && !r.plan.ClearlyWorse(&top.Candidate, &e.Candidate, standardErrors)
	})
}

// differs reports whether some share of a stair of kernel units predicts otherwise than that of the largest.
// Where the largest meets the rows they have no noise. A fold's error is then from its gaps, and hides what a smaller stair loses.
func (r *racer) differs(stair, top *entry, share float64) bool {
	slight := r.rule().Slight * float64(r.plan.Held.Len())
	return share*share*r.distance(stair, top) > tuning.closeShare*top.HeldOutLoss()+slight || top.meetsRows() && !stair.meetsRows()
}

// around returns a staircase through the chosen stair. Each other size has the entry with the lowest
// held-out loss, of those that keep the training error from rising with the size.
func (r *racer) around(chosen *entry, entries []entry) []search.Measured {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(a.Units-b.Units, byHeldOutLoss(a, b)) })
	ground, stairs := &entries[0], []search.Measured{chosen.Measured}
	for units := chosen.Units - 1; units >= 0; units-- {
		above := &stairs[0]
		at := slices.IndexFunc(entries, func(e entry) bool {
			if e.Units != units || units == 0 {
				return e.Units == units
			}
			return above.Loss <= e.Loss && e.Loss <= ground.Loss && r.Params(e.Net) <= r.Params(above.Net)
		})
		if at >= 0 {
			stairs = slices.Insert(stairs, 0, entries[at].Measured)
		}
	}
	// Far larger stairs are no better, and would only swell the model file.
	most := max(2*chosen.Units, chosen.Units+tuning.singleUnits)
	for _, e := range entries {
		below := &stairs[len(stairs)-1]
		asked := r.Exactly && e.Units == r.MaxUnits
		if e.Units > below.Units && (asked || e.Units <= most && e.Loss <= below.Loss) {
			stairs = append(stairs, e.Measured)
		}
	}
	return stairs
}
