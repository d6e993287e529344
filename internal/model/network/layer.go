package network

import "slices"

// A Layer is units that read the same columns, in groups by kind. Its methods never change its slices in place.
type Layer struct {
	Field Field
	Reads []int
	// Groups is never empty. Only the last may have no units: it gives the kind that the layer grows by.
	Groups []Group
	// Weights has each unit's in turn, as in its Basis.
	Weights []float64
}

// A Group is a run of units of one kind.
type Group struct {
	Kind  Kind
	Units int
}

// NewLayer returns a layer of one kind, with as many units as there are weights for.
func NewLayer(f Field, kind Kind, reads []int, weights []float64) Layer {
	return Layer{Field: f, Reads: reads, Groups: []Group{{Kind: kind}}}.WithWeights(weights)
}

// LayerOf returns some units of one kind as a layer, which reads every column from the first that they do to the last.
func LayerOf(f Field, bases []Basis) Layer {
	first, last := bases[0].Reads[0], 0
	for _, b := range bases {
		first, last = min(first, slices.Min(b.Reads)), max(last, slices.Max(b.Reads))
	}
	l := NewLayer(f, bases[0].Kind, Span(first, last-first+1), nil)
	weights := make([]float64, len(bases)*l.Width())
	for j, b := range bases {
		unit := weights[j*l.Width():]
		for i := range f.Count(len(b.Weights)) {
			at := i/len(b.Reads)*len(l.Reads) + b.Reads[i%len(b.Reads)] - first
			f.Set(unit, at, f.At(unit, at)+f.At(b.Weights, i))
		}
	}
	return l.WithWeights(weights)
}

// Kind returns the last group's kind.
func (l Layer) Kind() Kind { return l.Groups[len(l.Groups)-1].Kind }

// Width returns the length of the weights of one unit of the last group.
func (l Layer) Width() int { return l.width(l.Kind()) }

func (l Layer) width(kind Kind) int { return l.Field.Len(kind.Unit().Projections * len(l.Reads)) }

// IdleBlock returns a unit of the last group's kind whose weights are all 0.
func (l Layer) IdleBlock(outputs int) Block {
	return Block{Basis{Kind: l.Kind(), Reads: l.Reads, Weights: make([]float64, l.Width())}, make([]float64, l.Field.Len(outputs))}
}

// UnitParams returns how many real parameters one unit of the last group adds to a network.
func (l Layer) UnitParams(outputs int) int {
	return CountParams(l.Field, []Block{l.IdleBlock(outputs)})
}

// Units returns the number of units.
func (l Layer) Units() (count int) {
	for _, g := range l.Groups {
		count += g.Units
	}
	return count
}

// HasPoles reports whether a kind in the layer has poles in its field.
func (l Layer) HasPoles() bool {
	return l.Field == Complex && slices.ContainsFunc(l.Groups, func(g Group) bool { return g.Kind.Unit().Poles })
}

// Bases returns the units one by one. They share the layer's slices.
func (l Layer) Bases() []Basis {
	bases, rest := make([]Basis, 0, l.Units()), l.Weights
	for _, g := range l.Groups {
		width := l.width(g.Kind)
		for range g.Units {
			bases = append(bases, Basis{Kind: g.Kind, Reads: l.Reads, Weights: rest[:width:width]})
			rest = rest[width:]
		}
	}
	return bases
}

// WithWeights returns the layer with other weights. The last group grows or shrinks to hold them.
func (l Layer) WithWeights(weights []float64) Layer {
	l.Groups = slices.Clone(l.Groups)
	l.Groups[len(l.Groups)-1].Units += (len(weights) - len(l.Weights)) / l.Width()
	l.Weights = weights
	return l
}

// Slice returns at most count units, from the given one on. They share the layer's weights.
func (l Layer) Slice(from, count int) Layer {
	part, start, end := Layer{Field: l.Field, Reads: l.Reads}, 0, 0
	for _, g := range l.Groups {
		skipped := min(from, g.Units)
		taken := min(count, g.Units-skipped)
		from, count = from-skipped, count-taken
		start, end = start+skipped*l.width(g.Kind), end+(skipped+taken)*l.width(g.Kind)
		part.addGroup(Group{g.Kind, taken})
	}
	part.Weights = l.Weights[start:end:end]
	return part
}

// Join returns the layer's units and then those of another, which reads the same columns.
func (l Layer) Join(other Layer) Layer {
	joined := Layer{Field: l.Field, Reads: l.Reads, Weights: slices.Concat(l.Weights, other.Weights)}
	for _, g := range slices.Concat(l.Groups, other.Groups) {
		joined.addGroup(g)
	}
	return joined
}

// Without returns a copy of the layer less one unit.
func (l Layer) Without(unit int) Layer { return l.Slice(0, unit).Join(l.Slice(unit+1, l.Units())) }

// addGroup keeps a layer that is being built free of empty groups but the last, and of neighbours of one kind.
func (l *Layer) addGroup(g Group) {
	l.Groups = slices.DeleteFunc(l.Groups, func(g Group) bool { return g.Units == 0 })
	if len(l.Groups) == 0 || l.Kind() != g.Kind {
		l.Groups = append(l.Groups, Group{Kind: g.Kind})
	}
	l.Groups[len(l.Groups)-1].Units += g.Units
}
