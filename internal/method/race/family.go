package race

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
)

// A family is a form of network. Several climb the first stairs, and the best goes on.
type family struct {
	Unit network.Kind
	// Sparse expects most inputs not to matter.
	Sparse bool
	// Linear adds a linear term for each feature.
	Linear bool
}

// families lists the forms worth trying. A tanh is a sigmoid with other weights, so only one of them is.
func (r *racer) families() []family {
	all := []family{{Unit: network.Tanh}}
	if r.Unit == KernelUnits { // for its stair of no units
		return all
	}
	if r.Unit != "" {
		all = []family{{Unit: r.Unit}}
	} else if r.Rows.Field == network.Complex {
		all = []family{{Unit: network.Sigmoid}, {Unit: network.Exp}, {Unit: network.Radial}}
	}
	if r.quantities.Features() >= tuning.manyFeatures {
		all = append(all, family{Unit: all[0].Unit, Sparse: true})
	}
	if r.Rows.Field == network.Real && r.MaxParams == 0 && r.quantities.Features() <= tuning.fewWeights {
		all = append(all, family{Unit: all[0].Unit, Linear: true})
	}
	if r.Unit == "" && r.Rows.Field == network.Real {
		all = append(all, family{Unit: network.Sine})
	}
	return all
}

// resolution returns about how many rows lie along any one direction of the inputs.
func resolution(rows network.Rows) float64 {
	dimensions := 0
	for p := int(rows.Field); p < rows.X.Rows; p++ {
		if slices.ContainsFunc(rows.X.Row(p), func(x float64) bool { return x != 0 }) {
			dimensions++
		}
	}
	return math.Pow(float64(rows.Len()), 1/float64(max(dimensions, 1)))
}

// hasWaves reports whether the features are real in a complex network, so that a unit can oscillate without growing.
func hasWaves(rows network.Rows) bool {
	for p := 1; p < rows.X.Rows; p += 2 {
		if rows.X.RowRange(p, 1).SumSquares() > 0 {
			return false
		}
	}
	return rows.Field == network.Complex
}

// typicalWeight returns the size of hidden weight that the family expects, before the data says otherwise.
func (f family) typicalWeight(rows network.Rows) float64 {
	switch {
	case f.Unit == network.Sine || f.Unit == network.Exp && hasWaves(rows):
		return max(1, resolution(rows)/4)
	case f.Sparse:
		return 0.03
	}
	return 1
}

// caution returns the factor on the decay of the units' output weights. Left to
// itself the evidence favours pairs of huge weights that cancel on the training
// rows and not between them. Decay is in proportion to the noise, so clean data
// is not held back. An exponential's output weight stands for its bias too, so
// it can be of any order of magnitude, and shrinking it bends the exponent.
func (f family) caution() float64 {
	if f.Unit == network.Exp {
		return 0.1
	}
	return 5
}

// reads returns the first of the columns that the family's units read, and how many.
// An exponential needs no bias, since its output weight does the same.
func (f family) reads(rows network.Rows) (first, count int) {
	if f.Unit == network.Exp && rows.Features() > 0 {
		return 1, rows.Features()
	}
	return 0, 1 + rows.Features()
}

// layer returns the family's layer of no units.
func (f family) layer(rows network.Rows) network.Layer {
	return network.NewLayer(rows.Field, f.Unit, network.Span(f.reads(rows)), nil)
}

// data prepares rows for the family's networks.
func (f family) data(l loss.Loss, rows network.Rows) *varpro.Data {
	terms := network.Affine(0)
	if f.Linear {
		terms = network.Affine(rows.Features())
	}
	first, count := f.reads(rows)
	if l.Logits {
		return varpro.NewLogisticData(l, rows, terms, first, count)
	}
	return varpro.NewData(rows, terms, first, count)
}
