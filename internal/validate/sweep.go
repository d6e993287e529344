package validate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/numeric/hashing"
)

// A Sweep is an input that was set to each of some values, for every setting of the other inputs.
type Sweep struct {
	Name string
	// Of numbers each row's value, from the lowest up.
	Of     []int
	Levels int
	// others has a hash of each row's other inputs.
	others []uint64
}

func levelsOf[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// inSweeps looks for a complete grid. No new row can be one of its own, so it lies between them, or is a new curve.
func (s Specimens) inSweeps(x inputs, name func(feature int) string) (_ Specimens, found bool) {
	// An input of curvePoints values or more is what a curve runs along, if no other has more.
	const curvePoints = 12
	sweeps := findSweeps(x, s.Count, name)
	if len(sweeps) == 0 {
		return s, false
	}
	finest := slices.MaxFunc(sweeps, func(a, b Sweep) int { return cmp.Compare(a.Levels, b.Levels) })
	if len(sweeps) == 1 && x.Rows > 1 {
		sets := newDisjointSets(len(s.Of))
		sets.joinEqual(finest.others)
		curves := sets.specimens("curves along " + finest.Name)
		curves.Twins, curves.Note = s.Twins, fmt.Sprintf("the rows are %d %s, so each curve is held out whole", curves.Count, curves.By)
		return curves, finest.Levels >= curvePoints && !curves.areSettings(x.Rows)
	}
	var names []string
	for _, sweep := range sweeps {
		if sweep.Name != finest.Name || sweep.Levels < curvePoints {
			s.Swept, names = append(s.Swept, sweep), append(names, sweep.Name)
		}
	}
	s.By = "values of " + strings.Join(names, ", ")
	s.Note = fmt.Sprintf("the rows are a full grid, so whole inner %s are held out; that leaves gaps of two steps, so the estimate is likely to be high", s.By)
	return s, s.Swept != nil
}

// findSweeps returns the inputs that cross all the others, in rows of which count differ.
func findSweeps(x inputs, count int, name func(feature int) string) (sweeps []Sweep) {
	const fewestLevels, complete = 3, 0.95
	hash := func(p, row int) uint64 { return hashing.Mix(math.Float64bits(x.At(p, row)+0) + hashing.Mix(uint64(p))) }
	all := make([]uint64, x.Cols)
	for p := range x.Rows {
		for row := range all {
			all[row] += hash(p, row)
		}
	}
	others := make([]uint64, x.Cols)
	for p := range x.Rows {
		partners := 0 // of the middle row, which most tables fail on at no cost
		for row := range others {
			others[row] = all[row] - hash(p, row)
			if others[row] == all[x.Cols/2]-hash(p, x.Cols/2) && all[row] != all[x.Cols/2] {
				partners++
			}
		}
		if partners < fewestLevels-1 {
			continue
		}
		levels, settings := levelsOf(x.Row(p)), len(levelsOf(others))
		if settings < 2 || float64(count) < complete*float64(len(levels)*settings) {
			continue
		}
		sweep := Sweep{name(x.features[p]), make([]int, x.Cols), len(levels), slices.Clone(others)}
		for row, value := range x.Row(p) {
			sweep.Of[row], _ = slices.BinarySearch(levels, value)
		}
		sweeps = append(sweeps, sweep)
	}
	return sweeps
}
