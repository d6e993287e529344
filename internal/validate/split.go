// Package validate is the one place that decides which rows are held out.
package validate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Specimens says which rows belong together. Holding out only some of a
// specimen's rows would measure how well a fit remembers it, not how well it predicts.
type Specimens struct {
	// Of numbers each row's specimen from 0, in order of first appearance.
	Of    []int
	Count int
	// By says what ties rows together, or is empty if nothing does.
	By string
}

const equalInputs = "sets of rows with equal inputs"

// Find ties together the rows that have equal inputs or, unless groups is nil, the same group.
// Groups that were all measured at the same inputs would become one, so those are tied by group alone.
func Find(inputs simd.Mat, groups []uint64) Specimens {
	s := tie(HashRows(inputs), groups)
	if groups == nil {
		return s
	}
	if apart := tie(groups, groups); apart.Count > 2*s.Count || s.Count == 1 {
		return apart
	}
	return s
}

func tie(keys, groups []uint64) Specimens {
	sets := newDisjointSets(len(keys))
	sets.joinEqual(keys)
	sets.joinEqual(groups)

	s := Specimens{Of: make([]int, len(keys))}
	for i := range s.Of {
		if first := sets.first(i); first < i {
			s.Of[i] = s.Of[first]
		} else {
			s.Of[i] = s.Count
			s.Count++
		}
	}
	if groups != nil {
		s.By = "groups"
	} else if s.Count < len(keys) {
		s.By = equalInputs
	}
	return s
}

// Runs cuts a signal of the given length into count runs of consecutive rows.
func Runs(length, count int) Specimens {
	s := Specimens{Of: make([]int, length), Count: min(count, length), By: "runs of consecutive samples"}
	for i := range s.Of {
		s.Of[i] = i * s.Count / length
	}
	return s
}

// Loosen unties rows that are tied only by their inputs, if those take so few
// values that they are settings to be met again, and none could be predicted from the others.
func (s Specimens) Loosen(features int) Specimens {
	const fewest, repeats = 16, 3
	if s.By == equalInputs && s.Count <= max(fewest, 2*features) && s.Count*repeats <= len(s.Of) {
		s = Runs(len(s.Of), len(s.Of))
		s.By = ""
	}
	return s
}

// Select returns the specimens of some of the rows.
func (s Specimens) Select(rows []int) Specimens {
	some, numbers := Specimens{By: s.By}, map[int]int{}
	for _, row := range rows {
		if _, seen := numbers[s.Of[row]]; !seen {
			numbers[s.Of[row]] = len(numbers)
		}
		some.Of = append(some.Of, numbers[s.Of[row]])
	}
	some.Count = len(numbers)
	return some
}

// A Fold lists, in order, the rows to fit and those to hold out.
type Fold struct{ Train, Held []int }

// Folds deals the specimens at random into parts of about equal rows, and
// returns a fold for each of the first count. Parts must not exceed s.Count.
func (s Specimens) Folds(count, parts int, random *rand.Rand) []Fold {
	rows := make([]int, s.Count)
	for _, specimen := range s.Of {
		rows[specimen]++
	}
	partOf, filled := make([]int, s.Count), make([]int, parts)
	for _, specimen := range random.Perm(s.Count) {
		emptiest := slices.Index(filled, slices.Min(filled))
		partOf[specimen] = emptiest
		filled[emptiest] += rows[specimen]
	}
	folds := make([]Fold, count)
	for part := range folds {
		fold := &folds[part]
		for row, specimen := range s.Of {
			if partOf[specimen] == part {
				fold.Held = append(fold.Held, row)
			} else {
				fold.Train = append(fold.Train, row)
			}
		}
	}
	return folds
}

// Describe says how these folds hold rows out.
func (s Specimens) Describe(folds []Fold) string {
	held := 0
	for _, fold := range folds {
		held += len(fold.Held)
	}
	text := fmt.Sprintf("%d-fold cross-validation", len(folds))
	if held < len(s.Of) {
		text = fmt.Sprintf("%d held-out rows", held)
	}
	if s.By != "" {
		text += fmt.Sprintf(", keeping each of %d %s together", s.Count, s.By)
	}
	return text
}

// Mix is SplitMix64's scrambler, so that neighbouring keys give unrelated values.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// HashRows returns a hash of each row's values in some sets of planes. State files hold sums of these, so it must not change.
func HashRows(sets ...simd.Mat) []uint64 {
	keys := make([]uint64, sets[0].Cols)
	for _, planes := range sets {
		for p := range planes.Rows {
			for i, x := range planes.Row(p) {
				keys[i] = Mix(keys[i] ^ math.Float64bits(x+0)) // x+0 turns -0 into 0
			}
		}
	}
	return keys
}

// disjointSets points each row at an earlier one of its set, or at itself.
type disjointSets []int

func newDisjointSets(n int) disjointSets {
	sets := make(disjointSets, n)
	for i := range sets {
		sets[i] = i
	}
	return sets
}

func (d disjointSets) first(i int) int {
	for d[i] != i {
		d[i] = d[d[i]]
		i = d[i]
	}
	return i
}

func (d disjointSets) joinEqual(keys []uint64) {
	seen := make(map[uint64]int, len(keys))
	for i, key := range keys {
		if earlier, ok := seen[key]; ok {
			a, b := d.first(earlier), d.first(i)
			d[max(a, b)] = min(a, b)
		} else {
			seen[key] = i
		}
	}
}
