package export

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/table/encode"
)

// checkFloat refuses a model that single precision would ruin, as it does one
// whose large weights cancel, or one with an input far from 0 for its spread.
func (n *network) checkFloat(model *newel.Model) error {
	for _, t := range n.Tables {
		if slices.ContainsFunc(t.values, func(x float64) bool { return math.Abs(x) > math.MaxFloat32 }) {
			return fmt.Errorf("the model's %s is beyond the range of single precision; export it in double precision", t.Name)
		}
	}
	moves, err := n.roundingMoves(model)
	if err != nil {
		return err
	}
	const tolerable = 1e-3 // of a target's spread, where the model's own error is less
	for k, output := range n.Model.Outputs {
		if own := math.Sqrt(n.stair().TrainMSE[output.Column]); !(moves[k] <= max(own/2, tolerable*output.Scale)) {
			return fmt.Errorf("single precision would move %q by about %.2g, where the model's own error is %.2g; export it in double precision",
				n.Targets[output.Column].Name, moves[k], own)
		}
	}
	return nil
}

// roundingMoves returns how far each output moves, at the median of random rows
// in the training range, when the inputs and the model's numbers are rounded to float32.
func (n *network) roundingMoves(model *newel.Model) ([]float64, error) {
	const rows = 256
	rounded, err := roundModel(model)
	if err != nil {
		return nil, err
	}
	x := encode.RandomRows(n.Model, rows)
	exact, moved := make([]float64, rows*n.OutputWidth), make([]float64, rows*n.OutputWidth)
	if err := model.Predict(exact, x); err != nil {
		return nil, err
	}
	if err := rounded.Predict(moved, round(x)); err != nil {
		return nil, err
	}
	moves := make([]float64, len(n.parts))
	for k, places := range n.parts {
		distances := make([]float64, rows)
		for row := range distances {
			for _, place := range places {
				at := row*n.OutputWidth + place
				distances[row] = math.Hypot(distances[row], moved[at]-exact[at])
			}
		}
		slices.Sort(distances)
		moves[k] = distances[rows/2]
	}
	return moves, nil
}

func roundModel(model *newel.Model) (*newel.Model, error) {
	m := model.Spec()
	for i := range m.Features {
		round(m.Features[i].Center[:])
	}
	for i := range m.Outputs {
		round(m.Outputs[i].Center[:])
	}
	stair := m.Stair(m.Chosen)
	round(stair.Out)
	for _, place := range stair.Bases {
		round(m.Bases[place].Weights)
	}
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		return nil, err
	}
	return newel.Load(&file)
}

// round rounds values to float32 in place.
func round(values []float64) []float64 {
	for i, x := range values {
		values[i] = float64(float32(x))
	}
	return values
}
