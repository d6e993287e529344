package predict

import (
	"math"
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// Importance returns each input's share of how far the scaled predictions move,
// in mean distance, when that input alone is taken from another row.
func (p *Predictor) Importance(inputs simd.Mat, pool *parallel.Pool) []float64 {
	// Wide models get fewer rows, so that this stays a small part of a fit.
	const fewest, most, budget = 32, 1000, 1 << 28
	count := min(inputs.Cols, most, max(fewest, budget/(len(p.Spec.Inputs)*(p.Stair.Params+inputs.Rows))))
	order := rand.New(rand.NewPCG(0, 0)).Perm(inputs.Cols)[:count]
	rows, others := network.Gather(inputs, order), network.Gather(inputs, append(order[1:], order[0]))
	base := simd.NewMat(p.OutputWidth(), count)
	p.Unlinked(base, rows)

	shares := parallel.Map(pool, len(p.Spec.Inputs), func(input int) float64 {
		mixed, moved := rows.Clone(), simd.NewMat(base.Rows, count)
		p.Coder.Inputs.Planes(mixed, input).Copy(p.Coder.Inputs.Planes(others, input))
		p.Unlinked(moved, mixed)
		moved.AddScaled(-1, base)
		if p.Spec.Classes() == nil {
			for t, output := range p.Spec.Outputs {
				p.Coder.Targets.Planes(moved, t).Scale(1 / output.Scale)
			}
		}
		distance := 0.0
		for row := range count {
			if d := math.Sqrt(moved.ColRange(row, 1).SumSquares()); network.Finite(d) {
				distance += d
			}
		}
		return distance
	})
	if total := metric.Sum(shares); total > 0 {
		simd.Scale(shares, 1/total, shares)
	}
	return shares
}

// Unlinked is Planes before any link. The outputs' scales apply there, and a few huge predictions do not outweigh the rest.
func (p *Predictor) Unlinked(predictions, raw simd.Mat) {
	p.Planes(predictions, raw)
	for _, output := range p.Spec.Outputs {
		if output.Link != "" && output.Link != spec.Softmax {
			plane := p.Coder.Targets.Planes(predictions, output.Column).Row(0)
			encode.Unlink(plane, plane, output.Link)
		}
	}
}
