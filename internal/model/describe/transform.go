package describe

import (
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/spec"
)

// A Transform is a function by which a column is read. It is empty for a column that has none.
type Transform string

// The transforms.
const (
	Log  Transform = "log"
	Sqrt Transform = "sqrt"
	// Asinh shortens an input's long tail.
	Asinh Transform = "asinh"
)

// Transforms returns that of each input, for the stair in use, and of each target.
func Transforms(m *spec.Model) (inputs, targets []Transform) {
	inputs, targets = make([]Transform, len(m.Inputs)), make([]Transform, len(m.Targets))
	for _, number := range m.Reads(m.Stair(m.Chosen)) {
		if feature := m.Features[number-1]; inputs[feature.Column] == "" {
			inputs[feature.Column] = TransformOf(feature, m.Inputs[feature.Column])
		}
	}
	for _, output := range m.Outputs {
		targets[output.Column] = map[spec.Link]Transform{spec.Exp: Log, spec.Square: Sqrt}[output.Link]
	}
	return inputs, targets
}

// TransformOf knows a logarithm or a root by a warp whose scaled inputs are so large that asinh u is log 2u.
func TransformOf(f spec.Feature, d spec.Domain) Transform {
	const large = 1e6
	switch {
	case f.Warp == nil || f.Part != spec.Whole:
		return ""
	case f.Center[0] != 0 || d.Low[0] < 0:
	case f.Warp.Power == 0 && d.Low[0] >= large*f.Scale:
		return Log
	case f.Warp.Power == 0.5 && d.High[0] >= large*f.Scale: // a root may start at 0
		return Sqrt
	}
	return Asinh
}

// A Reading is the names of the columns that share a transform, and a phrase that introduces them.
type Reading struct {
	Phrase string
	Names  []string
}

// Readings has one for each transform that some inputs have, and then for the targets.
func Readings(m *spec.Model) (readings []Reading) {
	inputs, targets := Transforms(m)
	gather := func(noun string, fields []dataset.Field, transforms []Transform) {
		for _, transform := range []Transform{Log, Sqrt, Asinh} {
			var names []string
			for i, field := range fields {
				if transforms[i] == transform {
					names = append(names, field.Name)
				}
			}
			if names != nil {
				function := map[Transform]string{Log: "logarithm", Sqrt: "square root", Asinh: "asinh"}[transform]
				readings = append(readings, Reading{Noun(len(names), noun) + " read by the " + function, names})
			}
		}
	}
	gather("Input", m.Schema.Inputs, inputs)
	gather("Target", m.Schema.Targets, targets)
	return readings
}
