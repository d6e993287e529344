package instant

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

const (
	// A pilot has few units and rows, so that many can be tried.
	pilotUnits, pilotRows, pilotHeld = 192, 3072, 1024
	leastScale, mostScale            = 0.1, 64
	mostRounds                       = 5
	// A new scale must bring the loss below this share of the old one, and any other change below worthwhile.
	noticeable, worthwhile = 0.99, 0.98
	// A later kind of unit is unbounded, and so a risk on outlying rows. It must bring the loss below this share.
	clearly = 0.8
	// Below cleanLoss, a larger layer may need digits that the pilot could do without.
	cleanLoss = 1e-3
	// With more than manyFeatures, most may not count at all.
	manyFeatures = 24
)

// A design is a layer with no units yet, a recipe for each fold, and how a small layer drawn from them did.
type design struct {
	Blank   Layer
	Recipes []Recipe
	Score   score
	// Delicate says that it needed a smaller ridge than sums that are not factored can bear.
	Delicate bool
}

func (d design) scaled(factor float64) design {
	d.Recipes = slices.Clone(d.Recipes)
	for i := range d.Recipes {
		d.Recipes[i].Scale *= factor
	}
	return d
}

// A designer compares designs by fitting small layers, pilots, to some of each fold's rows.
type designer struct {
	*learner
	ctx         context.Context
	train, held []network.Rows
	// planes has memory for each fold's pilot on its held-out rows.
	planes []simd.Mat
	// linear has the products of each fold's linear terms, which all its pilots share, once one has summed them.
	linear []simd.Mat
}

// A pilot is a design with its trials, whose held-out planes the next pilot overwrites.
type pilot struct {
	design
	trials []trial
}

// design chooses the kind of unit and the scale. Then, for as long as that
// helps, it turns the units towards the slopes of the last fit.
func (l *learner) design(ctx context.Context) (design, error) {
	plain := design{Blank: l.blank, Recipes: slices.Repeat([]Recipe{{Scale: 1, Stray: usualStray}}, l.folds())}
	if l.top == 0 {
		return plain, nil
	}
	d := designer{learner: l, ctx: ctx, planes: make([]simd.Mat, l.folds()), linear: make([]simd.Mat, l.folds())}
	for fold := range l.folds() {
		held := l.plan.HeldBy(fold)
		d.train = append(d.train, l.Rows.Select(validate.Thin(l.plan.Train(fold), max(pilotRows, 4*l.Rows.Features()))))
		d.held = append(d.held, held.Select(evenly(held.Len(), pilotHeld)))
	}
	var best pilot
	best.Score.Loss = math.Inf(1)
	for i, kind := range l.kinds() {
		plain.Blank.Kind = kind
		goal := clearly * best.Score.Loss
		if next := d.rescale(d.try(plain, -18, -12, -6, 0, 6), goal); i == 0 || next.Score.Loss < goal {
			best = next
		}
	}
	if l.Rows.Features() == 1 {
		return best.design, ctx.Err()
	}
	for range mostRounds {
		turned := d.turn(best)
		next := d.try(turned, best.Score.Notch)
		if l.Rows.Features() > manyFeatures {
			if narrow := d.try(d.narrow(turned), best.Score.Notch); narrow.Score.Loss < next.Score.Loss {
				next = narrow
			}
		}
		if !(next.Score.Loss < worthwhile*best.Score.Loss) {
			break
		}
		best = d.rescale(next, math.Inf(1))
	}
	return best.design, ctx.Err()
}

// kinds returns the kinds of unit to try. Complex tanh has poles, and only radial units can fit what is not holomorphic.
func (l *learner) kinds() []network.Kind {
	if l.Unit == "" && l.Rows.Field == network.Complex {
		return []network.Kind{network.Radial, network.Exp}
	}
	return []network.Kind{l.blank.Kind}
}

func (d designer) try(plan design, notches ...notch) pilot {
	units := min(pilotUnits, d.top)
	trials := parallel.Map(d.Pool, d.folds(), func(i int) trial {
		e := plan.Recipes[i].grow(&d.Problem, plan.Blank, units, validate.Thin(d.plan.Train(i), d.train[i].Len())).evaluator(d.store)
		if e.Linear {
			e.known = d.linear[i]
		}
		sums, cancelled := e.sum(d.ctx, d.Pool, oneBlock(d.train[i]), false)
		if terms := e.planes(0); e.Linear && e.known.Rows == 0 && cancelled == nil {
			d.linear[i] = sums.Matrix.View(0, 0, terms, terms).Clone()
		}
		d.planes[i] = e.planesOf(d.Pool, d.held[i], d.planes[i])
		return trial{e.Layer, sums, d.planes[i]}
	})
	plan.Score.Loss = math.Inf(1)
	if d.ctx.Err() == nil {
		p := panel{pool: d.Pool, store: d.store, trials: trials, sizes: []size{size(units)}, floor: roughRidge}
		if d.Ridge != nil {
			p.fixed = new(max(*d.Ridge, roughRidge*float64(d.train[0].Len())))
		}
		plan.Score = p.tune(d.ctx, notches...)
		safe := safeRidge * float64(d.train[0].Len())
		plan.Delicate = plan.Score.Ridge < safe && plan.Score.Loss < max(cleanLoss, worthwhile*p.score(0, safe).Loss)
	}
	return pilot{plan, trials}
}

// rescale makes the units steeper, or else gentler, for as long as that helps.
// While the loss is above the goal, a step must help clearly.
func (d designer) rescale(start pilot, goal float64) pilot {
	best := start
	for _, factor := range []float64{math.Sqrt2, 1 / math.Sqrt2} {
		for {
			plan := best.scaled(factor)
			if scale := plan.Recipes[0].Scale; scale < leastScale || scale > mostScale {
				break
			}
			next := d.try(plan, best.Score.Notch)
			if loss := next.Score.Loss; !(loss < min(noticeable*best.Score.Loss, max(goal, clearly*best.Score.Loss))) {
				break
			}
			best = next
		}
		if best.Score != start.Score {
			break
		}
	}
	return best
}

// turn returns the design with the slopes of each fold's own fit. Given rows enough, those are truer than the
// last fit's, so the units stray less from them, unless they are a classifier's: see [learner.recipe].
func (d designer) turn(from pilot) design {
	plan := from.scaled(1)
	d.Pool.For(len(plan.Recipes), func(i int) {
		t := from.trials[i]
		if d.Loss.Shares == nil && d.Rows.Len() > pilotUnits {
			plan.Recipes[i].Stray /= 2
		}
		if d.ctx.Err() != nil { // its sums may be missing
			return
		}
		s, ok := t.sums.solve(d.Pool, t.layer, from.Score.Ridge, d.store.square(t.layer.Width()))
		defer d.store.squares.Return(s.r)
		if ok {
			plan.Recipes[i].Directions = t.layer.evaluator(d.store).slopes(s.out(t.layer.planes(t.layer.Units())), d.train[i], d.Random(directionStream, 0))
		}
	})
	return plan
}

// narrow returns a turned design for targets that depend on few of many features.
// It has no linear terms, since those of the other features would only fit noise.
func (d designer) narrow(turned design) design {
	plan := turned.scaled(1)
	plan.Blank.Linear = false
	for i := range plan.Recipes {
		recipe := &plan.Recipes[i]
		recipe.Directions, recipe.Stray = narrow(plan.Blank.Field, recipe.Directions, d.Random(directionStream, 1)), usualStray/3
	}
	return plan
}
