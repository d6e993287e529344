package encode

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/seeded"
)

func TestASampleIsTheRowsThatHashBelowItsThreshold(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s, limit := newSample(), rapid.IntRange(20, 100).Draw(t, "limit")
		var all []string
		for _, count := range rapid.SliceOfN(rapid.IntRange(1, 150), 1, 8).Draw(t, "batches") {
			planes, before := simd.NewMat(2, count), len(all)
			for row := range count {
				planes.Set(0, row, float64(before+row))
				planes.Set(1, row, -float64(before+row))
				all = append(all, fmt.Sprint(before+row))
			}
			s.add(Raw{Inputs: planes.RowRange(0, 1), Targets: planes.RowRange(1, 1)}, all[before:], nil, before, limit)
		}
		var want []int
		for row := range all {
			if hashing.Mix(uint64(row)) <= s.threshold {
				want = append(want, row)
			}
		}
		if len(want) > limit || len(want) < min(limit/2, len(all)) || s.Inputs().Cols != len(want) || !slices.Equal(s.Groups, hashGroups(all, want)) {
			t.Fatalf("it has %d of %d rows, %d pass, and the limit is %d", s.Inputs().Cols, len(all), len(want), limit)
		}
		for i, row := range want {
			if s.Inputs().At(0, i) != float64(row) || s.Targets().At(0, i) != -float64(row) {
				t.Fatalf("place %d does not hold row %d", i, row)
			}
		}
	})
}
