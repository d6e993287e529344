package testkit

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// Hostile returns texts that would be code, or a syntax error, if they were pasted into a page or a program.
func Hostile() []string {
	return []string{
		`*/ oops /* ??/`, "line\n%{\r\nerror('oops')\n#error\n//go:oops", `"""'''"' + oops + '\`, "</svg></style><script>oops()</script><img src=x>",
		"Größe 温度 😀 \u202e\ufeff\u2028\x01", "{{.}} %s %n ${x} `a` math.Abs coding: latin-1 &amp;",
	}
}

// A Case is a model, and some rows of inputs for it.
type Case struct {
	Name  string
	Model *newel.Model
	X     []float64
}

// Cases returns models with random weights, which between them use all of package spec.
func Cases(t testing.TB) (cases []Case) {
	t.Helper()
	models := map[string]*spec.Model{
		"reals": mixed(false), "complexes": mixed(true), "classes": classifier(), "wide": Layer(network.Tanh, false, 3, 2000),
		"curve": Layer(network.Exp, true, 1, 2), "tails": extreme(false), "poles": extreme(true), "flat": mixed(true),
		"kernels": curved(false), "complexkernels": curved(true), "kernelclasses": kernelClassifier(), "centres": Kernels(4, 70, spec.Exp),
		"response": Response(Hostile()[:1]),
	}
	models["flat"].Chosen = 0
	withRadii(models["wide"])
	for _, name := range []string{"complexes", "kernels", "centres"} {
		withSpread(models[name])
	}
	for _, name := range slices.Sorted(maps.Keys(models)) {
		cases = append(cases, Case{name, Load(t, models[name]), encode.RandomRows(models[name], 9)})
	}
	return append(cases, gapCases(t)...)
}

// Signals returns signal models with random weights, each with a record.
func Signals(t testing.TB) (cases []Case) {
	t.Helper()
	for _, c := range []struct {
		name    string
		model   *spec.Model
		samples int
	}{
		{"amplifier", Signal(5, -2, 7, dataset.Complex), 90}, {"short", Signal(6, -3, 2, dataset.Complex), 2},
		{"channels", Signal(3, -6, 1, dataset.Real, dataset.Complex), 60}, {"causal", Signal(0, 0, 0, dataset.Real), 20},
		{"curved", curvedSignal(), 30},
	} {
		cases = append(cases, Case{c.name, Load(t, c.model), encode.RandomRows(c.model, c.samples)})
	}
	return cases
}

// Signal returns a model with an input of each kind, a target of the last kind, and a feature at each lag.
// Its limits all take effect, unless the order of its extension is 0, when it has none.
func Signal(order, firstLag, lastLag int, kinds ...dataset.Kind) *spec.Model {
	last := kinds[len(kinds)-1]
	b, on := newBuilder(last == dataset.Complex), float64(min(order, 1))
	b.Signal = &spec.Signal{Limit: 1.1 * on, Power: 1}
	for i, kind := range kinds {
		b.input(Hostile()[i], kind)
		channel, imaginary := spec.Channel{Limit: 1.7 * on, Peak: 0.6 * on}, float64(len(b.Inputs[i].Low)-1)
		channel.Image = [2]float64{0.1 * imaginary, -0.2 * imaginary}
		for range max(0, order-i) {
			channel.Extension = append(channel.Extension, [2]float64{0.3 * b.random.NormFloat64(), 0.3 * imaginary * b.random.NormFloat64()})
		}
		b.Signal.Channels = append(b.Signal.Channels, channel)
		for lag := firstLag; lag <= lastLag; lag++ {
			b.Features = append(b.Features, spec.Feature{Scaling: b.scalings(i, kind, spec.Whole)[0], Lag: lag})
		}
	}
	b.target("y", last, spec.Whole)
	for _, feature := range network.Span(1, len(b.Features)) {
		b.block(network.Linear, 0, 0.1, feature)
		b.block(network.Envelope, 1+feature%3, 0.05, feature/2, feature)
	}
	b.block(network.Gated, 0, 0.3, network.Span(1, len(b.Features))...)
	return b.Model
}

// Load returns the model that a description gives.
func Load(t testing.TB, m *spec.Model) *newel.Model {
	t.Helper()
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		t.Fatal(err)
	}
	model, err := newel.Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// A builder describes a model a piece at a time, with one stair.
type builder struct {
	*spec.Model
	random *rand.Rand
}

func newBuilder(isComplex bool) builder {
	return builder{&spec.Model{
		Format: spec.Format, Version: spec.Version, Method: "race", Rows: 100, Complex: isComplex,
		Stairs: []spec.Stair{{}}, Reason: "it is the only one",
	}, rand.New(rand.NewPCG(1, 2))}
}

func domainOf(kind dataset.Kind) spec.Domain {
	return map[dataset.Kind]spec.Domain{
		dataset.Real:    {Low: []float64{-1}, High: []float64{2}},
		dataset.Complex: {Low: []float64{-1, -2}, High: []float64{2, 1}},
		dataset.Text:    {Levels: Hostile()},
	}[kind]
}

// scalings returns those of a column's parts. A text column has one for each level.
func (b builder) scalings(column int, kind dataset.Kind, parts ...spec.Part) (scalings []spec.Scaling) {
	for level := range domainOf(kind).Levels {
		scalings = append(scalings, spec.Scaling{Column: column, Part: spec.Level, Level: level, Center: [2]float64{0.2}, Scale: 1})
	}
	for _, part := range parts {
		s := spec.Scaling{Column: column, Part: part, Center: [2]float64{b.random.Float64()}, Scale: 1 + b.random.Float64()}
		if kind == dataset.Complex && part == spec.Whole {
			s.Center[1] = -b.random.Float64()
		}
		scalings = append(scalings, s)
	}
	return scalings
}

func (b builder) input(name string, kind dataset.Kind, parts ...spec.Part) {
	for _, scaling := range b.scalings(len(b.Inputs), kind, parts...) {
		b.Features = append(b.Features, spec.Feature{Scaling: scaling})
	}
	b.Schema.Inputs, b.Inputs = append(b.Schema.Inputs, dataset.Field{Name: name, Kind: kind}), append(b.Inputs, domainOf(kind))
}

func (b builder) target(name string, kind dataset.Kind, parts ...spec.Part) {
	for _, scaling := range b.scalings(len(b.Targets), kind, parts...) {
		b.Outputs = append(b.Outputs, spec.Output{Scaling: scaling})
	}
	b.Schema.Targets, b.Targets = append(b.Schema.Targets, dataset.Field{Name: name, Kind: kind}), append(b.Targets, domainOf(kind))
	b.Stairs[0].TrainMSE = append(b.Stairs[0].TrainMSE, 0.01)
}

func (b builder) weights(count int, size float64) []float64 {
	return b.normal(count*b.NumberLen(), size)
}

func (b builder) normal(count int, size float64) []float64 {
	weights := make([]float64, count)
	for i := range weights {
		weights[i] = size * b.random.NormFloat64()
	}
	return weights
}

// block adds a block with random weights, and returns those of its basis.
func (b builder) block(kind network.Kind, power int, outSize float64, reads ...int) []float64 {
	stair, basis := &b.Stairs[0], spec.Basis{Kind: string(kind), Reads: reads, Power: power}
	if unit := kind.Unit(); unit != nil {
		basis.Weights = b.weights(unit.Projections*len(reads), 0.3)
	} else if kind.Kernel() != nil {
		basis.Weights = b.normal(len(reads), 0.5)
	}
	if kind.IsUnit() {
		stair.Units++
		b.Chosen++
	}
	stair.Bases, stair.Out = append(stair.Bases, len(b.Bases)), append(stair.Out, b.weights(len(b.Outputs), outSize)...)
	stair.Params = len(stair.Out) + stair.Units*len(basis.Weights)
	b.Bases = append(b.Bases, basis)
	return basis.Weights
}

// Layer returns a constant and one layer of units, with one target.
func Layer(unit network.Kind, isComplex bool, inputs, units int) *spec.Model {
	b, kind := newBuilder(isComplex), dataset.Real
	if isComplex {
		kind = dataset.Complex
	}
	for i := range inputs {
		b.input(dataset.DefaultName(i), kind, spec.Whole)
	}
	b.target("y", kind, spec.Whole)
	b.block(network.Constant, 0, 1)
	for range units {
		b.block(unit, 0, 1/math.Sqrt(float64(units)), network.Span(0, 1+inputs)...)
	}
	return b.Model
}

// mixed has every kind of column and of block, and below that a stair of the constant alone.
func mixed(isComplex bool) *spec.Model {
	b, names := newBuilder(isComplex), Hostile()
	b.input(names[0], dataset.Real, spec.Whole)
	b.input(names[1], dataset.Complex, spec.Re, spec.Im)
	b.input(names[2], dataset.Real) // which never varied
	if isComplex {
		b.input(names[3], dataset.Complex, spec.Whole)
		b.target("z", dataset.Complex, spec.Whole)
	} else {
		b.input(names[3], dataset.Real, spec.Whole)
		b.Features[3].Warp = &spec.Warp{Center: 0.3, Scale: 0.7}
	}
	b.input(names[4], dataset.Text)
	b.target(names[5], dataset.Real, spec.Whole)
	b.target("y", dataset.Real, spec.Whole)
	b.Outputs[0].Tanh = true

	const size = 0.05
	b.block(network.Constant, 0, size)
	flat := b.Stairs[0]
	for _, feature := range []int{0, 1, 4, 4} {
		b.block(network.Linear, 0, size, feature)
		b.block(network.Conjugate, 0, size, feature)
	}
	for _, term := range [][3]int{{0, 4, 1}, {1, 4, 4}, {1, 4, 1}, {2, 0, 4}, {3, 2, 4}, {4, 4, 4}, {4, 4, 4}, {2, 4, 0}} {
		b.block(network.Envelope, term[0], size, term[1], term[2])
	}
	for i, unit := range network.Units(network.Field(b.NumberLen())) {
		b.block(unit.Kind, 0, 4*size, network.Span(i%2, 1+len(b.Features)-2*i)...)
		b.block(unit.Kind, 0, 4*size, 4, 0, 2, 4)
	}
	b.Stairs = []spec.Stair{flat, b.Stairs[0]}
	return b.Model
}

func classifier() *spec.Model {
	b := newBuilder(false)
	b.input("a", dataset.Real, spec.Whole)
	b.input("b", dataset.Text)
	b.target(Hostile()[1], dataset.Text)
	for range 4 {
		b.block(network.Sigmoid, 0, 1, network.Span(0, 1+len(b.Features))...)
		b.block(network.Linear, 0, 1, 1)
	}
	return b.Model
}

// extreme has units on which the formulas overflow or cancel, if they are taken as written.
func extreme(isComplex bool) *spec.Model {
	b := newBuilder(isComplex)
	b.input("x", dataset.Real, spec.Whole)
	b.target("y", dataset.Real, spec.Whole)
	unit := func(kind network.Kind, bias complex128, slope, outSize float64) {
		weights, f := b.block(kind, 0, outSize, 0, 1), network.Field(b.NumberLen())
		f.Set(weights, 0, bias)
		f.Set(weights, 1, complex(slope, slope/2))
	}
	for _, kind := range []network.Kind{network.Sigmoid, network.Tanh} {
		unit(kind, 2000+1i, 1, 1)
		unit(kind, -2000+1i, 1, 1)
	}
	unit(network.Sigmoid, -400+2i, 1, math.Exp(400))
	unit(network.Sigmoid, -40+2i, 1, math.Exp(40))
	unit(network.Exp, -400+2i, 1, math.Exp(400))
	unit(network.Tanh, 0, 1e-9, 1e9)
	unit(network.Sigmoid, complex(2e-4, math.Pi), 1e-4, 1e-4)
	unit(network.Tanh, complex(-2e-4, math.Pi/2), 1e-4, 1e-4)
	return b.Model
}
