package race

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/table/encode"
)

// combine adds the stairs that come of both nets and kernel units.
func (r *racer) combine(ctx context.Context, s *state) {
	kernels := upToBest(s.Kernels.Stairs)
	blends := r.blend(r.champion(s), kernels)
	teacher := slices.MinFunc(slices.Concat(kernels[len(kernels)-1:], blends), byHeldOutLoss)
	s.Others = r.affordable(slices.Concat(blends, r.fillLimit(ctx, &s.Kernels), r.teach(ctx, &s.Staircases[0], &teacher)))
}

func byHeldOutLoss(a, b entry) int { return cmp.Compare(a.HeldOutLoss(), b.HeldOutLoss()) }

// blend returns weighted means of a net with stairs of kernel units, from the largest down, for as long as they beat both.
// The weight is that of least held-out loss, to the nearest quarter, so that it takes next to nothing from those rows.
func (r *racer) blend(net *entry, kernels []entry) (blends []entry) {
	top := &kernels[len(kernels)-1]
	share := r.bestShare(net, top)
	if share == 0 || share == 1 {
		return nil
	}
	nets := r.bagged(net)
	for _, other := range slices.Backward(kernels) {
		if r.differs(&other, top, 1-share) {
			break
		}
		var fits []encode.Net
		for i, fit := range nets {
			fits = append(fits, fit.Blend(share, other.Fits[i], r.Rows.Features()))
		}
		blend := r.measureFits(fits, net.Params+other.Params)
		if blend.HeldOutLoss() > min(net.HeldOutLoss(), top.HeldOutLoss()) {
			break
		}
		blend.Poles = net.Poles
		blends = append(blends, blend)
	}
	return blends
}

// bestShare returns the number of quarters of a net, beside another entry, that has the least held-out loss.
func (r *racer) bestShare(net, other *entry) (best float64) {
	least := math.Inf(1)
	for share := 0.0; share <= 1 && net.Scores != nil && other.Scores != nil; share += 0.25 {
		mixed := other.OutOfFold.Clone()
		mixed.Scale(1 - share)
		mixed.AddScaled(share, net.OutOfFold)
		if loss := metric.Sum(r.score(mixed, r.plan.Held, r.plan.HeldRows())); loss < least {
			best, least = share, loss
		}
	}
	return best
}

// bagged returns a net's fits, with the mean of them all in place of the model's. The model searches harder than a fold, and so fits more
// of the noise than held-out rows show. A mean predicts no worse than its members do on average, so their errors still bound its own.
func (r *racer) bagged(net *entry) []encode.Net {
	if len(r.plan.Folds) < 2 || r.Specimens.Swept != nil || r.MaxParams > 0 || r.MaxUnits >= 0 {
		return net.Fits
	}
	var members [][]network.Block
	for _, fit := range net.Fits {
		members = append(members, fit.Blocks)
	}
	return slices.Concat([]encode.Net{{Blocks: network.Average(members)}}, net.Fits[1:])
}
