package predict

import (
	"math"
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// Importance returns the inputs' total Sobol indices over some rows, scaled to add up to 1.
// By Jansen's formula an index is in proportion to the mean square of the predictions' change when that input is taken from another row.
//
// Inputs that go together are taken together, since a row that mixes them never occurs, and the model may say anything there.
// They share their joint index in proportion to their own.
func (p *Predictor) Importance(inputs simd.Mat, pool *parallel.Pool) []float64 {
	// Wide models get fewer pairs of rows, so that this stays a small part of a fit.
	const fewest, most, budget = 32, 4096, 1 << 28
	count := min(most, inputs.Cols*inputs.Cols, max(fewest, budget/(len(p.Spec.Inputs)*(p.Stair.Params+inputs.Rows))))
	random := rand.New(rand.NewPCG(0, 0))
	rows, others := network.Gather(inputs, deal(random, inputs.Cols, count)), network.Gather(inputs, deal(random, inputs.Cols, count))
	base := p.measure(rows)
	change := func(group ...int) float64 {
		mixed := rows.Clone()
		for _, input := range group {
			p.Coder.Inputs.Planes(mixed, input).Copy(p.Coder.Inputs.Planes(others, input))
		}
		moved := p.measure(mixed)
		moved.AddScaled(-1, base)
		return moved.SumSquares()
	}
	shares := parallel.Map(pool, len(p.Spec.Inputs), func(input int) float64 { return change(input) })

	groups := p.dependentInputs(rows.ColRange(0, min(count, inputs.Cols)), pool)
	pool.For(len(groups), func(i int) {
		apart := metric.Sum(network.Pick(shares, groups[i]))
		if apart == 0 {
			return
		}
		together := change(groups[i]...)
		for _, input := range groups[i] {
			shares[input] *= together / apart
		}
	})
	if total := metric.Sum(shares); total > 0 {
		simd.Scale(shares, 1/total, shares)
	}
	return shares
}

// deal draws some of the numbers below n, and repeats none until it has drawn them all.
func deal(random *rand.Rand, n, count int) (drawn []int) {
	for len(drawn) < count {
		drawn = append(drawn, random.Perm(n)...)
	}
	return drawn[:count]
}

// measure returns predictions as importance compares them: a classifier's as they are, and each numeric target's over its spread.
// A target that is judged by its relative error gives its logarithm.
func (p *Predictor) measure(raw simd.Mat) simd.Mat {
	predictions := simd.NewMat(p.OutputWidth(), raw.Cols)
	p.Planes(predictions, raw)
	if p.Spec.Classes() != nil {
		for k := range predictions.Rows {
			confine(predictions.Row(k), 0, 1)
		}
		return predictions
	}
	for t, output := range p.Spec.Outputs {
		planes, domain := p.Coder.Targets.Planes(predictions, t), p.Spec.Targets[t]
		for part, low := range domain.Low {
			plane, high, spread := planes.Row(part), domain.High[part], encode.Spread(output)
			if p.Stair.HeldOut.IsRelative(t) {
				encode.Unlink(plane, plane, output.Link)
				low, high, spread = math.Log(low), math.Log(high), output.Scale
			}
			confine(plane, low, high)
			simd.Scale(plane, 1/spread, plane)
		}
	}
	return predictions
}

// confine keeps predictions within a range's width of it, so that one beside a pole does not outweigh all the rest.
func confine(values []float64, low, high float64) {
	width := high - low
	for i, x := range values {
		values[i] = min(max(x, low-width), high+width)
		if math.IsNaN(x) {
			values[i] = low
		}
	}
}

// Unlinked is Planes before any link. The outputs' scales apply there, and a few huge predictions do not outweigh the rest.
func (p *Predictor) Unlinked(predictions, raw simd.Mat) {
	p.Planes(predictions, raw)
	for _, output := range p.Spec.Outputs {
		if output.Link != "" && output.Link != spec.Softmax {
			plane := p.Coder.Targets.Planes(predictions, output.Column).Row(0)
			encode.Unlink(plane, plane, output.Link)
		}
	}
}
