package metric

import (
	"cmp"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/hashing"
)

// A reservoir holds values with weights: all of them up to a limit, and past that about one in 2^halvings.
type reservoir struct {
	items    []weighted
	halvings int
	seen     uint64
}

type weighted struct {
	value, weight float64
	hash          uint64
}

func (r *reservoir) add(value, weight float64, limit int) {
	r.seen++
	if item := (weighted{value, weight, hashing.Mix(r.seen)}); !r.drops(item) {
		r.items = append(r.items, item)
	}
	for len(r.items) > limit {
		r.halvings++
		r.items = slices.DeleteFunc(r.items, r.drops)
	}
}

func (r *reservoir) drops(item weighted) bool { return item.hash&(1<<r.halvings-1) != 0 }

// ladder returns the values in order, and the weight below each, with one more for all.
func (r *reservoir) ladder() (values, below []float64) {
	slices.SortFunc(r.items, func(a, b weighted) int { return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.hash, b.hash)) })
	below = []float64{0}
	for i, item := range r.items {
		values, below = append(values, item.value), append(below, below[i]+item.weight)
	}
	return values, below
}

// median is midway between two values if they part the weight equally.
func (r *reservoir) median() float64 {
	values, below := r.ladder()
	at, exact := slices.BinarySearch(below, below[len(values)]/2)
	if exact {
		return (values[at-1] + values[at]) / 2
	}
	return values[at-1]
}

// WeightOf returns a row's weight, which is 1 if there are none.
func WeightOf(weights []float64, row int) float64 {
	if weights == nil {
		return 1
	}
	return weights[row]
}
