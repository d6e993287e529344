package race

import (
	"context"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/kernel"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// tuneKernels tunes the metrics. The folds take only the kind of smooth unit from the model, and how good a fit to stop at.
func (r *racer) tuneKernels(ctx context.Context, k *kernels) {
	sets, setOf := r.tuningSets()
	var shape network.Kind
	if r.Specimens.Swept != nil { // the evidence comes from the finest input, and a Gaussian that suits it can swing between the others' values
		shape = network.Matern
	}
	first, guide := r.kernelTask(sets[0]).Tune(ctx, kernel.Guide{Shape: shape})
	drafts := r.drafts(ctx, sets[1:], guide.Shape)
	done := r.counter(len(sets))
	metrics := parallel.Map(r.Pool, len(sets), func(i int) kernel.Metric {
		defer done()
		if i == 0 {
			return first
		}
		own := guide
		own.Start = drafts[i-1]
		metric, _ := r.kernelTask(sets[i]).Tune(ctx, own)
		return metric
	})
	for _, set := range setOf {
		k.Metrics = append(k.Metrics, metrics[set])
	}
}

// drafts returns one for each set of rows, or nil. Several sets share each, which has seen only the rows that are in them all.
func (r *racer) drafts(ctx context.Context, sets [][]int, shape network.Kind) (drafts []*kernel.Draft) {
	if len(sets) < 2 || shape == "" || !r.kernelTask(sets[0]).WantsDraft() {
		return make([]*kernel.Draft, len(sets))
	}
	common, of := overlaps(sets, int(tuning.draftShare*float64(r.Rows.Len())))
	shared := parallel.Map(r.Pool, len(common), func(i int) *kernel.Draft { return r.kernelTask(common[i]).Draft(ctx, shape) })
	for _, i := range of {
		drafts = append(drafts, shared[i])
	}
	return drafts
}

// tuningSets returns the rows that metrics are tuned on, and which serve each sample.
// Samples share a metric where enough rows are in them all. Each level's effect needs every row that it can have.
func (r *racer) tuningSets() (sets [][]int, setOf []int) {
	all, enough := r.trainingSets(), tuning.sharedRows
	if r.Factors != nil {
		enough = math.MaxInt
	}
	if r.searchesOnFold() {
		return overlaps(all, enough)
	}
	sets, setOf = overlaps(all[1:], enough)
	for i := range setOf {
		setOf[i]++
	}
	return slices.Insert(sets, 0, all[0]), slices.Insert(setOf, 0, 0)
}

// overlaps groups sets of rows that follow one another and have enough in common. It returns each group's common rows, and each set's group.
func overlaps(sets [][]int, enough int) (common [][]int, groupOf []int) {
	for _, rows := range sets {
		var shared []int
		if len(common) > 0 {
			shared = intersection(common[len(common)-1], rows)
		}
		if len(common) > 0 && len(shared) >= enough {
			common[len(common)-1] = shared
		} else {
			common = append(common, rows)
		}
		groupOf = append(groupOf, len(common)-1)
	}
	return common, groupOf
}

// intersection returns the places that are in both of two sorted lists.
func intersection(a, b []int) []int {
	return slices.DeleteFunc(slices.Clone(a), func(row int) bool {
		_, found := slices.BinarySearch(b, row)
		return !found
	})
}
