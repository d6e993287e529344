package export

import (
	"math"

	"github.com/newel-ml/newel/internal/model/formula"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// A precision rounds the result of an operation.
type precision func(float64) float64

func inDouble(x float64) float64 { return x }

func inSingle(x float64) float64 { return float64(float32(x)) }

// A simulation takes the steps of a network as the C export does, in some precision.
type simulation struct {
	*network
	round precision
}

// each calls do with every place that a table lists, and a way to read the tables that go with it.
func (s simulation) each(name string, do func(at int, read func(string) float64)) {
	for i := range s.Len(name) {
		do(int(s.table(name).values[i]), func(other string) float64 { return s.round(s.table(other).values[i]) })
	}
}

// features returns f for the row, or the window of samples, that x starts with.
func (s simulation) features(x []float64) (f []float64) {
	round := s.round
	x = s.impute(s.fillLevels(x))
	s.each("source", func(at int, _ func(string) float64) { f = append(f, round(x[at])) })
	s.each("indicator", func(at int, read func(string) float64) {
		if f[at] == spec.UnseenLevel {
			f[at] = read("share")
		} else {
			f[at] = map[bool]float64{true: 1}[max(f[at], encode.StandingIn(f[at])) == read("level")]
		}
	})
	s.each("looked_up", func(at int, read func(string) float64) {
		f[at] = round(s.table("lookup").values[int(read("lookup_start")+max(f[at], spec.UnseenLevel))])
	})
	for i := range f {
		f[i] = round(round(f[i]-round(s.table("center").values[i])) * round(s.table("gain").values[i]))
	}
	s.each("warped", func(at int, _ func(string) float64) { f[at] = round(math.Asinh(f[at])) })
	s.each("raised", func(at int, read func(string) float64) { f[at] = round(math.Exp(round(read("power") * f[at]))) })
	s.each("warped", func(at int, read func(string) float64) {
		f[at] = round(round(f[at]-read("warp_center")) * read("warp_gain"))
	})
	for i := range s.Len("bent") {
		at := int(s.table("bent").values[i])
		f[at] = s.bend(i, f[at])
	}
	return f
}

func (s simulation) bend(i int, u float64) float64 {
	read := func(name string, k int) float64 { return s.round(s.table(name).values[i*s.Knots+k]) }
	k := 0
	for k+1 < s.Knots && u > read("knot_from", k+1) {
		k++
	}
	past := s.round(max(u, read("knot_from", 0)) - read("knot_from", k))
	return s.round(read("knot_to", k) + s.round(read("knot_slope", k)*past))
}

// outputs returns y before its links.
func (s simulation) outputs(f []float64) (y []float64) {
	for _, constant := range s.table("constant").values {
		y = append(y, s.round(constant))
	}
	for _, g := range s.Groups {
		s.addGroup(y, f, g)
	}
	s.each("squashed", func(at int, _ func(string) float64) { y[at] = s.round(math.Tanh(y[at])) })
	for k := range y {
		y[k] = s.round(s.round(y[k]*s.round(s.table("scale").values[k])) + s.round(s.table("offset").values[k]))
	}
	return y
}

func (s simulation) addGroup(sums, f []float64, g *group) {
	arguments := map[formula.Expr][]float64{}
	for a, argument := range g.Arguments {
		arguments[argument.Expr] = s.argument(f, g, a)
	}
	values, out := formula.Evaluate(g.Values, arguments, s.round), s.table(g.Name+"_out").values
	for j := range g.Blocks {
		for v := range values {
			for k, weight := range out[(v*g.Blocks+j)*len(sums):][:len(sums)] {
				sums[k] = s.round(sums[k] + s.round(s.round(weight)*values[v][j]))
			}
		}
	}
}

// argument returns argument a of each of a group's blocks.
func (s simulation) argument(f []float64, g *group, a int) []float64 {
	z := make([]float64, g.Blocks)
	if !g.IsUnit {
		for j, at := range s.table(g.Name + "_picks").at(a).values {
			z[j] = f[int(at)]
		}
		return z
	}
	weights, term := s.table(g.Name+"_centres"), func(x, centre float64) float64 { return math.Abs(x - centre) }
	switch {
	case g.Kernel == nil:
		weights, term = s.table(g.Name+"_weights").at(a), func(x, weight float64) float64 { return x * weight }
		copy(z, s.table(g.Name+"_bias").at(a).values)
	case g.Kernel.Squared:
		term = func(x, centre float64) float64 { return s.round(x-centre) * s.round(x-centre) }
	}
	for j := range z {
		z[j] = s.round(z[j])
		for i, at := range g.places {
			z[j] = s.round(z[j] + s.round(term(f[at], s.round(weights.values[j*g.Reads+i]))))
		}
	}
	return z
}
