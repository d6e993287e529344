package poles

import (
	"context"
	"math"
	"slices"
)

// A ladder has the best fit found to one sample at each of some orders, lowest first.
type ladder []fit

// at returns the place of the highest rung of at most some order.
func (l ladder) at(order int) int {
	above, _ := slices.BinarySearchFunc(l, order+1, func(f fit, order int) int { return f.Poles.order() - order })
	return above - 1
}

func (l ladder) top() *fit { return &l[len(l)-1] }

// with returns the ladder with a fit as its rung of that order, unless it has a better one.
func (l ladder) with(f fit) ladder {
	at := l.at(f.Poles.order())
	if l[at].Poles.order() < f.Poles.order() {
		return slices.Insert(slices.Clone(l), at+1, f)
	}
	if f.Merit < l[at].Merit {
		l = slices.Clone(l)
		l[at] = f
	}
	return l
}

// expected returns the merit that the rungs on either side suggest for an order below the top.
func (l ladder) expected(order int) float64 {
	below, above := &l[l.at(order)], &l[l.at(order)+1]
	share := float64(order-below.Poles.order()) / float64(above.Poles.order()-below.Poles.order())
	return below.Merit + share*(above.Merit-below.Merit)
}

// grow returns a ladder that reaches an order, or one less, and never passes a limit. It ends sooner at an exact fit, unless it must reach the limit.
func (s *solver) grow(ctx context.Context, l ladder, order, limit int, exactly bool) ladder {
	from := *l.top()
	for drops := 0; ctx.Err() == nil; {
		own := from.Poles.order()
		if own >= limit || own >= order-1 && order < limit || s.isExact(&from) && !exactly {
			break
		}
		added := s.additions(&from, min(limit-own, max(2, order-own)))
		from = s.polish(ctx, slices.Concat(from.Poles, added), from.Squares)
		l = l.with(from)
		for ; drops < order; drops++ {
			lower, ok := s.stepDown(ctx, l, &from)
			if !ok {
				break
			}
			from, l = lower, l.with(lower)
		}
	}
	return l
}

func (s *sample) isExact(f *fit) bool { return f.Squares <= tuning.exactFactor*s.floor() }

// stepDown polishes a fit without its least useful pole, if that pole does much less than those that came last.
func (s *solver) stepDown(ctx context.Context, l ladder, from *fit) (_ fit, gains bool) {
	if len(from.Poles) < 2 {
		return fit{}, false
	}
	place, loss := s.leastUseful(from)
	poles := slices.Delete(slices.Clone(from.Poles), place, place+1)
	expected := l.expected(poles.order())
	gap := expected - from.Merit
	if gap < tuning.leastGap || math.Log1p(loss/(from.Squares+s.floor())) > gap {
		return fit{}, false
	}
	lower := s.polish(ctx, poles, from.Squares)
	return lower, lower.Merit < expected-tuning.keepShare*gap
}
