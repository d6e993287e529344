package validate

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// The logarithm of an error's usual size is a sum of a few curves, each of one variable. The sizes are taken to be exponential,
// as those of Laplace's distribution are. Curves are added one by one, for as long as a score test finds one that is needed.

const (
	// Each knot has a prior of so many rows at no effect.
	knotDecay = 0.5
	// A curve must gain knotPrice in chi-squared for each knot, and more among many variables.
	knotPrice = 2.5
	// A curve has at least rowsPerKnot, and a scatter at most mostCurves.
	rowsPerKnot, mostCurves = 20, 8
)

// A hats is the basis of a curve: a hat for each knot, and one more function for missing values.
type hats struct {
	place int
	knots []float64
	// stiffness is the price, for each row, of the heights' third differences. A great one leaves a parabola in the variable's rank.
	stiffness float64
	// rank is its place among the variable's bases.
	rank int
	// left has each row's knot, and share how far it is towards the next. A missing value has the place past the knots.
	left  []uint8
	share []float64
}

// hatsOf returns the bases of a variable, from coarse to fine. With a single knot, only whether it is missing counts.
func hatsOf(place int, values []float64) (bases []*hats) {
	sorted := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(values), math.IsNaN)))
	if len(sorted) == 0 {
		return nil
	}
	distinct := slices.Compact(slices.Clone(sorted))
	for _, form := range []struct {
		knots, free int
		stiffness   float64
	}{{1, 1, 0}, {2, 2, 0}, {9, 3, 100}, {9, 5, 0.03}, {9, 9, 0}} {
		knots := distinct
		if len(distinct) > form.knots {
			knots = nil
			for k := range form.knots { // the outermost rows would leave a knot with few others to go by
				quantile := 0.02 + 0.96*float64(k)/float64(max(1, form.knots-1))
				knots = append(knots, sorted[int(quantile*float64(len(sorted)))])
			}
			knots = slices.Compact(knots)
		}
		isIdle := len(knots) == 1 && len(sorted) == len(values)
		isRepeat := bases != nil && len(knots) <= len(bases[len(bases)-1].knots) && len(knots) <= 3
		if !isIdle && !isRepeat && min(form.free, len(knots))*rowsPerKnot <= len(values) && hasFiniteSlopes(knots) {
			h := newHats(place, knots, values)
			h.stiffness, h.rank = form.stiffness, len(bases)
			bases = append(bases, h)
		}
	}
	return bases
}

func hasFiniteSlopes(knots []float64) bool {
	for k := range len(knots) - 1 {
		if width := knots[k+1] - knots[k]; !network.Finite(width, 1e3/width) {
			return false
		}
	}
	return true
}

func newHats(place int, knots, values []float64) *hats {
	h := &hats{place: place, knots: knots, left: make([]uint8, len(values)), share: make([]float64, len(values))}
	for row, x := range values {
		k := 0
		for k+1 < len(knots) && x >= knots[k+1] {
			k++
		}
		if math.IsNaN(x) {
			k = len(knots)
		} else if k+1 < len(knots) && x > knots[k] {
			h.share[row] = (x - knots[k]) / (knots[k+1] - knots[k])
		}
		h.left[row] = uint8(k)
	}
	return h
}

// A curve is a basis with its heights, on some of the rows.
type curve struct {
	*hats
	heights []float64
	// penalty is the prior's part of the normal equations, factor their Cholesky factor, and free how many heights they determine.
	penalty, factor simd.Mat
	free            float64
}

func (h *hats) on(rows []int) *curve {
	size := len(h.knots) + 2 // a spare one spares a test for the last
	c := &curve{hats: h, heights: make([]float64, size), penalty: simd.NewMat(size, size)}
	for k := range size {
		c.penalty.Set(k, k, knotDecay)
	}
	third := []float64{1, -3, 3, -1}
	for k := range len(h.knots) - 3 {
		for i, a := range third {
			simd.Axpy(c.penalty.Row(k + i)[k:][:len(third)], a*h.stiffness*float64(len(rows)), third)
		}
	}
	c.factor = c.penalty.Clone()
	for _, row := range rows {
		k, share := int(h.left[row]), h.share[row]
		c.factor.Add(k, k, (1-share)*(1-share))
		c.factor.Add(k, k+1, (1-share)*share)
		c.factor.Add(k+1, k+1, share*share)
	}
	linalg.Cholesky(c.factor)
	c.free = float64(size - 1)
	for k := range size {
		column := slices.Clone(c.penalty.Row(k))
		linalg.SolveCholesky(c.factor, column)
		c.free -= column[k]
	}
	return c
}

// step returns the change in the heights that best explains the rows' excesses, and how much of their squares it does.
func (c *curve) step(rows []int, excesses []float64) (step []float64, explained float64) {
	slopes := make([]float64, len(c.heights))
	for k := range slopes {
		slopes[k] = -simd.Dot(c.penalty.Row(k), c.heights)
	}
	for i, row := range rows {
		k, right := c.left[row], c.share[row]*excesses[i]
		slopes[k] += excesses[i] - right
		slopes[k+1] += right
	}
	step = slices.Clone(slopes)
	linalg.SolveCholesky(c.factor, step)
	return step, simd.Dot(step, slopes)
}

func (c *curve) at(row int) float64 {
	k := c.left[row]
	return c.heights[k] + c.share[row]*(c.heights[k+1]-c.heights[k])
}

func (c *curve) describe() spec.Curve {
	count := len(c.knots)
	described := spec.Curve{Place: c.place, From: c.knots, To: Rounded(c.heights[:count])}
	if count == 1 {
		described.From, described.To = []float64{0, 1}, slices.Repeat(described.To, 2)
	}
	described.Missing = Rounded(c.heights[count:])[0]
	return described
}

// fitScatter returns the curves of the sizes of the errors on some rows.
func fitScatter(bases []*hats, variables int, sizes []float64, rows []int) (described []spec.Curve) {
	var curves, candidates []*curve
	for _, h := range bases {
		candidates = append(candidates, h.on(rows))
	}
	excesses := make([]float64, len(rows))
	for len(curves) < mostCurves {
		setExcesses(excesses, curves, sizes, rows)
		dispersion := simd.Dot(excesses, excesses) / float64(len(rows))
		var best *curve
		most := knotPrice + 2*math.Log(float64(variables))
		for _, c := range candidates {
			if _, explained := c.step(rows, excesses); explained/dispersion-knotPrice*c.free > most {
				best, most = c, explained/dispersion-knotPrice*c.free
			}
		}
		if best == nil {
			break
		}
		curves = append(curves, best)
		candidates = slices.DeleteFunc(candidates, func(c *curve) bool { return c.place == best.place && c.rank <= best.rank })
		backfit(curves, excesses, sizes, rows)
	}
	for _, c := range curves {
		described = append(described, c.describe())
	}
	return described
}

// backfit takes a few of Fisher's scoring steps on each curve in turn.
func backfit(curves []*curve, excesses, sizes []float64, rows []int) {
	const sweeps = 5
	for range sweeps {
		for _, c := range slices.Backward(curves) {
			setExcesses(excesses, curves, sizes, rows)
			step, _ := c.step(rows, excesses)
			simd.Axpy(c.heights, 1/max(1, slices.Max(step)), step) // upwards a step overshoots, and downwards it cannot pass 1
		}
	}
}

// setExcesses sets each row's size over what the curves give, scaled to a mean of 1, less 1.
func setExcesses(excesses []float64, curves []*curve, sizes []float64, rows []int) {
	clear(excesses)
	for _, c := range curves {
		for i, row := range rows {
			excesses[i] -= c.at(row)
		}
	}
	simd.Exp(excesses)
	for i, row := range rows {
		excesses[i] *= sizes[row]
	}
	simd.Affine(excesses, excesses, 0, 1/metric.Mean(excesses), -1)
}
