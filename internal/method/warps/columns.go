package warps

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

func (t *Table) domain(column int) spec.Domain {
	if target := column - len(t.Frame.Inputs); target >= 0 {
		return t.Frame.Targets[target]
	}
	return t.Frame.Inputs[column]
}

// IsPositive reports whether a column is real and above 0 in every row, by enough to divide by.
func (t *Table) IsPositive(column int) bool {
	low := t.domain(column).Low
	return len(low) == 1 && low[0] > 1e-140
}

// ratio returns a positive column's largest value over its least.
func (t *Table) ratio(column int) float64 { return t.domain(column).High[0] / t.domain(column).Low[0] }

// spansDecades reports whether positive values do so without the tenth at each end. Any target that comes near 0 has a few tiny ones.
func spansDecades(values []float64) bool {
	values = metric.Distinct(values) // a floor, such as a detection limit, is one value
	tenth := min((len(values)+9)/10, (len(values)-1)/2)
	return values[len(values)-1-tenth] >= decadesRatio*values[tenth]
}

// reader returns a function that gives an even sample of a real column's values, without its gaps.
func (t *Table) reader() func(column int) []float64 {
	const enough = 2000
	coder, rows := encode.NewCoder(t.Frame), validate.Thin(network.Span(0, t.Inputs.Cols), enough)
	return func(column int) []float64 {
		if target := column - len(t.Frame.Inputs); target >= 0 {
			return network.Gather(coder.Targets.Planes(t.Targets, target), rows).Row(0)
		}
		planes, domain := coder.Inputs.Planes(t.Inputs, column), t.domain(column)
		if !domain.Gaps {
			return network.Gather(planes, rows).Row(0)
		}
		present := encode.Present(planes.Row(0))
		if len(present) == 0 { // the rows are a sample, which has missed them all
			return slices.Concat(domain.Low, domain.High)
		}
		return network.Gather(simd.Dense(1, len(present), present), validate.Thin(network.Span(0, len(present)), enough)).Row(0)
	}
}

// candidates returns the free inputs and targets that are positive, and the free inputs that have a long tail.
// No form changes a column of two values.
func (t *Table) candidates() (inputs, targets, skewed []int) {
	read := t.reader()
	for column, field := range slices.Concat(t.Frame.Schema.Inputs, t.Frame.Schema.Targets) {
		if field.Kind != dataset.Real || field.Time || slices.Contains(t.Forced, column) {
			continue
		}
		values, isInput := read(column), column < len(t.Frame.Inputs)
		if len(metric.Distinct(values)) < 3 {
			continue
		}
		positive := t.IsPositive(column) && !slices.Contains(t.Barred, column)
		if positive && isInput {
			inputs = append(inputs, column)
		} else if positive {
			targets = append(targets, column)
		}
		if isInput && t.hasLongTail(column, values) {
			skewed = append(skewed, column)
		}
	}
	return inputs, targets, skewed
}

// evenedByLog returns those of some positive inputs that a logarithm does not give a long tail, as it does one that is even down to 0.
func (t *Table) evenedByLog(inputs []int) []int {
	read := t.reader()
	return slices.DeleteFunc(slices.Clone(inputs), func(column int) bool {
		logs := read(column)
		before := shapeOf(logs).skew
		encode.Unlink(logs, logs, spec.Exp)
		return shapeOf(logs).skew < -max(math.Abs(before), 0.9)
	})
}

type shape struct{ mean, deviation, skew float64 }

func shapeOf(values []float64) shape {
	mean := network.Mean(simd.Dense(1, len(values), values))[0]
	var second, third float64
	for _, x := range values {
		d := x - mean
		second += d * d / float64(len(values))
		third += d * d * d / float64(len(values))
	}
	return shape{mean, cmp.Or(math.Sqrt(second), 1), third / math.Pow(second, 1.5)}
}

// Apply returns a copy of the frame that reads its columns in some forms, and its links, which are nil if it has none.
func (t *Table) Apply(c Choice) (*spec.Model, *encode.Links) {
	frame, read := *t.Frame, t.reader()
	frame.Features, frame.Outputs = slices.Clone(frame.Features), slices.Clone(frame.Outputs)
	for i := range frame.Features {
		if feature := &frame.Features[i]; c[feature.Column] != Plain && feature.Part == spec.Whole {
			t.warp(feature, c[feature.Column], read(feature.Column))
		}
	}
	links, linked := &encode.Links{Field: network.Field(frame.NumberLen()), Outputs: frame.Outputs}, false
	for k := range frame.Outputs {
		output := &frame.Outputs[k]
		column := len(frame.Inputs) + output.Column
		links.Deviations = append(links.Deviations, output.Scale)
		links.Relative = append(links.Relative, c[column] == Log && (spansDecades(read(column)) || slices.Contains(t.Forced, column)))
		if c[column] == Plain {
			continue
		}
		values := read(column)
		output.Link, linked = map[Form]spec.Link{Log: spec.Exp, Root: spec.Square}[c[column]], true
		encode.Unlink(values, values, output.Link)
		s := shapeOf(values)
		output.Center, output.Scale = [2]float64{s.mean}, s.deviation
	}
	if !linked {
		return &frame, nil
	}
	return &frame, links
}

// warp gives a feature a form, and standardises it on some of its column's values.
func (t *Table) warp(feature *spec.Feature, form Form, values []float64) {
	// Far above its scale, an asinh is a logarithm to rounding.
	feature.Center, feature.Scale = [2]float64{}, 1e-8*t.domain(feature.Column).Low[0]
	feature.Warp = &spec.Warp{Scale: 1}
	switch form {
	case Root:
		feature.Warp.Power = 0.5
	case Evened:
		feature.Center[0], feature.Scale = bulk(values)
	}
	s := shapeThrough(values, feature.Center[0], feature.Scale, *feature.Warp)
	feature.Warp.Center, feature.Warp.Scale = s.mean, s.deviation
}

func shapeThrough(values []float64, start, width float64, warp spec.Warp) shape {
	warped := make([]float64, len(values))
	simd.Affine(warped, values, -start, 1/width, 0)
	encode.Warp(warped, warp)
	return shapeOf(warped)
}

// bulk returns the median of some values, and half the width of their middle four fifths.
func bulk(values []float64) (centre, width float64) {
	sorted, last := slices.Sorted(slices.Values(values)), len(values)-1
	return sorted[last/2], (sorted[last-last/10] - sorted[last/10]) / 2
}

// hasLongTail reports whether a column reaches far beyond its bulk.
func (t *Table) hasLongTail(column int, values []float64) bool {
	const far = 4 // five standard deviations, if the values are normal
	centre, width := bulk(values)
	return width > 0 && max(t.domain(column).High[0]-centre, centre-t.domain(column).Low[0]) > far*width
}
