package ssf

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/newel-ml/newel/internal/method/plain"
)

// A route is where a search was after each interval. One thread extends it while others read it.
type route struct {
	stored atomic.Pointer[[]plain.Outcome]
}

func (r *route) points() []plain.Outcome {
	if points := r.stored.Load(); points != nil {
		return *points
	}
	return nil
}

func (r *route) set(points []plain.Outcome) { r.stored.Store(&points) }

// A leg is the straight line between two points of the current search's route.
type leg struct {
	from, to []float64
	// scale is d of equation 7, which keeps large weights from deciding alone.
	scale   []float64
	epsilon float64
}

// merges reports whether the last leg of a route runs into any of the earlier routes.
func merges(points []plain.Outcome, earlier []*route, epsilon float64) bool {
	if len(points) < 2 {
		return false
	}
	l := newLeg(points[len(points)-2].Theta, points[len(points)-1].Theta, epsilon)
	for _, r := range earlier {
		stored := r.points()
		for i := 1; i < len(stored); i++ {
			if from, to := stored[i-1].Theta, stored[i].Theta; !l.apart(from, to) && l.meets(from, to) {
				return true
			}
		}
	}
	return false
}

func newLeg(from, to []float64, epsilon float64) *leg {
	l := &leg{from, to, make([]float64, len(from)), epsilon}
	for m, weight := range from {
		l.scale[m] = 1 / max(1, math.Abs(weight))
	}
	return l
}

// apart rules out most lines at a glance: in some weight, the two ranges are
// epsilon apart. It starts from the newest unit, where routes differ most.
func (l *leg) apart(from, to []float64) bool {
	for m, f := range slices.Backward(from) {
		gap := max(min(f, to[m])-max(l.from[m], l.to[m]), min(l.from[m], l.to[m])-max(f, to[m]))
		if gap*l.scale[m] >= l.epsilon {
			return true
		}
	}
	return false
}

// meets is the test of equations 11 and 12: the shortest segment between the
// two lines ends within both, and its every element is below epsilon.
func (l *leg) meets(from, to []float64) bool {
	// The segment is gap + a1·r - a2·v.
	parts := func(m int) (gap, r, v float64) {
		d := l.scale[m]
		return d * (from[m] - l.from[m]), d * (to[m] - from[m]), d * (l.to[m] - l.from[m])
	}
	var rr, rv, vv, gr, gv float64
	for m := range from {
		gap, r, v := parts(m)
		rr, rv, vv, gr, gv = rr+r*r, rv+r*v, vv+v*v, gr+gap*r, gv+gap*v
	}
	// Parallel lines have no one shortest segment, and fail here with NaN or Inf.
	determinant := rr*vv - rv*rv
	a1, a2 := (rv*gv-vv*gr)/determinant, (rr*gv-rv*gr)/determinant
	if !(0 <= a1 && a1 <= 1 && 0 <= a2 && a2 <= 1) {
		return false
	}
	for m := range from {
		if gap, r, v := parts(m); math.Abs(gap+a1*r-a2*v) >= l.epsilon {
			return false
		}
	}
	return true
}
