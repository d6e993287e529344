package race

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/kernel"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
)

// KernelUnits is the problem's unit if it asks for kernel units alone. The evidence says of which kinds.
const KernelUnits network.Kind = "kernel"

// kernels is the kernel units' part of a race.
type kernels struct {
	// Metrics has one for each sample, which has seen no other rows.
	Metrics []kernel.Metric
	// Sizes has the units that the ladders were grown to, step by step. Stairs has those steps that gave the model more.
	Sizes  []int
	Stairs []entry
	// Spent says that no step would.
	Spent bool
}

// HasKernels reports whether a race on the problem fits kernel units. They have no ensemble, and no ridge to fix.
func HasKernels(p *search.Problem) bool {
	return p.MaxUnits != 0 && (p.Unit == KernelUnits || p.Unit == "" && p.Ensemble <= 1 && p.Ridge == nil)
}

func (r *racer) hasKernels() bool {
	return HasKernels(&r.Problem) && r.plan.Held.Len() > 0
}

// kernelTask returns the rows at some places, less the outliers.
func (r *racer) kernelTask(places []int) *kernel.Task {
	places = slices.DeleteFunc(slices.Clone(places), func(row int) bool { return r.target.usual != nil && !r.target.usual[row] })
	rows := selectUnlessAll(r.target.rows, places)
	if r.Rows.Weights == nil {
		rows.Weights = nil
	}
	return &kernel.Task{Rows: rows, Loss: r.Loss, Factors: r.Factors, Pool: r.Pool}
}

func (k *kernels) size() int {
	if len(k.Sizes) == 0 {
		return 0
	}
	return k.Sizes[len(k.Sizes)-1]
}

func (r *racer) nextKernelSize(k *kernels) int {
	if r.MaxUnits >= 0 {
		return min(kernel.NextSize(k.size()), r.MaxUnits)
	}
	return kernel.NextSize(k.size())
}

// kernelWork returns the rows that a search uses times the square of the next stair's units, which is about a quarter of a ladder's operations.
func (r *racer) kernelWork(k *kernels) float64 {
	return float64(min(r.Rows.Len(), tuning.searchRows)) * math.Pow(float64(r.nextKernelSize(k)), 2)
}

// worthGrowing reports whether a larger stair of kernel units is likely to be chosen, given the chosen net's held-out loss.
func (r *racer) worthGrowing(k *kernels, rival float64) bool {
	work := r.kernelWork(k)
	switch {
	case k.Metrics == nil || k.Spent || r.nextKernelSize(k) == k.size():
		return false
	case r.Exactly || work < tuning.slightWork || k.size() < tuning.fairCentres:
		return true
	case work > tuning.mostWork, len(k.Metrics)*kernel.HeldValues(r.Rows.Len(), r.nextKernelSize(k)) > tuning.heldValues:
		return false
	case work > tuning.firstWork && r.Params(k.Stairs[len(k.Stairs)-1].Net) > r.paramLimit():
		return false
	}
	top, half := &k.Stairs[len(k.Stairs)-1], &k.Stairs[max(0, len(k.Stairs)-3)]
	now := top.HeldOutLoss()
	// If the metric is right, the last doubling gained as much as it changed the fit. A few rows cannot hide that, as they can the gain itself.
	before := (max(half.HeldOutLoss(), now) + now + r.distance(top, half)) / 2
	doublings := min(tuning.doublings, math.Log2(tuning.mostWork/work)/2+0.5)
	gains := now < tuning.levelShare*before
	if r.Specimens.Swept != nil { // a fold spans twice the step, so its error hides what the model still gains
		gains = top.Loss < tuning.levelShare*half.Loss && !top.meetsRows()
	}
	return gains && !isOutclassed(now, before, doublings, rival)
}

// growKernels adds a stair. The ladders are too large for a checkpoint, so any that are missing are grown again.
func (r *racer) growKernels(ctx context.Context, k *kernels) {
	ladders, sizes := r.kernelLadders, []int{r.nextKernelSize(k)}
	k.Sizes, r.kernelLadders = slices.Concat(k.Sizes, sizes), nil
	if ladders == nil {
		ladders, sizes = r.newLadders(k.Metrics, max(r.paramLimit(), tuning.usualParams)), k.Sizes
	}
	stair := r.growTo(ctx, ladders, sizes)
	if ctx.Err() != nil {
		return
	}
	r.kernelLadders, k.Spent = ladders, stair.Units < k.size()
	if k.Stairs == nil || stair.Units > k.Stairs[len(k.Stairs)-1].Units {
		k.Stairs = append(slices.Clip(k.Stairs), stair)
	}
}

// growTo grows each sample's ladder to some sizes in turn, and measures the last.
func (r *racer) growTo(ctx context.Context, ladders []*kernel.Ladder, sizes []int) entry {
	done := r.counter(len(ladders))
	fits := parallel.Map(r.Pool, len(ladders), func(sample int) encode.Net {
		defer done()
		for _, size := range sizes {
			ladders[sample].Grow(ctx, size)
		}
		net := ladders[sample].Net
		net.Blocks = r.target.unscale(net.Blocks)
		return net
	})
	return r.measureFits(fits, float64(len(fits[r.modelSample()].Blocks)*r.Rows.Y.Rows))
}

// fillLimit returns stairs that spend all the parameters that the user allows, if the ladders have passed that.
// One has smooth units alone, since knots and linear terms can take much of a small allowance.
func (r *racer) fillLimit(ctx context.Context, k *kernels) (stairs []entry) {
	if r.MaxParams == 0 || r.Params(k.Stairs[len(k.Stairs)-1].Net) <= r.MaxParams {
		return nil
	}
	var smooth []kernel.Metric
	for _, metric := range k.Metrics {
		smooth = append(smooth, metric.Smooth())
	}
	for _, metrics := range [][]kernel.Metric{k.Metrics, smooth} {
		stairs = append(stairs, r.growTo(ctx, r.newLadders(metrics, r.MaxParams), k.Sizes))
	}
	return stairs
}

func (r *racer) newLadders(metrics []kernel.Metric, params int) []*kernel.Ladder {
	sets := r.trainingSets()
	return parallel.Map(r.Pool, len(metrics), func(sample int) *kernel.Ladder {
		return r.kernelTask(sets[sample]).NewLadder(&metrics[sample], params-r.WarpParams, r.Random(-1, sample))
	})
}

// paramLimit returns the most parameters that a stair may have.
func (r *racer) paramLimit() int {
	switch {
	case r.MaxParams > 0:
		return r.MaxParams
	case r.MaxUnits >= 0:
		return math.MaxInt
	}
	return tuning.usualParams
}
