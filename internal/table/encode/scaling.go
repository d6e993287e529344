package encode

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/spec"
)

// A Style says how columns become a network's features and outputs.
type Style struct {
	// Unscaled leaves numbers as they are.
	Unscaled bool
	// RealForRealTargets makes the network real unless a target is complex, with
	// two features for a complex input. Otherwise any complex column makes it complex.
	RealForRealTargets bool
	// Factors gives a category of many levels a last feature that numbers them, and only the indicators that it can afford.
	Factors bool
}

const (
	// A factor has more than fewLevels. Up to manyLevels, it can afford an indicator for each too.
	fewLevels, manyLevels = 64, 256
	// Beyond that only the commonest few keep one, and only if they have the rows to show how they bend the other inputs' effects.
	commonRows = 30
)

func (s Style) isFactor(counts []int) bool { return s.Factors && len(counts) > fewLevels }

// commonest returns the indicators that a factor keeps.
func commonest(indicators []spec.Scaling, counts []int) []spec.Scaling {
	if len(counts) <= manyLevels {
		return indicators
	}
	least := max(commonRows, slices.Sorted(slices.Values(counts))[len(counts)-fewLevels-1]+1)
	return slices.DeleteFunc(indicators, func(s spec.Scaling) bool { return counts[s.Level] < least })
}

// Model returns a model with no stairs, which standardises each column and
// leaves out the inputs that never vary. The notes name those.
func (s *Survey) Model() (m *spec.Model, notes []string, err error) {
	style := s.style
	isComplex := func(field dataset.Field) bool { return field.Kind == dataset.Complex }
	m = &spec.Model{
		Format: spec.Format, Version: spec.Version, Rows: s.Rows, Schema: s.schema,
		Complex: slices.ContainsFunc(s.schema.Targets, isComplex) || !style.RealForRealTargets && slices.ContainsFunc(s.schema.Inputs, isComplex),
		Inputs:  s.inputs.finishDomains(), Targets: s.targets.finishDomains(),
	}
	if s.schema.Weights != "" {
		m.MeanWeight = s.weight / float64(s.Rows)
	}
	var factors []spec.Feature
	for i, field := range s.schema.Inputs {
		m.Inputs[i].Shares = s.inputs.shares(i, s.weight)
		before, scalings := len(m.Features)+len(factors), s.inputs.scalings(i, s.weight, m.Complex)
		if counts := s.inputs.counts[i]; style.isFactor(counts) {
			scalings = commonest(scalings, counts)
			factors = append(factors, spec.Feature{Column: i, Part: spec.Number, Scale: 1})
		}
		for _, scaling := range scalings {
			if scaling.Scale > 0 {
				m.Features = append(m.Features, spec.Feature{Scaling: style.apply(scaling)})
			}
		}
		if len(m.Features)+len(factors) == before && !m.Inputs[i].Gaps {
			notes = append(notes, fmt.Sprintf("input %q is the same in every row, so the model does not depend on it", field.Name))
		}
	}
	m.Features = append(m.Features, factors...)
	for t, field := range s.schema.Targets {
		if field.Kind == dataset.Text && len(s.schema.Targets) > 1 {
			return nil, nil, fmt.Errorf("target %q holds labels, and a classifier has only one target; fit each target by itself", field.Name)
		}
		if len(m.Targets[t].Levels) == 1 {
			return nil, nil, fmt.Errorf("target %q is %q in every row; a classifier needs two classes or more", field.Name, m.Targets[t].Levels[0])
		}
		for _, scaling := range s.targets.scalings(t, s.weight, true) {
			scaling.Scale = cmp.Or(scaling.Scale, 1)
			m.Outputs = append(m.Outputs, spec.Output{Scaling: style.apply(scaling)})
		}
	}
	if len(m.Features) > spec.MaxFeatures || len(m.Outputs) > spec.MaxOutputs {
		return nil, nil, fmt.Errorf("the columns make %d features and %d outputs, and the limits are %d and %d; leave some out",
			len(m.Features), len(m.Outputs), spec.MaxFeatures, spec.MaxOutputs)
	}
	return m, notes, nil
}

func (s Style) apply(scaling spec.Scaling) spec.Scaling {
	if s.Unscaled {
		scaling.Center, scaling.Scale = [2]float64{}, 1
	}
	return scaling
}

// shares returns each level's share of the rows' weight, or nil for a field of numbers.
func (c *census) shares(field int, weight float64) (shares []float64) {
	for _, mass := range c.masses[field] {
		shares = append(shares, min(1, mass/weight))
	}
	return shares
}

// scalings standardises the parts of a field. A part that never varies has a scale of 0.
func (c *census) scalings(field int, weight float64, keepComplex bool) []spec.Scaling {
	var scalings []spec.Scaling
	planes := c.moments[c.starts[field]:c.starts[field+1]]
	switch {
	case c.Fields[field].Kind == dataset.Text:
		// Levels are centred but not stretched, which would make a rare one look like an outlier.
		for level, mass := range c.masses[field] {
			scale := float64(min(1, len(c.masses[field])-1))
			scalings = append(scalings, spec.Scaling{Part: spec.Level, Level: level, Center: [2]float64{mass / weight}, Scale: scale})
		}
	case len(planes) == 1 || keepComplex:
		scalings = append(scalings, standardise(spec.Whole, planes))
	default:
		scalings = append(scalings, standardise(spec.Re, planes[:1]), standardise(spec.Im, planes[1:]))
	}
	for i := range scalings {
		scalings[i].Column = field
	}
	return scalings
}

func standardise(part spec.Part, planes []moments) spec.Scaling {
	s := spec.Scaling{Part: part}
	for p, m := range planes {
		s.Center[p] = m.mean
		if m.high-m.low > 1e-290 {
			// The variance of values below 1e-154 underflows.
			s.Scale = math.Hypot(s.Scale, cmp.Or(math.Sqrt(m.variance), m.high-m.low))
		}
	}
	return s
}

func (c *census) finishDomains() []spec.Domain {
	domains := slices.Clone(c.domains)
	for i, field := range c.Fields {
		if field.Kind == dataset.Text {
			continue
		}
		for _, m := range c.moments[c.starts[i]:c.starts[i+1]] {
			domains[i].Low, domains[i].High = append(domains[i].Low, m.low), append(domains[i].High, m.high)
		}
	}
	return domains
}

// sortLevels numbers the levels in their natural order rather than as they came, here and in raw.
func (c *census) sortLevels(raw simd.Mat) {
	for i := range c.Fields {
		levels, counts := slices.Clone(c.domains[i].Levels), slices.Clone(c.counts[i])
		if levels == nil {
			continue
		}
		order, renumbered := network.Span(0, len(levels)), make([]float64, len(levels))
		slices.SortFunc(order, func(a, b int) int { return compareLevels(levels[a], levels[b]) })
		for number, old := range order {
			c.domains[i].Levels[number], c.counts[i][number], renumbered[old] = levels[old], counts[old], float64(number)
		}
		c.masses[i] = network.Pick(c.masses[i], order)
		plane := raw.Row(c.starts[i])
		for row, old := range plane {
			plane[row] = renumbered[int(old)]
		}
	}
}

// compareLevels puts numbers first, by value.
func compareLevels(a, b string) int {
	value := func(level string) float64 {
		if x, err := strconv.ParseFloat(level, 64); err == nil {
			return x
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(a, b))
}
