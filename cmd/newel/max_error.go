package main

import (
	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/spec"
)

// A toleranceFlag is a number or a percentage.
type toleranceFlag struct{ newel.Tolerance }

func (f *toleranceFlag) UnmarshalText(text []byte) (err error) {
	f.Tolerance, err = spec.ParseTolerance(string(text))
	return err
}

// printWorst prints the worst errors of the stair in use, if it was fitted to a limit on them.
func printWorst(env *environment, m *spec.Model) {
	if worst, limit := m.Stair(m.Chosen).Worst, m.MaxError; worst != nil {
		env.printf("Worst error: %s on the training rows and %s on held-out rows, for a limit of %s.\n",
			limit.Spell(worst.Train), limit.Spell(worst.HeldOut), limit)
	}
}
