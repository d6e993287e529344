// Package spec is the content of a model file: all that is needed to predict,
// with no code to do so. docs/model-file.md explains it.
//
// A model encodes its inputs as features, sums blocks of them, and decodes the sums.
// In every list of weights a complex model has two numbers for each, real part first.
package spec

import (
	"slices"

	"github.com/newel-ml/newel/dataset"
)

// Format and Version identify the model files that this package writes.
const (
	Format  = "newel-model"
	Version = 2
)

// A Model is a staircase of networks that share their inputs and outputs.
type Model struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Method  string `json:"method"`
	// Rows is the number of rows that it was fitted to.
	Rows int `json:"rows"`
	// MeanWeight is their mean weight, if they had weights.
	MeanWeight float64        `json:"mean_weight,omitempty"`
	Complex    bool           `json:"complex"`
	Schema     dataset.Schema `json:"schema"`
	// Inputs and Targets have a domain for each field of the schema.
	Inputs  []Domain `json:"inputs"`
	Targets []Domain `json:"targets"`

	// Signal is set if the rows are samples in time.
	Signal *Signal `json:"signal,omitempty"`

	// Imputation is set if a numeric input may be missing. The features read the values that it fills in.
	Imputation Imputation `json:"imputation,omitempty"`

	// Features are numbered from 1. Feature 0 is the constant 1.
	Features []Feature `json:"features"`
	Bases    []Basis   `json:"bases"`
	Stairs   []Stair   `json:"stairs"`
	Outputs  []Output  `json:"outputs"`

	// Spread is set if each row has an interval of its own.
	Spread *Spread `json:"spread,omitempty"`

	// MaxError is set if the model was fitted to be within it. Each stair then has its Worst.
	MaxError Tolerance `json:"max_error,omitzero"`

	// Chosen is the Units of the stair in use, and Reason says why.
	Chosen int    `json:"chosen"`
	Reason string `json:"reason"`
	// HeldOutBy says which rows the stairs' held-out errors come from.
	HeldOutBy string `json:"held_out_by,omitempty"`
}

// A Domain is the values that a column had in the training rows.
type Domain struct {
	// Low and High bound a real column, or each part of a complex one.
	Low  []float64 `json:"low,omitempty"`
	High []float64 `json:"high,omitempty"`
	// Levels lists a text column's values.
	Levels []string `json:"levels,omitempty"`
	// Shares, if an input has it, is each level's share of the rows. Any other level is then taken as an average one.
	Shares []float64 `json:"shares,omitempty"`
	// Gaps says that an input was missing in some rows, and so may be again. A text column then has an empty level.
	Gaps bool `json:"gaps,omitempty"`
}

// Part says what a feature or an output takes from its column.
type Part string

// The parts.
const (
	Whole Part = ""
	Re    Part = "re"
	Im    Part = "im"
	// Level is 1 where a text column has one of its levels, and 0 elsewhere. For an unseen level, see [Draw].
	Level Part = "level"
	// Number is the place of a text column's level among the domain's, from 0, or else [UnseenLevel].
	Number Part = "number"
	// Missing is 1 where a numeric input that has gaps is missing, and 0 elsewhere.
	Missing Part = "missing"
)

// A Scaling ties a part of a column, x, to the network's (x - Center) / Scale.
type Scaling struct {
	// Column counts the schema's inputs, or its targets, from 0.
	Column int  `json:"column"`
	Part   Part `json:"part,omitempty"`
	// Level counts the domain's levels from 0.
	Level int `json:"level,omitempty"`
	// Center has a real and an imaginary part.
	Center [2]float64 `json:"center"`
	Scale  float64    `json:"scale"`
}

// A Feature is one of the network's inputs.
type Feature struct {
	Scaling
	// Lag, in a signal model, is how many samples earlier the column is read. A negative one looks ahead.
	Lag int `json:"lag,omitempty"`
	// Values, if set, has a value for each level, which replaces a Number before the scaling. An unseen level has 0.
	Values []float64 `json:"values,omitempty"`
	// Warp, if set, is applied after the scaling, and then Knots. Only a real feature has them.
	Warp  *Warp  `json:"warp,omitempty"`
	Knots *Knots `json:"knots,omitempty"`
}

// A Warp evens out a skewed real feature u, as (g - Center) / Scale. Here g is asinh(u) or, with a Power, exp(Power·asinh(u)).
// For a large u those are the logarithm and the power of 2u, and unlike them they are finite for any u.
type Warp struct {
	Center float64 `json:"center"`
	Scale  float64 `json:"scale"`
	Power  float64 `json:"power,omitempty"`
}

// Knots are a function that takes each of From, which rise, to its To. It is straight between them, and level beyond.
type Knots struct {
	From []float64 `json:"from"`
	To   []float64 `json:"to"`
}

// Slope returns the slope between knot i and the next.
func (k *Knots) Slope(i int) float64 { return (k.To[i+1] - k.To[i]) / (k.From[i+1] - k.From[i]) }

// An Output turns a sum of blocks s into Center + Scale·s. For a real target
// it is the real part of that. A text target has an output for each level, its
// score, and the first of the highest scores wins.
type Output struct {
	Scaling
	// Tanh, if set, replaces the real and the imaginary part of s by their tanh first.
	Tanh bool `json:"tanh,omitempty"`
	// Link, which a complex target cannot have, is applied last.
	Link Link `json:"link,omitempty"`
}

// A Link is a function that keeps a prediction from being negative.
type Link string

// The links.
const (
	// Exp and Square are for a real target that was fitted by its logarithm, or by its square root.
	Exp    Link = "exp"
	Square Link = "square"
	// Softmax is Exp, divided by its sum over the outputs. It makes the scores of a text target probabilities.
	Softmax Link = "softmax"
)

// A Basis is a function of the features.
type Basis struct {
	// Kind names the function. Formula spells it out.
	Kind string `json:"kind"`
	// Reads lists the features that it depends on.
	Reads []int `json:"reads,omitempty"`
	// Power is k in an envelope term.
	Power int `json:"power,omitempty"`
	// Weights has, for each of a unit's projections in turn, a weight for each feature that it reads.
	// For a kernel unit it is the centre: one real number for each, in a complex model too.
	Weights []float64 `json:"weights,omitempty"`
}

// A Stair is one network. Each of its blocks is a basis times a weight for each output.
type Stair struct {
	// Units is the stair's size, and names it. In a signal model it counts terms, and each unit as the terms that cost as much.
	Units  int `json:"units"`
	Params int `json:"params"`
	// Bases lists the blocks' places in Model.Bases, and Out has their output weights, block by block.
	Bases []int     `json:"bases"`
	Out   []float64 `json:"out"`
	// Calibration, if set, is applied to the scores before their softmax.
	Calibration *Calibration `json:"calibration,omitempty"`
	// TrainMSE is each target's mean squared error on the training rows.
	TrainMSE []float64 `json:"train_mse"`
	// TrainLogLoss is set if the stair was fitted by its log loss.
	TrainLogLoss float64  `json:"train_log_loss,omitempty"`
	HeldOut      *HeldOut `json:"held_out,omitempty"`
	Worst        *Worst   `json:"worst,omitempty"`
	// Importance is each input's share in the variance of the predictions. Only the stair that the fit chose has it.
	Importance []float64 `json:"importance,omitempty"`
}

// HeldOut is a stair's error on rows that it was not fitted to, in the targets' units.
type HeldOut struct {
	Rows int       `json:"rows"`
	MSE  []float64 `json:"mse"`
	// Relative, if set, has the RMS error in the logarithm of each target that was judged by that, and 0 for the others.
	Relative []float64 `json:"relative,omitempty"`
	// Classified is set if the target is text.
	Classified
	// Radii[t][i] bounds the modulus of target t's error with probability Coverage[i].
	Coverage []float64   `json:"coverage,omitempty"`
	Radii    [][]float64 `json:"radii,omitempty"`
	// Bands and Powers, if set, are each target's in the formula of the model's [Spread]. Otherwise its bands are its radii, and its power is 0.
	Bands  [][]float64 `json:"bands,omitempty"`
	Powers []float64   `json:"powers,omitempty"`
}

// IsRelative reports whether a target was judged by the error in its logarithm. A nil HeldOut judged none.
func (h *HeldOut) IsRelative(target int) bool {
	return h != nil && h.Relative != nil && h.Relative[target] > 0
}

// Stair returns the stair with the given number of units, or nil.
func (m *Model) Stair(units int) *Stair {
	for i := range m.Stairs {
		if m.Stairs[i].Units == units {
			return &m.Stairs[i]
		}
	}
	return nil
}

// Levels returns the levels of each input and then of each target, which are nil for numbers.
func (m *Model) Levels() (levels [][]string) {
	for _, domain := range slices.Concat(m.Inputs, m.Targets) {
		levels = append(levels, domain.Levels)
	}
	return levels
}

// Classes returns the labels of a model whose target is text, and otherwise nil.
func (m *Model) Classes() []string { return m.Targets[0].Levels }
