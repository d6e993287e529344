package export

import (
	"slices"

	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// lowerImputation lists the variables, with those that may be missing first. Each of those gets a flag after the row's inputs.
func (n *network) lowerImputation() {
	var gappy, others spec.Imputation
	for _, v := range n.Model.Imputation {
		if n.Inputs[v.Column].Gaps {
			n.flags[v.Column] = n.InputWidth + len(gappy)
			gappy = append(gappy, v)
		} else {
			others = append(others, v)
		}
	}
	if gappy == nil {
		return
	}
	// A latent value with no loadings changes nothing, and spares every target a second case.
	n.Gappy, n.Latents = len(gappy), max(1, n.Model.Imputation.Latents())
	loadings := n.newTable("loadings", len(n.Model.Imputation), n.Latents)
	for j, v := range slices.Concat(gappy, others) {
		at, partner := n.Inputs[v.Column].At, n.Inputs[v.Column].At
		switch v.Part {
		case spec.Re:
			partner++
		case spec.Im:
			at++
		}
		n.appendIndex("variable", at)
		n.appendIndex("variable_partner", partner)
		n.append("variable_low", v.Low)
		n.append("variable_high", v.High)
		n.append("variable_center", v.Center)
		n.append("variable_scale", v.Scale)
		if v.Log {
			n.appendIndex("logged", j)
		}
		copy(loadings.at(j).values, v.Loadings)
	}
}

// FilledWidth is the length of a row once its gaps are filled and flagged.
func (n *network) FilledWidth() int { return n.InputWidth + n.Gappy }

// TakesUnseen reports whether a category may have a level that was not in the training data.
func (n *network) TakesUnseen() bool {
	return slices.ContainsFunc(n.Model.Inputs, spec.Domain.TakesUnseen)
}

// LowestLevel is the lowest number that a category may have.
func (n *network) LowestLevel() int {
	if n.TakesUnseen() {
		return spec.UnseenLevel
	}
	return 0
}

// HasTimes reports whether any input is a time.
func (n *network) HasTimes() bool {
	return slices.ContainsFunc(n.Inputs, func(c column) bool { return c.Time })
}

// lowerDraws gives each draw a number for each category.
func (n *network) lowerDraws() {
	draws := n.Model.Draws(n.stair())
	if draws == nil {
		return
	}
	standIns := n.newTable("stand_in", len(draws), n.Len("category"))
	for k, draw := range draws {
		n.append("draw_weight", draw.Weight)
		var row []float64
		for i, input := range n.Inputs {
			if input.Levels != nil {
				row = append(row, encode.StandingIn(float64(draw.Levels[i])))
			}
		}
		copy(standIns.at(k).values, row)
	}
}

// lowerIndicator makes the next feature 1 at a level, or ifUnseen at an unseen one.
func (n *network) lowerIndicator(level int, ifUnseen float64) {
	n.appendIndex("indicator", n.Features)
	n.append("level", float64(level))
	if n.TakesUnseen() {
		n.append("share", ifUnseen)
	}
}
