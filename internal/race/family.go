package race

import (
	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/search"
)

// A family is a form of network. Several climb the first stairs, and the best goes on.
type family struct {
	Unit network.Kind
	// Linear adds a linear term for each feature, and Warped evens out the skewed features.
	Linear, Warped bool
}

// families lists the forms worth trying, in order of preference.
func families(p *search.Problem, warps []search.Warp) []family {
	units := []network.Kind{network.Tanh}
	if p.Rows.Field == network.Complex {
		units = []network.Kind{network.Sigmoid, network.Exp, network.Radial}
	}
	if p.Unit != "" {
		units = []network.Kind{p.Unit}
	}
	var all []family
	for _, unit := range units {
		all = append(all, family{Unit: unit, Linear: linear == 1})
	}
	if linear == 2 {
		all = append(all, family{Unit: units[0], Linear: true})
	}
	if len(warps) > 0 && warping > 0 {
		if warping == 1 {
			all = nil
		}
		all = append(all, family{Unit: units[0], Warped: true, Linear: linear == 1})
	}
	return all
}

func (f family) terms(features int) []network.Basis {
	terms := []network.Basis{{Kind: network.Constant}}
	for i := 1; f.Linear && i <= features; i++ {
		terms = append(terms, network.Basis{Kind: network.Linear, Reads: []int{i}})
	}
	return terms
}
