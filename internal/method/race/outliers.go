package race

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/numeral"
	"github.com/newel-ml/newel/internal/validate"
)

// A far target may be a peak, a rare event or a slip of the hand. So a race first fits every row by least squares.
// If a row or two then make most of the error, it races again with no weight on those.
// It keeps that result only if the rows around them show nothing unusual.

// A wildSetting is the user's word on outliers: "keep" for least squares, "drop" to leave them out of the errors too, or none.
type wildSetting string

func (w *wildSetting) parse(text string) error {
	if text != "keep" && text != "drop" {
		return errors.New("want keep or drop")
	}
	*w = wildSetting(text)
	return nil
}

// A target is the rows as the nets see them. Outliers set the problem's scale, and the decay expects that of the other rows.
type target struct {
	rows     network.Rows
	outliers []int
	// With outliers, rows has weights, and its Y is the problem's less centres, over scales, by plane.
	centres, scales []float64
	// usual marks the other rows.
	usual []bool
	// variance is the constant's loss on a row.
	variance float64
}

// weigh prepares the samples for some outliers, unless it has already.
func (r *racer) weigh(outliers []int) {
	if r.target != nil && slices.Equal(r.target.outliers, outliers) {
		return
	}
	t := &target{rows: r.Rows, outliers: outliers, variance: r.GroundLoss()}
	if outliers != nil {
		t.reweigh()
	}
	r.target = t
	r.samples = r.newSamples()
}

func (t *target) reweigh() {
	f, count, given := t.rows.Field, t.rows.Len(), t.rows.Weights
	t.rows.Weights, t.usual = slices.Repeat([]float64{1}, count), slices.Repeat([]bool{true}, count)
	copy(t.rows.Weights, given)
	for _, row := range t.outliers {
		t.rows.Weights[row], t.usual[row] = 0, false
	}
	others := t.rows.Select(slices.DeleteFunc(network.Span(0, count), func(row int) bool { return !t.usual[row] }))
	variances := search.Ground(others).Errors
	t.rows.Y, t.centres, t.variance = t.rows.Y.Clone(), others.Mean(others.Y), 0
	for p, centre := range t.centres {
		scale := cmp.Or(math.Sqrt(metric.Sum(variances[f.Len(f.Count(p)):][:f])), 1)
		simd.Affine(t.rows.Y.Row(p), t.rows.Y.Row(p), -centre, 1/scale, 0)
		t.scales, t.variance = append(t.scales, scale), t.variance+variances[p]/(scale*scale)
	}
}

// unscale returns a net, whose first block is the constant, in the problem's units.
func (t *target) unscale(blocks []network.Block) []network.Block {
	if t.outliers != nil {
		blocks = network.Average([][]network.Block{blocks}) // a copy
		for _, block := range blocks {
			simd.Times(block.Out, block.Out, t.scales)
		}
		simd.Axpy(blocks[0].Out, 1, t.centres)
	}
	return blocks
}

// score returns the loss on each of some rows, given their residuals and their places among the problem's, or nil if they are not its own.
func (r *racer) score(residuals simd.Mat, rows network.Rows, places []int) []float64 {
	if t := r.target; t.outliers != nil {
		residuals = residuals.Clone()
		for p, scale := range t.scales {
			residuals.RowRange(p, 1).Scale(1 / scale)
		}
		if places != nil {
			rows.Weights = network.Pick(t.rows.Weights, places)
		}
	}
	return r.Scores(residuals, rows)
}

// reviewOutliers begins the race again if its chosen net shows new outliers, or goes back to least squares if those so far prove to be real.
func (r *racer) reviewOutliers(ctx context.Context, s *state) {
	if r.wild == "keep" || r.Loss.Shares != nil || r.target.variance == 0 && s.Outliers == nil {
		return
	}
	chosen := &s.Stairs[s.Choice.Chosen]
	if net := r.champion(s); net.Poles && net.HeldOutLoss() < chosen.HeldOutLoss() { // barred for a pole, which may be at an outlier
		chosen = &net.Measured
	}
	errors := r.score(chosen.Residuals(r.Rows), r.Rows, network.Span(0, r.Rows.Len()))
	heldOut := slices.Clone(errors)
	for i, row := range r.plan.HeldRows() {
		if chosen.Scores != nil {
			heldOut[row] = max(heldOut[row], chosen.Scores[i])
		}
	}
	r.capWeights(errors, heldOut)
	switch found := r.findOutliers(errors, heldOut); {
	case found != nil:
		plain, outliers := cmp.Or(s.Plain, new(*s)), slices.Concat(s.Outliers, found)
		*s = r.begin(ctx, outliers)
		s.Plain = plain
	case r.wild != "drop" && slices.ContainsFunc(s.Outliers, func(row int) bool { return r.isSupported(row, heldOut) }):
		*s = *s.Plain
	}
}

// capWeights takes from weighted errors any weight beyond the median. A great weight makes a row matter, and not wild.
func (r *racer) capWeights(errors ...[]float64) {
	weights := r.Rows.RowWeights()
	if weights == nil {
		return
	}
	median := slices.Sorted(slices.Values(weights))[len(weights)/2]
	for _, own := range errors {
		for row, weight := range weights {
			own[row] /= max(median, weight)
		}
	}
}

// findOutliers returns the few rows whose errors are far beyond the others', and together outweigh them.
// A net can memorise one, as a pole easily does. Its error is then that of a fold, which misses most of the target.
func (r *racer) findOutliers(errors, heldOut []float64) []int {
	const fewestRows, missedShare, dropFactor = 20, 0.5, 5
	most := 1 + len(errors)/tuning.rowsPerOutlier
	if r.wild == "drop" {
		most *= dropFactor
	}
	most -= len(r.target.outliers)
	errors = slices.Clone(errors)
	for row, size := range loss.SquaredErrors(nil, r.target.rows.Y) {
		if heldOut[row] > missedShare*size && size > tuning.outlierFactor*r.target.variance {
			errors[row] = heldOut[row]
		}
	}
	order := validate.OrderOf(errors)
	slices.Reverse(order)
	sorted := network.Gather(simd.Dense(1, len(errors), errors), order).Row(0)
	for count := min(most, len(errors)-fewestRows); count > 0; count-- {
		rest, least := metric.Sum(sorted[count:]), sorted[count-1]
		far := tuning.outlierFactor * tuning.outlierFactor * (rest/float64(len(errors)) + r.rule().Exact)
		standApart := sorted[count] <= max(least/4, far)
		if least >= far && standApart && metric.Sum(sorted[:count]) >= rest/2 {
			return order[:count]
		}
	}
	return nil
}

// isSupported reports whether the rows beside one are hard to predict too, as they are beside a peak or a knee.
func (r *racer) isSupported(row int, heldOut []float64) bool {
	const neighbours, unusual = 2, 25
	near := 0.0
	for _, other := range validate.Neighbours(r.Rows, row, neighbours) {
		near += heldOut[other] / neighbours
	}
	return near > unusual*loss.HeavyTailed(heldOut, 2).Knee+r.rule().Exact
}

func (r *racer) noteOutliers(v *search.Verdict, chosen *search.Measured) {
	if r.state.Outliers == nil {
		return
	}
	which := "a few rows have"
	if first := slices.Min(r.state.Outliers) + 1; r.Total == r.Rows.Len() {
		which = fmt.Sprintf("row %d of those read has", first)
		if more := len(r.state.Outliers) - 1; more > 0 {
			which = fmt.Sprintf("row %d of those read, and %d more, have", first, more)
		}
	}
	which += " a target far from what the other rows predict"
	if slices.Max(r.target.scales) < 1e-10 || metric.Sum(chosen.UsualErrors) == 0 {
		v.Notes = append(v.Notes, "the other targets keep few digits beside so far a value; if such values mark missing values, name them in --missing")
	}
	if r.wild == "drop" {
		v.HeldOutBy += ", leaving out a few rows with wild targets" // unlike the note, this stays with the model
		v.Notes = append(v.Notes, which+"; as asked, the fit and its errors leave such rows out")
		return
	}
	v.Notes = append(v.Notes, fmt.Sprintf("%s, and so no weight in the fit; the RMSE is %s with that, and %s without; "+
		"check the value, or add --set wild=keep to fit by least squares", which,
		numeral.Spell(r.RMSE(chosen.Errors), 4), numeral.Spell(r.RMSE(chosen.UsualErrors), 4)))
}
