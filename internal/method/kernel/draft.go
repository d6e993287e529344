package kernel

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/encode"
)

// Most steps of a descent only cover the distance from its start, and a step's time grows with the cube of the rows.
// So where several metrics are tuned on much the same rows, each is guided by the others.

// A Guide shortens a tuning. Any part may be left out.
type Guide struct {
	// Shape is the kind of the smooth kernel. Without one, a tuning finds the better.
	Shape network.Kind
	// Start, which has that shape, is where to take a few steps from.
	Start *Draft
	// Goal may have seen rows that this tuning must not. So nothing is taken from it, but the tuning ends once it fits about as well.
	Goal *Draft
}

// A Draft is where a tuning on other rows ended.
type Draft struct {
	inputs []encode.Derived
	end    point
}

// heedsGoal reports whether a tuning on so many rows may stop at one. The evidence for labels is too flat to show how good a fit is.
func (t *Task) heedsGoal(rows int) bool { return !t.Loss.Logits && rows >= tuning.guidedRows }

// WantsDraft reports whether a tuning would gain by one. Rows that lie close along every input may resolve detail that fewer would hide.
func (t *Task) WantsDraft() bool {
	rows, inputs := min(t.Rows.Len(), t.tuneRows()), len(t.inputs())
	return t.Factors == nil && t.heedsGoal(rows) && inputs <= tuning.mostInputs && resolution(rows, inputs) <= tuning.startSpacing
}

// Draft tunes briefly on a few of the rows. It returns nil if no input or no target varies.
func (t *Task) Draft(ctx context.Context, shape network.Kind) *Draft {
	u := t.newTuner(t.sample(tuning.draftRows), nil)
	if u == nil {
		return nil
	}
	_, end := u.firstDescent(ctx, shape.Kernel(), nil)
	return &Draft{u.inputs, end}
}

// fromDraft takes a few steps from the guide's start, and reports whether that brings it near the goal, if there is one.
func (u *tuner) fromDraft(ctx context.Context, guide Guide) (e *evidence, end point, ok bool) {
	if guide.Start == nil {
		return nil, point{}, false
	}
	from := u.carried(guide.Start)
	e = u.evidence(from.setting)
	u.aim(e, guide.Goal)
	end = e.descend(ctx, from, min(u.steps(), tuning.draftSteps))
	return e, end, guide.Goal == nil && network.Finite(end.cost) || end.cost < e.goal+tuning.draftSlack*e.values()
}

// aim ends the descents that come near a goal's cost, unless that is nil.
func (u *tuner) aim(e *evidence, goal *Draft) {
	if goal == nil || !u.heedsGoal(e.rows) {
		return
	}
	p := u.carried(goal)
	if cost := e.at(p.shape, p.setting).cost; network.Finite(cost) {
		e.goal = cost + tuning.goalSlack*e.values()
	}
}

// carried returns a draft's end for the tuner's inputs. One that the draft lacks has the usual start.
func (u *tuner) carried(d *Draft) point {
	s := start(d.end.shape, len(u.inputs), 1, 1)
	for i, input := range u.inputs {
		if at := slices.IndexFunc(d.inputs, func(other encode.Derived) bool { return other.Plane == input.Plane }); at >= 0 {
			s.smooth()[i], s.rough()[i] = d.end.setting.smooth()[at], d.end.setting.rough()[at]
		}
	}
	copy(s.sizes(), d.end.setting.sizes())
	return point{shape: d.end.shape, setting: s}
}
