package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/spec"
)

// The families of a stair that has only a constant, and only linear terms besides.
const (
	Constant = "constant"
	Linear   = "linear"
)

// Family names a stair by the kinds of its blocks: "constant", "linear", "polynomial", or its units', as in "kernel + tanh".
func Family(kinds []network.Kind) string {
	var units []string
	terms := Constant
	for _, kind := range kinds {
		switch {
		case kind.Unit() != nil:
			units = append(units, string(kind))
		case kind.Kernel() != nil:
			units = append(units, "kernel")
		case kind == network.Envelope:
			terms = "polynomial"
		case kind != network.Constant && terms == Constant:
			terms = Linear
		}
	}
	slices.Sort(units)
	return cmp.Or(strings.Join(slices.Compact(units), " + "), terms)
}

// FamilyOf returns the family of one of a model's stairs.
func FamilyOf(m *spec.Model, stair *spec.Stair) string {
	kinds := make([]network.Kind, len(stair.Bases))
	for i, place := range stair.Bases {
		kinds[i] = network.Kind(m.Bases[place].Kind)
	}
	return Family(kinds)
}
