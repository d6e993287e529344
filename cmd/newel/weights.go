package main

import (
	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/table/intake"
)

// weightsFlag is for the commands that fit or score.
type weightsFlag struct {
	Weights string `group:"Columns" placeholder:"COL" help:"A column of weights. A weight of 2 counts as a repeated row; for a standard deviation σ, give 1/σ²."`
}

// weighIfAble gives validation or test data the weights, if it has that column.
func (f weightsFlag) weighIfAble(data ...*newel.Data) {
	for _, d := range data {
		d.Weights = f.Weights
		if f.Weights != "" && !intake.Data(*d).HasWeights() {
			d.Weights = ""
		}
	}
}
