package validate

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// KeepEnds stops the plan from holding out the two ends of a curve, if its rows are one: they have a single input, and no groups or times.
// A fold that lacks an end must guess beyond its rows, which says nothing of the values between the table's.
func (p *Plan) KeepEnds() {
	s := p.specimens
	if p.rows.Features() != 1 || len(p.Folds) == 0 || s.By == byGroups || s.Time != nil || s.Count <= 2 {
		return
	}
	input := p.rows.X.Row(p.rows.Field.Len(1))
	ends := []int{s.Of[floats.MinIdx(input)], s.Of[floats.MaxIdx(input)]}
	var folds []Fold
	for _, whole := range p.Folds {
		fold := s.fold(func(row int) bool {
			_, isHeld := slices.BinarySearch(whole.Held, row)
			return isHeld && !slices.Contains(ends, s.Of[row])
		})
		if fold.Held != nil {
			folds = append(folds, fold)
		}
	}
	if folds == nil {
		return
	}
	p.Folds, p.clusters = folds, nil
	held := p.HeldRows()
	for _, row := range held {
		p.clusters = append(p.clusters, s.Of[row])
	}
	p.Held, p.Description = p.rows.Select(held), s.describe(len(folds), len(held))+", between the two ends of the curve"
}
