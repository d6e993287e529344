package validate

import (
	"math"
	"slices"
	"strconv"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

var coverages = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.68, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.965, 0.975, 0.98, 0.99, 0.995, 0.999}

// supported returns the coverages that so many errors can vouch for, and the rank of the error that bounds each.
// This is conformal prediction: a new error is among the r smallest of n+1 with probability r/(n+1).
func supported(errors int) (levels []float64, ranks []int) {
	for _, coverage := range coverages {
		if rank := int(math.Ceil(coverage*float64(errors+1) - 1e-9)); rank <= errors {
			levels, ranks = append(levels, coverage), append(ranks, rank)
		}
	}
	return levels, ranks
}

// Radii returns the bound on the sizes of the folds' errors at each coverage that they support. It sorts them.
//
// An interval is centred on the model, and not on a fold's fit. Where many rows have one and the same error, the least
// difference between the two would leave them all outside. So it bounds the model's own errors on those rows too, unless they are nil.
func Radii(sizes, own []float64) []float64 {
	_, ranks := supported(len(sizes))
	radii := make([]float64, len(ranks))
	for _, errors := range [][]float64{sizes, own} {
		slices.Sort(errors)
		for i := 0; i < len(ranks) && len(errors) > 0; i++ {
			const rounding = 1 + 1e-9
			radii[i] = max(radii[i], rounding*errors[ranks[i]-1])
		}
	}
	return radii
}

// Sizes returns the modulus of one output's errors, or nil if there are none.
func Sizes(f network.Field, errors simd.Mat, output int) []float64 {
	if errors.Cols == 0 {
		return nil
	}
	sizes := make([]float64, errors.Cols)
	f.SquaredModulus(sizes, errors, output)
	simd.Sqrt(sizes)
	return sizes
}

// Rounded returns values with the few digits that an interval needs, which keep a model's file short.
func Rounded(values []float64) []float64 {
	rounded := make([]float64, len(values))
	for i, x := range values {
		rounded[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 4, 64), 64)
	}
	return rounded
}

// RoundedUp returns some bounds times a scale, rounded so that they still hold.
func RoundedUp(bounds []float64, scale float64) []float64 {
	raised := make([]float64, len(bounds))
	simd.Scale(raised, scale*(1+5e-5), bounds)
	return Rounded(raised)
}

// A Scatter says how the size of one target's errors varies from row to row.
type Scatter struct {
	// Curves sum to its logarithm, but for a constant.
	Curves []spec.Curve
	// Without has the curves of the other rows, for each part of the rows, and Parts those rows.
	Without [][]spec.Curve
	Parts   [][]int
}

// A Variable is something that the size of an error may depend on. Many targets can share one.
type Variable []*hats

// NewVariable returns the one at a place, given its value on each held-out row. NaN is a missing value.
func NewVariable(place int, values []float64) Variable {
	return hatsOf(place, network.Pick(values, scatterRows(len(values))))
}

func scatterRows(heldOut int) []int {
	const enoughRows = 4000
	return Thin(network.Span(0, heldOut), enoughRows)
}

// FitScatter fits the sizes of some held-out errors. Rows of one cluster stay in one part, since their errors go together.
func FitScatter(sizes []float64, variables []Variable, clusters []int) Scatter {
	rows, bases := scatterRows(len(sizes)), slices.Concat(variables...)
	tamed := tame(network.Pick(sizes, rows))
	if len(bases) == 0 || tamed == nil {
		return Scatter{}
	}
	s := Scatter{Curves: fitScatter(bases, len(variables), tamed, network.Span(0, len(rows)))}
	if s.Curves == nil {
		return Scatter{}
	}
	for _, part := range partsOf(clusters) {
		others := slices.DeleteFunc(network.Span(0, len(rows)), func(i int) bool {
			_, isHeld := slices.BinarySearch(part.Held, rows[i])
			return isHeld
		})
		s.Parts, s.Without = append(s.Parts, part.Held), append(s.Without, fitScatter(bases, len(variables), tamed, others))
	}
	return s
}

// tame returns sizes without the extremes that would sway a fit of their logarithm, or nil if next to all are 0.
func tame(sizes []float64) []float64 {
	const floor = 0.005
	sorted := slices.Sorted(slices.Values(sizes))
	ceiling := 2 * sorted[(len(sorted)-1)*99/100]
	if ceiling == 0 {
		return nil
	}
	tamed := make([]float64, len(sizes))
	for row, size := range sizes {
		tamed[row] = min(size/ceiling, 1)
	}
	simd.Affine(tamed, tamed, floor*metric.Mean(tamed), 1, 0)
	return tamed
}

// Bands returns Radii of errors over exp(power·noise), for the power that makes them most likely.
// Each row's noise must come from curves that did not see it. A stair that the curves do not suit gets a power of 0.
func Bands(sizes, own, noise []float64) (bands []float64, power float64) {
	over := func(sizes []float64, power float64) []float64 {
		ratios := make([]float64, len(sizes))
		simd.Scale(ratios, -power, noise)
		simd.Exp(ratios)
		simd.Times(ratios, ratios, sizes)
		return ratios
	}
	tamed, least := tame(sizes), math.Inf(1)
	for _, trial := range []float64{0, 0.5, 0.75, 1} {
		if cost := math.Log(metric.Mean(over(tamed, trial))) + trial*metric.Mean(noise); cost < least {
			power, least = trial, cost
		}
	}
	return Radii(over(sizes, power), over(own, power)), power
}
