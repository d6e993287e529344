package encode

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// AppendUnseen appends the rows that have an unseen level, in order.
func (s *Side) AppendUnseen(rows []int, raw simd.Mat) []int {
	for _, i := range s.open {
		for row, level := range raw.Row(s.starts[i]) {
			if level < 0 {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// StandingIn returns the number that marks an unseen level for which a level stands in.
// It is its own inverse, and keeps [spec.UnseenLevel].
func StandingIn(level float64) float64 { return 2*spec.UnseenLevel - level }

// StandIn has a draw's levels stand in for the unseen ones in raw planes.
func (s *Side) StandIn(raw simd.Mat, levels []int) {
	for _, i := range s.open {
		plane := raw.Row(s.starts[i])
		for row, level := range plane {
			if level < 0 {
				plane[row] = StandingIn(float64(levels[i]))
			}
		}
	}
}

// spreadStandIns gives each unseen level one that stands in, so that over the rows each level has about its share.
func (s *Side) spreadStandIns(raw simd.Mat) {
	for _, i := range s.open {
		plane, shares := raw.Row(s.starts[i]), s.domains[i].Shares
		for row := range plane {
			if plane[row] >= 0 {
				continue
			}
			_, place := math.Modf(float64(row) * math.Phi)
			level := 0
			for level < len(shares)-1 && place >= shares[level] {
				place -= shares[level]
				level++
			}
			plane[row] = StandingIn(float64(level))
		}
	}
}

// An UnseenCount counts the rows that have a level which was not in the training data. It is safe for concurrent use.
type UnseenCount struct {
	mutex  sync.Mutex
	rows   int
	inputs []int
}

// Add takes in raw planes of inputs.
func (u *UnseenCount) Add(side *Side, raw simd.Mat) {
	rows := side.AppendUnseen(nil, raw)
	if rows == nil {
		return
	}
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.rows += len(rows)
	for _, i := range side.open {
		if place, known := slices.BinarySearch(u.inputs, i); !known && slices.Contains(raw.Row(side.starts[i]), spec.UnseenLevel) {
			u.inputs = slices.Insert(u.inputs, place, i)
		}
	}
}

// Notes has one if there were any such rows.
func (u *UnseenCount) Notes(side *Side) []string {
	if u.rows == 0 {
		return nil
	}
	var names []string
	for _, i := range u.inputs {
		names = append(names, side.Fields[i].Name)
	}
	return []string{fmt.Sprintf("a level that was not in the training data is taken as an average one, in %s (%s %s)",
		describe.Count(u.rows, "row"), describe.Noun(len(names), "column"), quoteSome(names))}
}
