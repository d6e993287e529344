// Package kernel fits kernel units: REIL's rank expansion, with each unit centred on a row and one metric for all.
// The metric is tuned by the evidence, so the top of the ladder is a Gaussian process. docs/kernel.md explains it.
package kernel

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// A Task is some rows to fit. None has a weight of 0.
type Task struct {
	Rows network.Rows
	Loss loss.Loss
	// Factors has the number of levels of each of the last features, which are numbers of levels and not quantities.
	Factors []int
	Pool    *parallel.Pool
}

// inputs returns the planes of the quantities that vary, each as a feature.
func (t *Task) inputs() (inputs []encode.Derived) {
	f := t.Rows.Field
	for plane := f.Len(1); plane < t.Rows.X.Rows-f.Len(len(t.Factors)); plane++ {
		values := t.Rows.X.Row(plane)
		if slices.ContainsFunc(values, func(x float64) bool { return x != values[0] }) {
			inputs = append(inputs, encode.Derived{Plane: plane, Width: 1})
		}
	}
	return inputs
}

// derive returns a plane for each feature, on the rows of data in x.
func derive(features []encode.Derived, x simd.Mat) simd.Mat {
	planes := simd.NewMat(len(features), x.Cols)
	for i := range features {
		features[i].Set(planes.Row(i), x)
	}
	return planes
}

// ranked returns a feature that is about an input's rank among the rows, from 0 to 1.
func ranked(input encode.Derived, x simd.Mat) encode.Derived {
	const enough = 4096
	sorted := network.Gather(x.RowRange(input.Plane, 1), validate.Thin(network.Span(0, x.Cols), enough)).Row(0)
	slices.Sort(sorted)
	knots, last := &spec.Knots{}, len(sorted)-1
	for k := range tuning.pieces + 1 {
		value := sorted[k*last/tuning.pieces]
		if k > 0 && value == knots.From[len(knots.From)-1] {
			continue
		}
		below, _ := slices.BinarySearch(sorted, value)
		through := below
		for through < last && sorted[through+1] == value {
			through++
		}
		knots.From, knots.To = append(knots.From, value), append(knots.To, float64(below+through)/float64(2*last))
	}
	switch len(knots.From) {
	case 1: // a rare value that the sample has missed
		input.Width = slices.Max(x.Row(input.Plane)) - slices.Min(x.Row(input.Plane))
	case 2:
		input.Width = (knots.From[1] - knots.From[0]) / (knots.To[1] - knots.To[0])
	default:
		input.Knots = knots
	}
	return input
}

// bounded returns a feature that is the input, up to as far beyond its range as that is wide. A wild value then moves a linear term no further.
func bounded(input encode.Derived, x simd.Mat) encode.Derived {
	low, high := slices.Min(x.Row(input.Plane)), slices.Max(x.Row(input.Plane))
	ends := []float64{2*low - high, 2*high - low}
	input.Knots = &spec.Knots{From: ends, To: ends}
	return input
}

// scaled returns a feature times a factor.
func scaled(feature encode.Derived, factor float64) encode.Derived {
	if feature.Knots == nil {
		feature.Width /= factor
		return feature
	}
	feature.Knots = &spec.Knots{From: feature.Knots.From, To: slices.Clone(feature.Knots.To)}
	simd.Scale(feature.Knots.To, factor, feature.Knots.To)
	return feature
}

// centred returns a copy of some planes less their means over the rows, and those.
func centred(rows network.Rows, planes simd.Mat) (_ simd.Mat, means []float64) {
	planes, means = planes.Clone(), rows.Mean(planes)
	for p, mean := range means {
		simd.Affine(planes.Row(p), planes.Row(p), -mean, 1, 0)
	}
	return planes, means
}

// column copies one row of data from planes.
func column(to []float64, planes simd.Mat, row int) []float64 {
	to = to[:0]
	for p := range planes.Rows {
		to = append(to, planes.At(p, row))
	}
	return to
}

// pick returns a copy of some planes.
func pick(planes simd.Mat, which []int) simd.Mat {
	picked := simd.NewMat(len(which), planes.Cols)
	for i, p := range which {
		copy(picked.Row(i), planes.Row(p))
	}
	return picked
}

// weighed returns planes with a factor on each row of data. Without factors they are not copied.
func weighed(planes simd.Mat, factors []float64) simd.Mat {
	if factors != nil {
		planes = planes.Clone()
		network.Weigh(planes, factors)
	}
	return planes
}

// sample returns at most so many of the rows, to tune on.
func (t *Task) sample(count int) network.Rows {
	rows := t.Rows
	if !t.Loss.Logits {
		return rows.Select(validate.Thin(network.Span(0, rows.Len()), count))
	}
	rows.Weights = nil // they say what errors cost, and not how noisy a label is
	return rows.Select(evenSample(membersOf(t.Loss, rows), count))
}
