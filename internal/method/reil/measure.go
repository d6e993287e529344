package reil

import (
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/validate"
)

// A measured is a stair and its largest error on the distinct rows, as a share of half the target's range.
type measured struct {
	stair search.Stair
	worst float64
}

// measure returns the stairs of the expansion that have the given numbers of nodes, which rise. They are evaluated as predictions would be.
func (l *learner) measure(sizes []int) []measured {
	networks := parallel.Map(l.Pool, len(sizes), func(i int) []network.Block { return l.expansion.blocksWithout(l.nodes - sizes[i]) })
	sum := l.sideBySide(networks)
	train, heldOut := l.residuals(sum, len(sizes), l.Rows), l.residuals(sum, len(sizes), l.Validation)
	distinct := train
	if l.goal.Len() < l.Rows.Len() {
		distinct = l.residuals(sum, len(sizes), l.goal)
	}
	all := make([]measured, len(sizes))
	for i, size := range sizes {
		stair := search.Stair{Units: size, Blocks: networks[i], Errors: network.MeanSquares(train[i])}
		if heldOut != nil {
			stair.HeldOut, _ = validate.Summarise(l.Loss, nil, l.Validation, heldOut[i], simd.Mat{})
		}
		all[i] = measured{stair, l.links.worst(distinct[i])}
	}
	return all
}

// sideBySide returns a sum with the outputs of each network in turn. Each has the first bases of the last.
func (l *learner) sideBySide(networks [][]network.Block) *network.Sum {
	f, outputs := l.Rows.Field, len(l.links)
	bases := l.expansion.bases[:len(networks[len(networks)-1])]
	blocks := network.NewBlocks(f, bases, len(networks)*outputs, func(k, j int) complex128 {
		if own := networks[k/outputs]; j < len(own) {
			return f.At(own[j].Out, k%outputs)
		}
		return 0
	})
	return network.Compile(f, len(networks)*outputs, blocks)
}

// residuals returns f - y for each of a sum's networks, or nil if there are no rows.
func (l *learner) residuals(sum *network.Sum, networks int, rows network.Rows) (all []simd.Mat) {
	const piece = 240
	if rows.Len() == 0 {
		return nil
	}
	sums := simd.NewMat(networks*rows.Y.Rows, rows.Len())
	l.Pool.Pieces(rows.Len(), piece, func(first, count int) {
		part, scratch := rows.Slice(first, count), l.scratches.Take()
		defer l.scratches.Return(scratch)
		sum.Evaluate(sums.ColRange(first, count), part.X, scratch)
	})
	for i := range networks {
		outputs := sums.RowRange(i*rows.Y.Rows, rows.Y.Rows)
		l.links.apply(outputs)
		outputs.AddScaled(-1, rows.Y)
		all = append(all, outputs)
	}
	return all
}
