package instant

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/simd"
)

// A Basis is all that a fit chose. With it, the model of any rows follows from their sums.
type Basis struct {
	Layer  Layer   `json:"layer"`
	Recipe Recipe  `json:"recipe"`
	Ridge  float64 `json:"ridge"`
	// Chosen is the number of units in use, or -1 for the constant alone. Asked says that the user gave it.
	Chosen int  `json:"chosen"`
	Asked  bool `json:"asked"`
	// ChosenOn is how many rows there were then, and Repeats how many to a specimen.
	ChosenOn int     `json:"chosen_on"`
	Repeats  float64 `json:"repeats"`
}

// Check reports why a basis from a file does not suit rows of the given shape.
func (b *Basis) Check(f network.Field, features, outputs int) error {
	l := b.Layer
	misshapen := func(direction []float64) bool { return len(direction) != f.Len(features) }
	switch {
	case l.Field != f || l.Features != features || l.Outputs != outputs:
		return errors.New("its hidden layer does not match its columns")
	case b.Ridge < 0 || b.Chosen < int(constant) || b.Chosen > l.Units() || b.Repeats < 1:
		return errors.New("its ridge, size or repeats are out of range")
	case b.Recipe.Scale <= 0 || b.Recipe.Directions != nil && len(b.Recipe.Directions) == 0 || slices.ContainsFunc(b.Recipe.Directions, misshapen):
		return errors.New("its recipe for units does not match its columns")
	}
	return l.check()
}

// A State is a basis and the factored sums of some rows, or of none. Its methods leave it as it is.
type State struct {
	Basis Basis
	Sums  Sums
}

// Add returns the state with more rows.
func (s State) Add(ctx context.Context, pool *parallel.Pool, blocks Blocks) (State, error) {
	more, err := s.Basis.Layer.evaluator().sum(ctx, pool, blocks, true)
	if err != nil {
		return State{}, err
	}
	if !network.Finite(more.Matrix.SumSquares()) {
		return State{}, errors.New("the new rows lie so far from the first ones that the units overflow; check their values, or fit afresh")
	}
	s.Sums = s.Sums.join(more)
	return s, nil
}

// Merge returns the state of both states' rows.
func (s State) Merge(other State) (State, error) {
	a, b := s.Basis, other.Basis
	switch {
	case !reflect.DeepEqual(a.Layer, b.Layer):
		return State{}, errors.New("their hidden layers differ")
	case a.Ridge != b.Ridge:
		return State{}, fmt.Errorf("their ridges differ, %v and %v", a.Ridge, b.Ridge)
	case a.Chosen != b.Chosen:
		return State{}, fmt.Errorf("they use %d and %d of their units", rung(a.Chosen).units(), rung(b.Chosen).units())
	}
	s.Basis.Asked, s.Basis.ChosenOn = a.Asked || b.Asked, max(a.ChosenOn, b.ChosenOn)
	s.Sums = s.Sums.join(other.Sums)
	return s, nil
}

// AddUnits returns the state with more units, all in use. The blocks must be
// the state's rows, in any order, and the problem's rows a sample of them.
func (s State) AddUnits(ctx context.Context, p *search.Problem, blocks Blocks, count int) (State, error) {
	old := s.Basis.Layer
	if err := old.checkRoom(old.Units() + min(count, maxWidth)); err != nil {
		return State{}, err
	}
	if p.Total != s.Sums.Rows {
		return State{}, fmt.Errorf("adding units takes all the state's %d rows again, but the data has %d", s.Sums.Rows, p.Total)
	}
	grown := State{Basis: s.Basis}
	grown.Basis.Layer = s.Basis.Recipe.grow(p, old, old.Units()+count, p.Rows)
	grown.Basis.Chosen, grown.Basis.Asked = old.Units()+count, true
	grown, err := grown.Add(ctx, p.Pool, blocks)
	if err == nil && !sameRows(s, grown) {
		err = errors.New("adding units takes the state's own rows again, but the data has other values")
	}
	return grown, err
}

// sameRows reports whether the planes that a state shares with a grown one have the same products.
func sameRows(old, grown State) bool {
	a, b := old.Sums.gram().Matrix, grown.Sums.gram().Matrix
	shared := old.Basis.Layer.planes(old.Basis.Layer.Units())
	places := slices.Concat(network.Span(0, shared), network.Span(shared+b.Rows-a.Rows, a.Rows-shared))
	for i, row := range places {
		for j, column := range places {
			if math.Abs(a.At(i, j)-b.At(row, column)) > 1e-10*math.Sqrt(a.At(i, i))*math.Sqrt(a.At(j, j)) {
				return false
			}
		}
	}
	return true
}

// A solver is the search that turns a state into stairs, in one step.
type solver struct {
	search.Problem
	top      int
	progress progress
}

// Solve returns a [Keeper] that makes the stairs of a state, which must have rows.
// The problem has no rows of its own, but may have others for validation.
func Solve(p search.Problem, s State) (search.Search, error) {
	if err := checkOptions(&p); err != nil {
		return nil, err
	}
	l := s.Basis.Layer
	top := l.Units()
	switch {
	case p.Unit != "" && p.Unit != l.Kind:
		return nil, search.Refuse("the state has %s units, not %s", l.Kind, p.Unit)
	case p.Exactly && p.MaxUnits > top:
		return nil, search.Refuse("%d units were asked for, but the state has %d; add units to it first", p.MaxUnits, top)
	case p.Exactly:
		top, s.Basis.Chosen, s.Basis.Asked = p.MaxUnits, p.MaxUnits, true
	case p.MaxUnits >= 0:
		top = l.affordable(min(top, p.MaxUnits), p.MaxParams)
	default:
		top = l.affordable(top, p.MaxParams)
	}
	if p.Ridge != nil {
		s.Basis.Ridge = *p.Ridge
	}
	v := &solver{Problem: p, top: top, progress: progress{State: &s}}
	return v, v.solve()
}

func (v *solver) Step(context.Context) (bool, error) { return false, nil }
func (v *solver) Stairs() []search.Stair             { return v.progress.Stairs }
func (v *solver) Verdict() search.Verdict            { return v.progress.Verdict }
func (v *solver) State() any                         { return &v.progress }
func (v *solver) Kept() *State                       { return v.progress.State }

func (v *solver) solve() error {
	basis, sums := v.progress.State.Basis, v.progress.State.Sums
	solved, ok := sums.solve(basis.Layer, basis.Ridge)
	if !ok {
		return errOverflow
	}
	wanted, all := rung(min(basis.Chosen, v.top)), rungs(v.top)
	chosen, listed := slices.BinarySearch(all, wanted)
	if !listed {
		all = slices.Insert(all, chosen, wanted)
	}
	stairs := solved.stairs(v.Pool, sums, all)
	verdict := search.Verdict{Reason: "the first fit chose that size"}
	var residuals []simd.Mat
	if v.Validation.Len() > 0 {
		verdict.HeldOutBy = v.ValidationDescription()
		residuals = parallel.Map(v.Pool, len(stairs), func(i int) simd.Mat {
			r := v.Validation.Residuals(stairs[i].Blocks)
			stairs[i].HeldOut = v.Summarise(r, v.Validation.Y)
			return r
		})
	} else {
		verdict.Notes = []string{"a state keeps no rows to hold out, so the model has no error estimate or intervals; validation data gives both"}
	}
	switch {
	case basis.Asked:
		verdict.Reason = reasonAsked
	case residuals != nil:
		chosen, verdict.Reason = chooseRung(residuals, network.Span(0, v.Validation.Len()))
	case sums.Rows > basis.ChosenOn:
		if larger := chosen + supported(stairs[chosen:], float64(sums.Rows)/basis.Repeats); larger > chosen {
			chosen, verdict.Reason = larger, "the rows added since the first fit support that size"
		}
	}
	verdict.Units = stairs[chosen].Units
	v.progress.Stairs, v.progress.Verdict = descending(stairs, chosen), verdict
	return nil
}

// supported returns the place of the smallest stair that is within 1% of the best by generalised
// cross-validation. It counts each weight twice, since some of the rows also shaped the layer.
func supported(stairs []search.Stair, specimens float64) int {
	scores := make([]float64, len(stairs))
	for i, stair := range stairs {
		scores[i] = math.Inf(1)
		if spare := 1 - 2*float64(len(stair.Blocks))/specimens; spare > 0 {
			scores[i] = sum(stair.Errors) / (spare * spare)
		}
	}
	least := slices.Min(scores)
	return max(0, slices.IndexFunc(scores, func(score float64) bool { return score <= sizeMargin*least }))
}
