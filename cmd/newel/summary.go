package main

import (
	"math"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/spec"
)

// A modelSummary is what fit and show print as JSON.
type modelSummary struct {
	Method       string          `json:"method"`
	Unit         string          `json:"unit"`
	Units        int             `json:"units"`
	Params       int             `json:"params"`
	Reason       string          `json:"reason"`
	CompactUnits *int            `json:"compact_units,omitempty"`
	Rows         int             `json:"rows"`
	Complex      bool            `json:"complex"`
	Inputs       []columnSummary `json:"inputs"`
	Targets      []columnSummary `json:"targets"`
	Signal       *signalSummary  `json:"signal,omitempty"`
	MaxError     spec.Tolerance  `json:"max_error,omitzero"`
	HeldOutBy    string          `json:"held_out_by,omitempty"`
	Stairs       []stairSummary  `json:"stairs"`
	Test         *newel.Score    `json:"test,omitempty"`
	Model        string          `json:"model,omitempty"`
	Seconds      float64         `json:"seconds,omitempty"`
	responseSummary
}

type columnSummary struct {
	Name                   string   `json:"name"`
	Kind                   string   `json:"kind"`
	Transform              string   `json:"transform,omitempty"`
	Importance             *float64 `json:"importance,omitempty"`
	TrainRMSE              *float64 `json:"train_rmse,omitempty"`
	EstimatedRMSE          *float64 `json:"estimated_rmse,omitempty"`
	EstimatedRelativeError *float64 `json:"estimated_relative_error,omitempty"`
	EstimatedAccuracy      *float64 `json:"estimated_accuracy,omitempty"`
	EstimatedLogLoss       float64  `json:"estimated_log_loss,omitempty"`
	EstimatedAUC           *float64 `json:"estimated_auc,omitempty"`
	Commonest              float64  `json:"commonest,omitempty"`
}

type stairSummary struct {
	Units          int         `json:"units"`
	Family         string      `json:"family"`
	Params         int         `json:"params"`
	TrainMSE       float64     `json:"train_mse"`
	HeldOutMSE     *float64    `json:"held_out_mse,omitempty"`
	TrainLogLoss   float64     `json:"train_log_loss,omitempty"`
	HeldOutLogLoss float64     `json:"held_out_log_loss,omitempty"`
	Worst          *spec.Worst `json:"worst,omitempty"`
	Searches       int         `json:"searches"`
	Pruned         int         `json:"pruned"`
	Seconds        float64     `json:"seconds"`
}

func summarise(m *spec.Model, stairs []newel.Stair) modelSummary {
	chosen := m.Stair(m.Chosen)
	s := modelSummary{
		Method: m.Method, Unit: m.Unit(), Units: chosen.Units, Params: chosen.Params, Reason: m.Reason,
		Rows: m.Rows, Complex: m.Complex, Signal: summariseSignal(m), HeldOutBy: m.HeldOutBy, MaxError: m.MaxError,
	}
	if compact := describe.Compact(m); compact != nil {
		s.CompactUnits = &compact.Units
	}
	inputs, targets := describe.Transforms(m)
	for i, field := range m.Schema.Inputs {
		s.Inputs = append(s.Inputs, columnSummary{Name: field.Name, Kind: string(field.Kind), Transform: string(inputs[i])})
		if chosen.Importance != nil {
			s.Inputs[i].Importance = &chosen.Importance[i]
		}
	}
	for t, field := range m.Schema.Targets {
		target := columnSummary{Name: field.Name, Kind: string(field.Kind), Transform: string(targets[t])}
		target.TrainRMSE = new(math.Sqrt(chosen.TrainMSE[t]))
		if held := chosen.HeldOut; held != nil {
			target.EstimatedRMSE = new(math.Sqrt(held.MSE[t]))
			if held.IsRelative(t) {
				target.EstimatedRelativeError = &held.Relative[t]
			}
			if m.Classes() != nil {
				target.EstimatedAccuracy, target.Commonest = &held.Accuracy, held.Commonest
				target.EstimatedLogLoss, target.EstimatedAUC = held.LogLoss, held.AUC
			}
		}
		s.Targets = append(s.Targets, target)
	}
	for _, stair := range stairs {
		row := stairSummary{
			Units: stair.Units, Family: stair.Family, Params: stair.Params, TrainMSE: stair.TrainMSE,
			TrainLogLoss: stair.TrainLogLoss, HeldOutLogLoss: stair.HeldOutLogLoss,
			Searches: stair.Searches, Pruned: stair.Pruned, Seconds: stair.Time.Seconds(),
		}
		if !math.IsNaN(stair.HeldOutMSE) {
			row.HeldOutMSE = &stair.HeldOutMSE
		}
		row.Worst = m.Stair(stair.Units).Worst
		s.Stairs = append(s.Stairs, row)
	}
	return s
}
