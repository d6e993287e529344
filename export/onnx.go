package export

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/model/formula"
)

// A graph builds a network's ONNX nodes. Values go by their names, and have a row for each case.
type graph struct {
	*network
	element        elementType
	nodes, tensors []message
	names          int
}

func writeONNX(w io.Writer, n *network) error {
	g := &graph{network: n, element: onnxDouble}
	if n.Float {
		g.element = onnxFloat
	}
	var y string
	header := n.header(numbering{pairs: true})
	if n.Stream != nil {
		y = g.record("x")
		header = append(header, "This graph has no state: it takes a whole record, and flushes it. To run a stream, overlap the blocks and drop the predictions at their ends.")
	} else {
		y = g.rows("x")
	}
	g.nodes = append(g.nodes, nodeProto("Identity", []string{y}, []string{"y"}, nil))

	var metadata [][2]string
	for _, side := range []struct {
		key     string
		columns []column
	}{{"inputs", n.Inputs}, {"targets", n.Targets}} {
		text, err := json.Marshal(side.columns)
		if err != nil {
			return err
		}
		metadata = append(metadata, [2]string{side.key, string(text)})
	}
	encoded := graphProto(n.Name, g.nodes, g.tensors,
		[]message{valueProto("x", g.element, anyRows, n.InputWidth)}, []message{valueProto("y", g.element, anyRows, n.OutputWidth)})
	_, err := w.Write(modelProto(encoded, strings.Join(header, "\n"), metadata))
	return err
}

// fresh returns a name that no value has.
func (g *graph) fresh(stem string) string {
	g.names++
	return fmt.Sprint(stem, "_", g.names)
}

func (g *graph) node(op string, attributes []attribute, inputs ...string) string {
	output := g.fresh(strings.ToLower(op))
	g.nodes = append(g.nodes, nodeProto(op, inputs, []string{output}, attributes))
	return output
}

func (g *graph) op(op string, inputs ...string) string { return g.node(op, nil, inputs...) }

func (g *graph) tensor(t *table) string {
	name, element := g.fresh(t.Name), g.element
	if t.Index {
		element = onnxInt64
	}
	g.tensors = append(g.tensors, tensorProto(name, element, t.Shape, t.values))
	return name
}

func (g *graph) named(name string) string { return g.tensor(g.table(name)) }

func (g *graph) number(x float64) string {
	return g.tensor(&table{Name: "number", values: []float64{x}})
}

func (g *graph) indices(places ...int) string {
	t := &table{Name: "indices", Shape: []int{len(places)}, Index: true}
	for _, place := range places {
		t.values = append(t.values, float64(place))
	}
	return g.tensor(t)
}

// unless applies an operation with a table, unless all its values would change nothing, as without scaling.
func (g *graph) unless(neutral float64, op, x, name string) string {
	if !slices.ContainsFunc(g.table(name).values, func(value float64) bool { return value != neutral }) {
		return x
	}
	return g.op(op, x, g.named(name))
}

func (g *graph) concat(axis int, inputs ...string) string {
	return g.node("Concat", []attribute{{name: "axis", value: axis}}, inputs...)
}

// columns returns some columns of a matrix of the given width.
func (g *graph) columns(matrix string, width int, places *table) string {
	unmoved := len(places.values) == width
	for i, place := range places.values {
		unmoved = unmoved && int(place) == i
	}
	if unmoved {
		return matrix
	}
	return g.gatherColumns(matrix, g.tensor(places))
}

func (g *graph) gatherColumns(matrix, places string) string {
	return g.node("Gather", []attribute{{name: "axis", value: 1}}, matrix, places)
}

func (g *graph) cast(x string, to elementType) string {
	return g.node("Cast", []attribute{{name: "to", value: int(to)}}, x)
}

// spread repeats a value to fill a matrix of the given width, with as many rows as another.
func (g *graph) spread(value, other string, width int) string {
	rows := g.op("Gather", g.op("Shape", other), g.indices(0))
	return g.op("Expand", value, g.concat(0, rows, g.indices(width)))
}

type loopBody func(step, value string) (next string, others []message)

// loop runs body count times, on the step's number and a value of the given shape that each step hands to the next.
// It returns the last such value, and the stack of all the steps for each other result that body describes.
func (g *graph) loop(name, count, start string, shape []int, body loopBody) (last string, stacks []string) {
	outer := g.nodes
	g.nodes = nil
	step, going, value := g.fresh("step"), g.fresh("going"), g.fresh("value")
	next, others := body(step, value)
	inputs := []message{valueProto(step, onnxInt64), valueProto(going, onnxBool), valueProto(value, g.element, shape...)}
	outputs := []message{valueProto(g.op("Identity", going), onnxBool), valueProto(next, g.element, shape...)}
	inner := attribute{name: "body", graph: graphProto(name, g.nodes, nil, inputs, append(outputs, others...))}

	results := []string{g.fresh("last")}
	for range others {
		results = append(results, g.fresh("stack"))
	}
	g.nodes = outer
	g.nodes = append(g.nodes, nodeProto("Loop", []string{count, "", start}, results, []attribute{inner}))
	return results[0], results[1:]
}

// change replaces the columns of a matrix that a table lists, if there is such a table.
func (g *graph) change(matrix string, width int, name string, change func(string) string) string {
	places := g.table(name)
	if places == nil {
		return matrix
	}
	changed := change(g.columns(matrix, width, places))
	if len(places.values) == width {
		return changed
	}
	merged := &table{Name: name, Shape: []int{width}, Index: true, values: make([]float64, width)}
	for i := range merged.values {
		merged.values[i] = float64(i)
		if at, ok := slices.BinarySearch(places.values, float64(i)); ok {
			merged.values[i] = float64(width + at)
		}
	}
	return g.columns(g.concat(1, matrix, changed), width+len(places.values), merged)
}

// rows returns the predictions for a table's rows.
func (g *graph) rows(x string) string {
	x = g.fillLevels(x)
	filled := g.impute(x)
	y := g.average(filled, func(x string) string {
		return g.outputs(x, func() string { return g.columns(x, g.FilledWidth(), g.table("source")) })
	})
	category := g.table("category")
	if category == nil {
		return y
	}
	// A number that is not a level's makes its row NaN.
	levels, highest := g.columns(x, g.InputWidth, category), g.op("Sub", g.named("level_count"), g.number(1))
	nearest := g.op("Max", g.number(float64(g.LowestLevel())), g.op("Min", g.op("Floor", levels), highest))
	faults := g.op("Where", g.op("Equal", levels, nearest), g.number(0), g.number(math.NaN()))
	return g.op("Add", y, g.op("ReduceSum", faults, g.indices(1)))
}

// outputs has a row for each of x. It calls gather for the features' sources, if it needs any.
func (g *graph) outputs(x string, gather func() string) string {
	s := g.named("constant")
	if len(g.Groups) == 0 {
		s = g.spread(s, x, g.OutputWidth)
	} else {
		f := g.features(gather())
		for _, group := range g.Groups {
			s = g.addGroup(s, f, group)
		}
	}
	s = g.change(s, g.OutputWidth, "squashed", func(s string) string { return g.op("Tanh", s) })
	y := g.unless(0, "Add", g.unless(1, "Mul", s, "scale"), "offset")
	y = g.change(y, g.OutputWidth, "exponential", func(y string) string { return g.op("Exp", y) })
	if g.Model.HasProbabilities() {
		return g.op("Softmax", y)
	}
	return g.change(y, g.OutputWidth, "squared", func(y string) string { return g.op("Mul", y, y) })
}

func (g *graph) features(f string) string {
	f = g.change(f, g.Features, "indicator", g.indicate)
	f = g.change(f, g.Features, "looked_up", g.lookUp)
	f = g.unless(1, "Mul", g.unless(0, "Sub", f, "center"), "gain")
	f = g.change(f, g.Features, "warped", g.asinh)
	f = g.change(f, g.Features, "raised", func(f string) string { return g.op("Exp", g.op("Mul", f, g.named("power"))) })
	f = g.change(f, g.Features, "warped", func(f string) string {
		return g.op("Mul", g.op("Sub", f, g.named("warp_center")), g.named("warp_gain"))
	})
	return g.change(f, g.Features, "bent", g.bend)
}

// indicate turns the numbers of levels into their indicators.
func (g *graph) indicate(levels string) string {
	equal := func(levels string) string { return g.cast(g.op("Equal", levels, g.named("level")), g.element) }
	if !g.TakesUnseen() {
		return equal(levels)
	}
	levels = g.op("Max", levels, g.op("Sub", g.number(-2), levels))
	return g.ifNegative(levels, g.named("share"), equal(levels))
}

func (g *graph) addGroup(s, f string, group *group) string {
	part := func(name string, i int) *table { return g.table(group.Name + name).at(i) }
	if group.IsUnit && !group.ReadsAll {
		f = g.columns(f, g.Features, g.table(group.Name+"_reads"))
	}
	values := map[formula.Expr]string{}
	for a, argument := range group.Arguments {
		switch {
		case group.Kernel != nil:
			values[argument.Expr] = g.distances(f, group)
		case group.IsUnit:
			values[argument.Expr] = g.node("Gemm", []attribute{{name: "transB", value: 1}}, f, g.tensor(part("_weights", a)), g.tensor(part("_bias", a)))
		default:
			values[argument.Expr] = g.columns(f, g.Features, part("_picks", a))
		}
	}
	for _, e := range formula.Walk(group.Values...) {
		if e.Op() != formula.Variable {
			values[e] = g.compute(e, values)
		}
	}
	for v, value := range group.Values {
		s = g.op("Gemm", values[value], g.tensor(part("_out", v)), s)
	}
	return s
}

func (g *graph) compute(e formula.Expr, values map[formula.Expr]string) string {
	var x []string
	for _, operand := range e.Operands() {
		x = append(x, values[operand])
	}
	switch op := e.Op(); op {
	case formula.Number:
		return g.number(e.Value())
	case formula.IfNegative:
		return g.ifNegative(x[0], x[1], x[2])
	case formula.Cos:
		return g.cos(x[0])
	case formula.Add, formula.Sub, formula.Mul, formula.Div:
		return g.op(map[formula.Op]string{formula.Add: "Add", formula.Sub: "Sub", formula.Mul: "Mul", formula.Div: "Div"}[op], x...)
	default:
		return g.op(title(string(op)), x...)
	}
}

func (g *graph) ifNegative(test, then, otherwise string) string {
	return g.op("Where", g.op("Less", test, g.number(0)), then, otherwise)
}

// cos is 1 - 2 sin²(x/2), as onnxruntime has no Cos in double precision.
func (g *graph) cos(x string) string {
	sin := g.op("Sin", g.op("Mul", x, g.number(0.5)))
	return g.op("Sub", g.number(1), g.op("Mul", g.number(2), g.op("Mul", sin, sin)))
}

// asinh is ±log(|x| + √(x²+1)), as it has no Asinh either. Taking out m = max(|x|, 1) keeps x² finite.
func (g *graph) asinh(x string) string {
	size, one := g.op("Abs", x), g.number(1)
	m := g.op("Max", size, one)
	a, b := g.op("Div", size, m), g.op("Div", one, m)
	root := g.op("Sqrt", g.op("Add", g.op("Mul", a, a), g.op("Mul", b, b)))
	log := g.op("Add", g.op("Log", m), g.op("Log", g.op("Add", a, root)))
	return g.ifNegative(x, g.op("Neg", log), log)
}
