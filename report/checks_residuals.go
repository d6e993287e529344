package report

import (
	"cmp"
	"fmt"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/combin"
)

// rarely is how often normal noise may fail one of these checks.
const rarely = 0.001

// chanceOfShare returns how often some of the degrees of freedom of normal noise hold at least a share of its squares.
func chanceOfShare(share float64, some, all int) float64 {
	return mathext.RegIncBeta(float64(all-some)/2, float64(some)/2, max(0, 1-share))
}

// checkOutliers returns the warning of the fairest rows that raise one, or else their finding.
func (r *report) checkOutliers() (first *check) {
	for _, s := range slices.Backward(r.surveys) {
		c := r.checkOutliersOf(s)
		if c != nil && c.Warning {
			return c
		}
		if s == r.fairest() {
			first = c
		}
	}
	return first
}

func (r *report) checkOutliersOf(s *survey) *check {
	const fewest = 8
	least := roundingShare
	if s.isOutOfFold { // without noise, the rows at the edges always hold most of the folds' error
		least = slightShare
	}
	if s.Rows < fewest || !(s.worst[0].loss > least*least) {
		return nil
	}
	worst, share := s.worst[:min(len(s.worst), max(2, s.Rows/100))], 0.0
	for _, e := range worst {
		share += e.loss / s.loss
	}
	chance := combin.GeneralizedBinomial(float64(s.Rows), float64(len(worst))) * chanceOfShare(share, len(worst), s.Rows)
	target := r.worstTarget(worst[0])
	finding := fmt.Sprintf("The worst %d %s rows hold %s of the squared error. The worst is off by %s", len(worst), s.role, percent(share),
		target.spellError(cmplx.Abs(target.miss(worst[0]))))
	if len(r.targets) > 1 {
		finding += " in " + target.Name
	}
	return verdict(share > 0.5 && chance < rarely, "No rows dominate the error", "A few rows dominate the error",
		finding+".", "They are listed at the end, and are either mistakes or places where the model is weak.")
}

// checkPattern looks for a shape that the model misses, along each of the main inputs and along its predictions.
// It uses the model's own residuals, since those of one fold go together.
func (r *report) checkPattern(target column) *check {
	const mostInputs, mostBins, fewestEach, fewestBins, patternShare = 16, 10, 4, 3, 0.25
	s := cmp.Or(r.train, r.fairest())
	bins := min(mostBins, len(s.sample)/fewestEach)
	if r.Signal != nil || bins < fewestBins || !(s.rate(target) > slightShare*target.spread) {
		return nil
	}
	along, tried := "the prediction", 1
	share := target.binnedShare(s.sample, bins, func(e example) float64 { return e.predicted[target.at] })
	for _, input := range r.importantFirst()[:min(len(r.inputs), mostInputs)] {
		for part := range input.width {
			own := target.binnedShare(s.sample, bins, func(e example) float64 { return e.inputs[input.at+part] })
			if own >= share {
				along, share = input.Name, own
			}
			tried++
		}
	}
	chance := float64(tried) * chanceOfShare(share, target.width*(bins-1), target.width*(len(s.sample)-1))
	if share > patternShare && chance < rarely {
		finding := fmt.Sprintf("On %s rows, %s of their variance goes with %s.", s.role, percent(share), along)
		return &check{true, "The residuals have a pattern", finding + " The model misses part of the shape. A larger one may do better."}
	}
	// Among few rows, or beside a few huge errors, a pattern would not show.
	if outliers := r.checkOutliersOf(s); bins < mostBins || outliers != nil && outliers.Warning {
		return nil
	}
	return &check{false, "No pattern in the residuals", fmt.Sprintf("On %s rows, at most %s of their variance goes with any input.", s.role, percent(share))}
}

// binnedShare sorts rows by a key into bins of equal size, and returns the share of the misses' variance that is between the bins.
func (c column) binnedShare(rows []example, bins int, key func(example) float64) float64 {
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b example) int { return cmp.Compare(key(a), key(b)) })
	squares := func(rows []example) (sum float64) {
		var mean complex128
		for _, e := range rows {
			mean += c.miss(e) / complex(float64(len(rows)), 0)
		}
		for _, e := range rows {
			size := cmplx.Abs(c.miss(e)-mean) / c.spread
			sum += size * size
		}
		return sum
	}
	within := 0.0
	for bin := range bins {
		within += squares(rows[bin*len(rows)/bins : (bin+1)*len(rows)/bins])
	}
	if all := squares(rows); all > within && all > roundingShare*roundingShare {
		return 1 - within/all
	}
	return 0
}
