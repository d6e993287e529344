// Package validate decides, for every method, which rows are held out, what their errors say, and which size they support.
// docs/validation.md explains it.
package validate

import (
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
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
	// Twins numbers the sets of rows that repeat one measurement. It is nil if no row has a twin.
	Twins []int
	// Time, unless nil, lists the rows in order of time. Those within Gap places of a held-out one are not trained on.
	Time []int
	Gap  int
	// Swept lists the inputs of a grid whose values are held out whole.
	Swept []Sweep
	// Ranks, unless nil, has the place of each specimen along the one input of a curve.
	Ranks []int
	// Note says what was found in the rows, for the user.
	Note string
}

// Known is what the user has said about some rows. Either has a value for each row, or is nil.
type Known struct {
	Groups []uint64
	Times  []float64
	// Levels counts those of the features that number a category's levels.
	Levels int
	// Name names a feature, counted from 1.
	Name func(feature int) string
}

// Study finds how new rows will differ from these: as a new specimen, a later time, or a value between those swept.
func Study(rows network.Rows, known Known) Specimens {
	x := varyingInputs(rows)
	s := Repeats(rows.X)
	sets := s.sets()
	if s.Count < rows.Len() && !s.areSettings(rows.Features()+known.Levels) {
		s.Twins = s.Of
	}
	switch {
	case known.Times != nil:
		return s.inTime(OrderOf(known.Times), rows.Y)
	case known.Groups != nil:
		return s.inGroups(sets, known.Groups)
	}
	if swept, ok := s.inSweeps(x, known.Name); ok {
		return swept
	}
	if joinNearTwins(sets, x.Mat) {
		s = sets.specimens("clusters of rows with nearly equal inputs")
		s.Twins, s.Note = s.Of, fmt.Sprintf("the rows lie in %d tight clusters, like repeats of one measurement, so each cluster is held out whole", s.Count)
	} else if wander(x.Mat, rows.Y) {
		s = s.inTime(network.Span(0, rows.Len()), rows.Y)
		s.Note = "the rows are ordered, each close to the one before, so stretches of them are held out; shuffle the rows if new ones will lie among these"
	}
	if s.Time == nil && s.areSettings(rows.Features()+known.Levels) {
		return Runs(rows.Len(), rows.Len()).by("")
	}
	return s
}

// Repeats ties the rows that have equal inputs.
func Repeats(x simd.Mat) Specimens {
	sets := newDisjointSets(x.Cols)
	sets.joinEqual(hashing.Rows(x))
	return sets.specimens("sets of rows with equal inputs")
}

func (s Specimens) sets() disjointSets {
	firsts, sets := s.oneEach(), make(disjointSets, len(s.Of))
	for row, specimen := range s.Of {
		sets[row] = firsts[specimen]
	}
	return sets
}

// areSettings reports whether the specimens are so few, and so often repeated, that they will be met again. None could be predicted from the others.
func (s Specimens) areSettings(features int) bool {
	const fewest, repeats = 16, 3
	return s.Count <= max(fewest, 2*features) && s.Count*repeats <= len(s.Of)
}

func (s Specimens) by(what string) Specimens {
	s.By = what
	return s
}

// inGroups ties the rows of each group too. Groups that were all measured at the same inputs would become one, so those are tied by group alone.
func (s Specimens) inGroups(sets disjointSets, groups []uint64) Specimens {
	alone := newDisjointSets(len(groups))
	alone.joinEqual(groups)
	sets.joinEqual(groups)
	tied, apart := sets.specimens("groups"), alone.specimens("groups")
	if apart.Count > 2*tied.Count || tied.Count == 1 {
		return apart
	}
	tied.Twins = s.Twins
	return tied
}

// Runs cuts rows into count runs of consecutive ones.
func Runs(length, count int) Specimens {
	s := Specimens{Of: make([]int, length), Count: min(count, length), By: "runs of consecutive samples"}
	for i := range s.Of {
		s.Of[i] = i * s.Count / length
	}
	return s
}

// inputs are the planes of the features that vary, and the feature of each.
type inputs struct {
	simd.Mat
	features []int
}

// varyingInputs standardises them, so that distances do not depend on their units.
func varyingInputs(rows network.Rows) inputs {
	x := inputs{Mat: simd.NewMat(rows.X.Rows, rows.Len())}
	for p, mean := range network.Mean(rows.X) {
		plane := x.Row(len(x.features))
		simd.Affine(plane, rows.X.Row(p), -mean, 1, 0)
		if slices.ContainsFunc(plane, func(value float64) bool { return value != plane[0] }) {
			simd.Scale(plane, 1/math.Sqrt(simd.Dot(plane, plane)/float64(len(plane))+1e-300), plane)
			x.features = append(x.features, rows.Field.Count(p))
		}
	}
	x.Mat = simd.Mat{Data: x.Data, Rows: len(x.features), Cols: x.Cols, Stride: x.Stride}
	return x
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
			d.join(earlier, i)
		} else {
			seen[key] = i
		}
	}
}

func (d disjointSets) join(i, j int) {
	a, b := d.first(i), d.first(j)
	d[max(a, b)] = min(a, b)
}

// specimens numbers the sets, and says what they are unless each is one row.
func (d disjointSets) specimens(by string) Specimens {
	s := Specimens{Of: make([]int, len(d))}
	for i := range s.Of {
		if first := d.first(i); first < i {
			s.Of[i], s.By = s.Of[first], by
		} else {
			s.Of[i] = s.Count
			s.Count++
		}
	}
	return s
}
