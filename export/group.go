package export

import (
	"fmt"
	"maps"
	"slices"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/model/formula"
	net "github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/spec"
)

// A group is the blocks that share their arithmetic. For block j, argument a is
//
//	in a unit:  bias[a][j] + Σᵢ weights[a][j][i] * f[reads[i]]
//	in a term:  f[picks[a][j]]
//	in a kernel unit:  Σᵢ (f[reads[i]] - centres[j][i])², or the same of the absolute values
//
// and value v adds itself times out[v][j][k] to s[k]. The tables' names start with the group's.
type group struct {
	Name, Formula string
	Power         int
	IsUnit        bool
	// Blocks is how many there are, and Reads how many features the units read between them.
	Blocks, Reads int
	Arguments     []argument
	Values        []formula.Expr
	// ReadsAll says that reads lists every feature in order.
	ReadsAll bool
	// Kernel is nil but for kernel units.
	Kernel *net.Kernel

	// places is reads, even if that has no table.
	places []int
	// slope is the derivative of a kernel unit's value. The one that Values would give is not finite at the centre.
	slope formula.Expr
}

// An argument is one part, real or imaginary, of a variable of the formula.
type argument struct {
	formula.Expr
	variable, part int
}

// A signature is all that decides a block's arithmetic.
type signature struct {
	kind  string
	power int
	unit  bool
	// parts says how many real numbers each variable has. The constant feature has none.
	parts [2]int
	// reads is set for kernel units, as no weight can make one ignore a feature.
	reads string
}

func (n *network) signature(b spec.Basis) signature {
	s := signature{kind: b.Kind, power: b.Power, unit: len(b.Weights) > 0}
	if net.Kind(b.Kind).Kernel() != nil {
		s.parts[0], s.reads = 1, fmt.Sprint(b.Reads)
		return s
	}
	for i := range s.parts {
		if s.unit {
			s.parts[i] = n.Model.NumberLen()
		} else if i < len(b.Reads) {
			s.parts[i] = len(n.planes[b.Reads[i]])
		}
	}
	return s
}

// A block is a basis and its output weights.
type block struct {
	spec.Basis
	out []float64
}

func (n *network) lowerBlocks() error {
	var order []signature
	members := map[signature][]block{}
	for i, place := range n.stair().Bases {
		basis := n.Model.Bases[place]
		s := n.signature(basis)
		if members[s] == nil {
			order = append(order, s)
		}
		members[s] = append(members[s], block{basis, n.Model.Out(n.stair(), i)})
	}
	for _, s := range order {
		if err := n.lowerGroup(s, members[s]); err != nil {
			return err
		}
	}
	return nil
}

// variables binds the names in a formula, and lists the arguments that it may use.
func (s signature) variables() (map[string]formula.Complex, []argument) {
	bound := map[string]formula.Complex{"k": formula.Real(formula.Const(float64(s.power)))}
	names := [2]string{"x", "y"}
	if s.unit {
		names = [2]string{"z", "w"}
	}
	var arguments []argument
	for i, name := range names {
		switch s.parts[i] {
		case 0:
			bound[name] = formula.Real(formula.Const(1))
		case 1:
			bound[name] = formula.Real(formula.Var(name))
			arguments = append(arguments, argument{bound[name].Re, i, 0})
		default:
			bound[name] = formula.Complex{Re: formula.Var(name + "Re"), Im: formula.Var(name + "Im")}
			arguments = append(arguments, argument{bound[name].Re, i, 0}, argument{bound[name].Im, i, 1})
		}
	}
	return bound, arguments
}

func (n *network) lowerGroup(s signature, blocks []block) error {
	g := &group{Name: n.groupName(s), Formula: blocks[0].Formula(), Power: s.power, IsUnit: s.unit, Blocks: len(blocks)}
	g.Kernel = net.Kind(s.kind).Kernel()
	variables, arguments := s.variables()
	value, err := formula.Lower(g.Formula, variables)
	if err != nil {
		return err
	}
	var phases []complex128 // of the values: 1 for a real part, i for an imaginary one
	for part, e := range []formula.Expr{value.Re, value.Im} {
		phase := [2]complex128{1, 1i}[part]
		if e.Op() != formula.Number {
			g.Values, phases = append(g.Values, e), append(phases, phase)
			continue
		}
		for _, b := range blocks {
			n.addOut(n.table("constant").values, b, phase*complex(e.Value(), 0))
		}
	}
	if g.Values == nil {
		return nil
	}
	used := formula.Walk(g.Values...)
	g.Arguments = slices.DeleteFunc(arguments, func(a argument) bool { return !slices.Contains(used, a.Expr) })
	switch {
	case g.Kernel != nil:
		slope, err := formula.Lower(g.Kernel.SlopeFormula, variables)
		if err != nil {
			return err
		}
		g.slope = slope.Re
		n.lowerCentres(g, blocks)
	case g.IsUnit:
		n.lowerWeights(g, blocks)
	default:
		n.lowerPicks(g, blocks)
	}
	out := n.newTable(g.Name+"_out", len(g.Values), len(blocks), n.OutputWidth)
	for v, phase := range phases {
		for j, b := range blocks {
			n.addOut(out.at(v).at(j).values, b, phase)
		}
	}
	n.Groups = append(n.Groups, g)
	return nil
}

func (n *network) groupName(s signature) string {
	name := s.kind
	if s.power > 0 {
		name += fmt.Sprint(s.power)
	}
	if slices.ContainsFunc(n.Groups, func(g *group) bool { return g.Name == name }) {
		name += fmt.Sprintf("v%d", len(n.Groups))
	}
	return name
}

func (n *network) weight(weights []float64, i int) complex128 { return weightOf(n.Model, weights, i) }

// weightOf returns number i in a list of a model's weights.
func weightOf(m *spec.Model, weights []float64, i int) complex128 {
	if m.Complex {
		return complex(weights[2*i], weights[2*i+1])
	}
	return complex(weights[i], 0)
}

func partOf(z complex128, part int) float64 { return [2]float64{real(z), imag(z)}[part] }

// addOut adds what a block gives the sums when its basis has some value.
func (n *network) addOut(sums []float64, b block, value complex128) {
	for k, places := range n.parts {
		for part, place := range places {
			sums[place] += partOf(value*n.weight(b.out, k), part)
		}
	}
}

func (n *network) lowerPicks(g *group, blocks []block) {
	picks := n.newTable(g.Name+"_picks", len(g.Arguments), len(blocks))
	picks.Index = true
	for a, argument := range g.Arguments {
		for j, b := range blocks {
			picks.at(a).values[j] = float64(n.planes[b.Reads[argument.variable]][argument.part])
		}
	}
}

func (n *network) lowerReads(g *group, places []int) {
	g.places, g.Reads = places, len(places)
	g.ReadsAll = slices.Equal(places, net.Span(0, n.Features))
	if g.ReadsAll {
		return
	}
	for _, place := range places {
		n.appendIndex(g.Name+"_reads", place)
	}
}

func (n *network) lowerCentres(g *group, blocks []block) {
	var places []int
	for _, feature := range blocks[0].Reads {
		places = append(places, n.planes[feature][0])
	}
	n.lowerReads(g, places)
	centres := n.newTable(g.Name+"_centres", len(blocks), g.Reads)
	for j, b := range blocks {
		copy(centres.at(j).values, b.Weights)
	}
}

func (n *network) lowerWeights(g *group, blocks []block) {
	columns := map[int]int{} // for each place in f that is read, its place in reads
	for _, b := range blocks {
		for _, feature := range b.Reads {
			for _, plane := range n.planes[feature] {
				columns[plane] = 0
			}
		}
	}
	if len(columns) == 0 { // a unit of the bias alone still needs a table, if only of zeros
		columns[0] = 0
		if n.Features == 0 {
			n.lowerPlane(spec.Feature{Scale: 1}, 0, 0)
		}
	}
	n.lowerReads(g, slices.Sorted(maps.Keys(columns)))
	for i, plane := range g.places {
		columns[plane] = i
	}
	bias := n.newTable(g.Name+"_bias", len(g.Arguments), len(blocks))
	weights := n.newTable(g.Name+"_weights", len(g.Arguments), len(blocks), g.Reads)
	for a, argument := range g.Arguments {
		for j, b := range blocks {
			row := weights.at(a).at(j).values
			for i, feature := range b.Reads {
				w := n.weight(b.Weights, argument.variable*len(b.Reads)+i)
				if feature == 0 {
					bias.at(a).values[j] += partOf(w, argument.part)
				}
				for part, plane := range n.planes[feature] {
					row[columns[plane]] += partOf(w*[2]complex128{1, 1i}[part], argument.part)
				}
			}
		}
	}
}

// About says what the group computes, for a comment.
func (g *group) About() string {
	noun := "term"
	if g.IsUnit {
		noun = "unit"
	}
	about := describe.Count(g.Blocks, noun) + " of the form " + g.Formula
	if g.Power > 0 {
		about += fmt.Sprint(", with k = ", g.Power)
	}
	if g.Kernel != nil && g.Kernel.Squared {
		about += ", with z the squared distance from a centre"
	} else if g.Kernel != nil {
		about += ", with z the city-block distance from a centre"
	}
	return about
}

// slopes returns the derivative of each value by each argument in turn.
func (g *group) slopes() (slopes []formula.Expr) {
	if g.Kernel != nil {
		return []formula.Expr{g.slope}
	}
	for _, argument := range g.Arguments {
		for _, value := range g.Values {
			slopes = append(slopes, value.Derivative(argument.Expr))
		}
	}
	return slopes
}

// HasKernels reports whether any group is of kernel units.
func (n *network) HasKernels() bool {
	return slices.ContainsFunc(n.Groups, func(g *group) bool { return g.Kernel != nil })
}
