package testkit

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// feature adds a feature, and returns its number.
func (b builder) feature(f spec.Feature) int {
	b.Features = append(b.Features, f)
	return len(b.Features)
}

func plain(column int, part spec.Part) spec.Scaling {
	return spec.Scaling{Column: column, Part: part, Scale: 1}
}

// knots returns count knots from low to high, with random values that rise.
func (b builder) knots(count int, low, high float64) *spec.Knots {
	knots, to := new(spec.Knots), -1.0
	for k := range count {
		knots.From = append(knots.From, low+(high-low)*math.Pow(float64(k)/float64(count-1), 1.3))
		knots.To = append(knots.To, to)
		to += 4 * b.random.Float64() / float64(count)
	}
	return knots
}

// positive makes a real input positive, and returns a feature that is its logarithm or, unless that is 0, a power of it.
func (b builder) positive(column int, power float64) spec.Feature {
	const least, factor = 0.5, 1e8
	b.Inputs[column] = spec.Domain{Low: []float64{least}, High: []float64{9}}
	warp := &spec.Warp{Center: math.Log(10 * factor), Scale: 0.8}
	if power != 0 {
		typical := math.Pow(10*factor, power)
		warp = &spec.Warp{Center: typical, Scale: typical / 2, Power: power}
	}
	return spec.Feature{Column: column, Scale: least / factor, Warp: warp}
}

// kernelUnits adds count units of every kind of kernel.
func (b builder) kernelUnits(count int, reads ...int) {
	for range count {
		for _, kernel := range network.Kernels() {
			b.block(kernel.Kind, 0, 0.5/math.Sqrt(float64(count)), reads...)
		}
	}
}

// Kernels returns a constant and some units of every kind of kernel. Its first input is read by its
// logarithm and its second by its square root, the rest have knots, and its target has a link.
func Kernels(inputs, unitsOfEachKind int, link spec.Link) *spec.Model {
	b := newBuilder(false)
	for i := range inputs {
		b.input(dataset.DefaultName(i), dataset.Real)
		if i < 2 {
			b.feature(b.positive(i, float64(i)/2))
		} else {
			b.feature(spec.Feature{Scaling: plain(i, spec.Whole), Knots: b.knots(17, -1, 2)})
		}
	}
	b.target("y", dataset.Real, spec.Whole)
	b.Outputs[0].Link = link
	b.block(network.Constant, 0, 0.1)
	b.kernelUnits(unitsOfEachKind, network.Span(1, inputs)...)
	return b.Model
}

// curved has the columns of mixed, with every kind of feature, link and kernel unit, and a feature that no block reads.
func curved(isComplex bool) *spec.Model {
	b, names := newBuilder(isComplex), Hostile()
	b.input(names[0], dataset.Real)
	b.input(names[1], dataset.Complex)
	b.input(names[2], dataset.Real, spec.Whole) // the unread feature
	if isComplex {
		b.input(names[3], dataset.Complex, spec.Whole)
		b.target("z", dataset.Complex, spec.Whole)
	} else {
		b.input(names[3], dataset.Real)
		b.feature(b.positive(3, 0.5))
		b.target("z", dataset.Real, spec.Whole)
	}
	b.input(names[4], dataset.Text)
	b.target(names[5], dataset.Real, spec.Whole)
	b.target("y", dataset.Real, spec.Whole)
	b.Outputs[1].Link = spec.Exp
	b.Outputs[2].Link, b.Outputs[2].Tanh = spec.Square, true

	levels := len(b.Inputs[4].Levels)
	skew := &spec.Warp{Center: 0.9, Scale: 0.7, Power: -0.4}
	unscaled := b.feature(spec.Feature{Scaling: plain(0, spec.Whole)})
	smooth := []int{
		unscaled,
		b.feature(b.positive(2, 0)),
		b.feature(spec.Feature{Scaling: plain(1, spec.Im), Warp: skew}),
		b.feature(spec.Feature{Scaling: b.scalings(4, dataset.Real, spec.Number)[0], Values: b.normal(levels, 1)}),
	}
	bent := []int{
		b.feature(spec.Feature{Scaling: b.scalings(0, dataset.Real, spec.Whole)[0], Knots: b.knots(17, -0.4, 0.5)}),
		b.feature(spec.Feature{Scaling: plain(1, spec.Re), Warp: skew, Knots: b.knots(2, -0.2, 0.3)}),
		b.feature(spec.Feature{Scaling: plain(4, spec.Number), Knots: b.knots(4, 0, 4)}),
		b.feature(spec.Feature{Scaling: plain(4, spec.Number), Values: b.normal(levels, 1), Warp: skew}),
		3, // a level
	}

	b.block(network.Constant, 0, 0.1)
	for _, feature := range slices.Concat(smooth, bent, []int{2}) {
		b.block(network.Linear, 0, 0.05, feature)
	}
	b.block(network.Tanh, 0, 0.2, slices.Concat([]int{0, 2}, smooth)...)
	b.kernelUnits(3, smooth...)
	b.kernelUnits(2, bent...)
	b.kernelUnits(1, bent[1], unscaled)
	for _, kernel := range network.Kernels() { // the first row is at these units' centre
		b.block(kernel.Kind, 0, 1e-3, unscaled)[0] = encode.RandomRows(b.Model, 1)[0]
	}
	return b.Model
}

// kernelClassifier has the columns of classifier, and one lookup and one feature with knots.
func kernelClassifier() *spec.Model {
	b := newBuilder(false)
	b.input("a", dataset.Real)
	b.input("b", dataset.Text)
	b.target("class", dataset.Text)
	bent := b.feature(spec.Feature{Scaling: plain(0, spec.Whole), Knots: b.knots(5, -0.5, 1.5)})
	lookedUp := b.feature(spec.Feature{Scaling: plain(1, spec.Number), Values: b.normal(len(b.Inputs[1].Levels), 1)})
	b.kernelUnits(2, bent, lookedUp)
	for k := range b.Outputs {
		b.Outputs[k].Link = spec.Softmax
	}
	b.Stairs[0].Calibration = &spec.Calibration{Gain: 1.5, Offsets: b.normal(len(b.Outputs), 1)}
	return b.Model
}

// curvedSignal has what no fit gives a signal model, but a file may.
func curvedSignal() *spec.Model {
	b := newBuilder(false)
	b.Model = Signal(2, -1, 1, dataset.Real)
	b.Features[0].Warp = &spec.Warp{Center: 1, Scale: 0.7, Power: 0.5}
	b.Features[1].Knots = b.knots(4, -0.5, 0.5)
	b.Outputs[0].Link = spec.Square
	b.kernelUnits(1, 1, 2, 3)
	return b.Model
}
