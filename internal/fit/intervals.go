package fit

import (
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/predict"
	"github.com/newel-ml/newel/internal/table/spread"
)

// giveIntervals gives a model an interval for each row, if the chosen stair has its errors on held-out rows.
func (j *Job) giveIntervals(model *predict.Predictor, stairs []search.Stair) {
	chosen := search.WithUnits(stairs, model.Stair.Units).HeldOut
	if chosen == nil || chosen.OutOfFold == nil || len(chosen.Coverage) == 0 {
		return
	}
	evidence := spread.Evidence{Inputs: j.inputs, HeldInputs: j.validationInputs, HeldY: j.problem.Validation.Y, Pool: j.problem.Pool}
	if places := chosen.OutOfFold.Places; places != nil {
		evidence.HeldInputs, evidence.HeldY = network.Gather(j.inputs, places), network.Gather(j.problem.Rows.Y, places)
	}
	if j.inputs.Cols == 0 { // a state keeps no rows
		evidence.Inputs = evidence.HeldInputs
	}
	for _, stair := range stairs {
		evidence.Stairs = append(evidence.Stairs, nil)
		if stair.HeldOut != nil {
			evidence.Stairs[len(evidence.Stairs)-1] = stair.HeldOut.OutOfFold
		}
	}
	spread.Fit(model, evidence)
}
