package race

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/method/halving"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// A staircase is one family's nets of each size.
type staircase struct {
	Family family
	// Sizes has the units in each member of an ensemble, for each stair.
	Sizes  []int
	Stairs []entry
	// Ladders has one for each sample and, within it, each member of the ensemble. The first is the main search.
	Ladders []ladder
	// Overfits says that a harder search would only fit more noise.
	Overfits bool
}

// A ladder is one search's best net of each size. Nothing in it has seen a row outside its sample.
type ladder struct {
	Optima []halving.Optimum
	// Loose has nets of next to no decay, at the sizes where the search stalled.
	Loose []halving.Optimum
	// Measured counts the optima that have not changed since their stairs were measured.
	Measured int
}

func (s *staircase) size() int { return s.Sizes[len(s.Sizes)-1] }

func (s staircase) clone() staircase {
	s.Sizes, s.Stairs, s.Ladders = slices.Clone(s.Sizes), slices.Clone(s.Stairs), slices.Clone(s.Ladders)
	for i := range s.Ladders {
		s.Ladders[i].Optima, s.Ladders[i].Loose = slices.Clone(s.Ladders[i].Optima), slices.Clone(s.Ladders[i].Loose)
	}
	return s
}

func (r *racer) ladders() int { return (1 + len(r.plan.Folds)) * r.members }

// carries reports whether a ladder only carries the main search's nets over to all the rows.
func (r *racer) carries(ladder int) bool { return r.searchesOnFold() && ladder >= r.members }

func (r *racer) rule() validate.Rule { return r.Rule(r.target.variance) }

// choose picks among the stairs of one family.
func (r *racer) choose(stairs []entry) validate.Choice {
	return r.plan.Choose(candidatesOf(stairs), r.rule())
}

// measure brings every ladder up to the main search, and measures the stairs that have changed.
func (r *racer) measure(ctx context.Context, s *staircase) {
	searching := r.ladders()
	if r.searchesOnFold() {
		searching = r.members
	}
	r.Pool.For(searching-1, func(i int) { r.climber(ctx, s, 1+i).keepUp() })
	r.Pool.For(r.ladders()-searching, func(i int) { r.climber(ctx, s, searching+i).carry(&s.Ladders[i]) })
	if !r.searchesOnFold() && ctx.Err() == nil {
		r.climber(ctx, s, 0).borrow()
	}
	from := slices.MinFunc(s.Ladders, func(a, b ladder) int { return a.Measured - b.Measured }).Measured
	// A changed net may stand in for those below it.
	for l := r.members; l < searching && ctx.Err() == nil; l++ {
		for at := 1; at < from && from < len(s.Stairs); at++ {
			if r.climber(ctx, s, l).lags(at) {
				from = at
			}
		}
	}
	for at := from; at < len(s.Stairs) && ctx.Err() == nil; at++ {
		if at == 0 {
			s.Stairs[0] = r.measureGround(ctx, s.Family)
			continue
		}
		s.Stairs[at] = r.measureNets(r.samples[s.Family], func(ladder int) varpro.Net { return r.climber(ctx, s, ladder).standIn(at) })
		s.Stairs[at].Searches, s.Stairs[at].Pruned = s.Ladders[0].Optima[at].Searches, s.Ladders[0].Optima[at].Pruned
		r.keepDescending(s, at)
	}
	for i := range s.Ladders {
		s.Ladders[i].Measured = len(s.Stairs)
	}
}

// measureNets measures the model and the folds that the nets of all the ladders make.
func (r *racer) measureNets(samples []*sample, net func(ladder int) varpro.Net) entry {
	var nets []encode.Net
	for i, sample := range samples {
		var members [][]network.Block
		for member := range r.members {
			members = append(members, sample.Data.Blocks(net(i*r.members+member)))
		}
		nets = append(nets, encode.Net{Blocks: r.target.unscale(network.Average(members))})
	}
	m := r.measureFits(nets, net(r.modelSample()*r.members).Effective)
	m.Poles = net(0).HasPoles()
	return m
}

// measureGround measures the stair with no units. Whichever terms the family's units
// grow from, the user gets a linear model if that is clearly better than a constant.
func (r *racer) measureGround(ctx context.Context, own family) entry {
	var grounds []entry
	for _, linear := range []bool{false, true} {
		if linear && !r.affordsLinear() {
			continue
		}
		f, samples := family{Unit: own.Unit, Linear: linear}, slices.Clone(r.samples[own])
		nets := parallel.Map(r.Pool, len(samples), func(i int) varpro.Net {
			terms := *samples[i]
			terms.Data, samples[i] = f.data(r.Loss, terms.rows), &terms
			return r.fitTerms(ctx, f, &terms).Net
		})
		if ctx.Err() != nil {
			return entry{}
		}
		grounds = append(grounds, r.measureNets(samples, func(ladder int) varpro.Net { return nets[ladder/r.members] }))
	}
	return grounds[r.choose(grounds).Chosen]
}

// keepDescending gives a stair its full size. Where the search did no better than below, it is that net with idle units.
func (r *racer) keepDescending(s *staircase, at int) {
	stair, idle := &s.Stairs[at], s.Family.layer(r.quantities).IdleBlock(r.Rows.Outputs())
	if below := &s.Stairs[at-1]; !(stair.Loss <= below.Loss) {
		stair.Fits = below.Fits
		stair.KeepBelow(&below.Measured)
	}
	stair.Units = s.Sizes[at] * r.members
	stair.Blocks = slices.Concat(stair.Blocks, slices.Repeat([]network.Block{idle}, stair.Units-network.CountUnits(stair.Blocks)))
}
