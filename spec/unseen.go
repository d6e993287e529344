package spec

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
)

// UnseenLevel is the number of any level that a category did not have in training.
const UnseenLevel = -1

// maxDraws bounds the work for a row that has an unseen level.
const maxDraws = 64

// TakesUnseen reports whether the category may be given as [UnseenLevel].
func (d Domain) TakesUnseen() bool { return d.Shares != nil }

// A Draw is levels that stand in for unseen ones. A row that has any is predicted with each draw, and the predictions are averaged.
type Draw struct {
	Weight float64
	// Levels has one for each input, whose indicator is then 1. If that is UnseenLevel, each indicator is its level's share.
	Levels []int
}

// Draws returns a stair's, in which each level has its share of the weight. They are nil if only linear terms read the indicators.
// The shares then give the average at once, whereas a unit has seen no values between 0 and 1 and may do anything there.
func (m *Model) Draws(stair *Stair) (draws []Draw) {
	ends, cuts := map[int][]float64{}, []float64{0, 1}
	for _, input := range m.bentCategories(stair) {
		sum := 0.0
		for _, share := range m.Inputs[input].Shares[:len(m.Inputs[input].Shares)-1] {
			sum = min(1, sum+share)
			ends[input] = append(ends[input], sum)
		}
		cuts = append(cuts, ends[input]...)
	}
	if len(ends) == 0 {
		return nil
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	if len(cuts) > maxDraws+1 {
		cuts = cuts[:maxDraws+1]
		for i := range cuts {
			cuts[i] = float64(i) / maxDraws
		}
	}
	for i, to := range cuts[1:] {
		draw := Draw{Weight: to - cuts[i], Levels: slices.Repeat([]int{UnseenLevel}, len(m.Inputs))}
		for input := range ends {
			draw.Levels[input], _ = slices.BinarySearch(ends[input], to-draw.Weight/2)
		}
		draws = append(draws, draw)
	}
	return draws
}

// bentCategories lists the inputs that take unseen levels, and whose indicators are read by more than linear terms.
func (m *Model) bentCategories(stair *Stair) (inputs []int) {
	if !slices.ContainsFunc(m.Inputs, Domain.TakesUnseen) {
		return nil
	}
	bent := *stair
	bent.Bases = slices.DeleteFunc(slices.Clone(stair.Bases), func(place int) bool { return m.Bases[place].Kind == string(network.Linear) })
	for _, number := range m.Reads(&bent) {
		if f := m.Features[number-1]; f.Part == Level && !slices.Contains(inputs, f.Column) {
			inputs = append(inputs, f.Column)
		}
	}
	return inputs
}
