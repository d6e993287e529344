package minimax

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// rowMisses returns each row's largest error in any target, measured as the limit is.
func (s *searcher) rowMisses(residuals, y simd.Mat) []float64 { return largest(s.Misses(residuals, y)) }

// largest returns each row's largest value in some planes, in the storage of the first.
func largest(planes simd.Mat) []float64 {
	most := planes.Row(0)
	for p := 1; p < planes.Rows; p++ {
		for row, value := range planes.Row(p) {
			most[row] = max(most[row], value)
		}
	}
	return most
}

// withWorst gives stairs their worst errors: on every training row, of which Rows may be a sample, and on the held-out ones.
// It leaves out those that overflow.
func (s *searcher) withWorst(ctx context.Context, stairs []search.Measured) (measured []search.Measured, _ error) {
	stairs = slices.DeleteFunc(stairs, func(m search.Measured) bool { return m.HeldOut == nil || m.HeldOut.OutOfFold == nil })
	for i := range stairs {
		held, y := stairs[i].HeldOut.OutOfFold, s.Validation.Y
		if held.Places != nil {
			y = network.Gather(s.Rows.Y, held.Places)
		}
		stairs[i].Worst = &spec.Worst{HeldOut: slices.Max(s.rowMisses(held.Residuals, y))}
	}
	for rows, err := range s.Scan(ctx) {
		if err != nil {
			return nil, err
		}
		s.Pool.For(len(stairs), func(i int) {
			worst := stairs[i].Worst
			worst.Train = max(worst.Train, slices.Max(s.rowMisses(stairs[i].Residuals(rows), rows.Y)))
		})
	}
	for _, stair := range stairs {
		if network.Finite(stair.Worst.Max()) {
			measured = append(measured, stair)
		}
	}
	if s.Total > s.Rows.Len() {
		return measured, s.MeasureOnAll(ctx, measured)
	}
	return measured, nil
}
