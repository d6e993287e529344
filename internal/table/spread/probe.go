package spread

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A probe is a few rows, on which inputs are moved to see what the predictions do.
type probe struct {
	*fitter
	// Others has another row for each, and base the rows' predictions before any link.
	rows, others, base simd.Mat
	// deviations has each target's standard deviation, before any link.
	deviations []float64
}

func (f *fitter) newProbe() *probe {
	const enough = 96
	order := rand.New(rand.NewPCG(0, 0)).Perm(f.Inputs.Cols)[:min(enough, f.Inputs.Cols)]
	p := &probe{fitter: f, rows: network.Gather(f.Inputs, order), others: network.Gather(f.Inputs, append(order[1:], order[0]))}
	p.base = simd.NewMat(f.OutputWidth(), len(order))
	f.Unlinked(p.base, p.rows)
	for t, output := range f.Spec.Outputs {
		y, variance := f.Coder.Field.Planes(f.HeldY, t, 1).Clone(), 0.0
		for part, mean := range network.Mean(y) {
			simd.Affine(y.Row(part), y.Row(part), -mean, 1, 0)
			variance += simd.Dot(y.Row(part), y.Row(part)) / float64(y.Cols)
		}
		p.deviations = append(p.deviations, output.Scale*math.Sqrt(variance))
	}
	return p
}

// moves returns the mean square of each target's change, when one place of the rows has other values.
func (p *probe) moves(place int, values []float64) []float64 {
	changed, moved := p.rows.Clone(), p.base.Clone()
	copy(changed.Row(place), values)
	p.Unlinked(moved, changed)
	moved.AddScaled(-1, p.base)
	squares := make([]float64, len(p.Spec.Targets))
	for t := range squares {
		if square := metric.Sum(network.MeanSquares(p.Coder.Targets.Planes(moved, t))); network.Finite(square) {
			squares[t] = square
		}
	}
	return squares
}

// steepness returns the RMS slope of the predictions along a coordinate of one place, in standard deviations of the targets.
func (p *probe) steepness(place int, coordinate func(x float64) float64) float64 {
	const share = 0.02 // of the way to another row
	values, travel := slices.Clone(p.rows.Row(place)), 0.0
	for row, x := range p.rows.Row(place) {
		if step := share * (p.others.At(place, row) - x); !math.IsNaN(step) {
			values[row] += step
			gap := coordinate(values[row]) - coordinate(x)
			travel += gap * gap / float64(len(values))
		}
	}
	sum := 0.0
	for t, square := range p.moves(place, values) {
		if slope := square / (p.deviations[t] * p.deviations[t]) / travel; network.Finite(slope) {
			sum += slope / float64(len(p.deviations))
		}
	}
	return math.Sqrt(sum)
}

// unseen returns, for each category, how much each target is expected to differ at a new level from its mean over the known ones, as a variance.
func (p *probe) unseen() map[int][]float64 {
	variances := map[int][]float64{}
	for _, input := range p.ranked {
		domain, place := p.Spec.Inputs[input], p.Coder.Inputs.Places(input)[0]
		if !domain.TakesUnseen() || len(variances) == mostVariables {
			continue
		}
		// Two rows differ by twice the levels' variance, unless their level is the same. The mean of the known levels has an error too.
		alike := min(simd.Dot(domain.Shares, domain.Shares), 0.9)
		variances[input] = p.moves(place, p.others.Row(place))
		simd.Scale(variances[input], (1+alike)/(2*(1-alike)), variances[input])
	}
	return variances
}
