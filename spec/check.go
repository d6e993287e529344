package spec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
)

// Limits on a model's size.
const (
	MaxFeatures = 20_000
	MaxOutputs  = 20_000
	MaxKnots    = 256
	// MaxWeights bounds a stair's blocks and outputs together, times the features.
	// For a kernel unit, only the features that it reads count.
	MaxWeights = 1 << 25
)

// Check reports the first reason why the model could not predict.
func (m *Model) Check() error {
	switch {
	case m.Version < 1:
		return errors.New("it has no version")
	case len(m.Schema.Inputs) == 0 || len(m.Schema.Targets) == 0:
		return errors.New("it has no inputs or no targets")
	case len(m.Inputs) != len(m.Schema.Inputs) || len(m.Targets) != len(m.Schema.Targets):
		return errors.New("its domains do not match its schema")
	case len(m.Features) > MaxFeatures || len(m.Outputs) > MaxOutputs:
		return fmt.Errorf("it has more than %d features or %d outputs", MaxFeatures, MaxOutputs)
	case m.Schema.Reference != nil && (len(m.Schema.Reference.Ohms) == 0 || !(slices.Min(m.Schema.Reference.Ohms) > 0)):
		return errors.New("its reference impedances should be above 0")
	case m.MeanWeight < 0:
		return errors.New("its mean weight is negative")
	case m.Stair(m.Chosen) == nil:
		return fmt.Errorf("it has no stair of the chosen %d units", m.Chosen)
	}
	for _, check := range []func() error{
		func() error {
			return each("input", m.Inputs, func(i int, d Domain) error { return d.check(m.Schema.Inputs[i]) })
		},
		func() error {
			return each("target", m.Targets, func(i int, d Domain) error { return d.check(m.Schema.Targets[i]) })
		},
		func() error { return each("feature", m.Features, m.checkFeature) },
		m.checkGaps,
		m.checkOutputs,
		m.checkSignal,
		m.checkSpread,
		func() error { return each("basis", m.Bases, m.checkBasis) },
		func() error { return each("stair", m.Stairs, m.checkStair) },
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func each[T any](name string, items []T, check func(int, T) error) error {
	for i, item := range items {
		if err := check(i, item); err != nil {
			return fmt.Errorf("%s %d of %d: %w", name, i+1, len(items), err)
		}
	}
	return nil
}

func (d Domain) check(field dataset.Field) error {
	bounds, known := map[dataset.Kind]int{dataset.Text: 0, dataset.Real: 1, dataset.Complex: 2}[field.Kind]
	if !known || len(d.Low) != bounds || len(d.High) != bounds || (bounds == 0) != (len(d.Levels) > 0) {
		return fmt.Errorf("its range or levels do not suit its kind, %q", field.Kind)
	}
	if field.Time && field.Kind != dataset.Real {
		return errors.New("it is a time, but not real")
	}
	return d.checkLevels()
}

func (m *Model) checkScaling(s Scaling, fields []dataset.Field, domains []Domain) error {
	if s.Column < 0 || s.Column >= len(fields) {
		return fmt.Errorf("there is no column %d", s.Column)
	}
	kind := fields[s.Column].Kind
	suits := map[Part]bool{
		Whole:   kind == dataset.Real || kind == dataset.Complex && m.Complex,
		Re:      kind == dataset.Complex,
		Im:      kind == dataset.Complex,
		Number:  kind == dataset.Text,
		Missing: kind != dataset.Text && domains[s.Column].Gaps,
		Level:   s.Level >= 0 && s.Level < len(domains[s.Column].Levels),
	}
	if !suits[s.Part] {
		return fmt.Errorf("column %q has no such part or level", fields[s.Column].Name)
	}
	if s.Scale <= 0 || !network.Finite(s.Scale, 1/s.Scale, s.Center[0], s.Center[1]) {
		return fmt.Errorf("its scale is %g and its center %g", s.Scale, s.Center)
	}
	return nil
}

func (m *Model) checkFeature(_ int, f Feature) error {
	if err := m.checkScaling(f.Scaling, m.Schema.Inputs, m.Inputs); err != nil {
		return err
	}
	switch {
	case (f.Warp != nil || f.Knots != nil) && !m.IsReal(f):
		return errors.New("it is complex, and so can have no warp or knots")
	case f.Warp != nil && !f.Warp.isSound():
		return errors.New("its warp has no scale, or a number that is not finite")
	case f.Knots != nil && len(f.Knots.From) > MaxKnots:
		return fmt.Errorf("it has more than %d knots", MaxKnots)
	case f.Knots != nil && !f.Knots.Rise():
		return errors.New("its knots should be two or more that rise, with a value for each and finite slopes")
	case f.Values != nil && (f.Part != Number || len(f.Values) != len(m.Inputs[f.Column].Levels)):
		return errors.New("its values do not match the levels of its column")
	case !network.Finite(f.Values...):
		return errors.New("it has a value that is not finite")
	}
	return nil
}

// IsReal reports whether one of the model's features has no imaginary part.
func (m *Model) IsReal(f Feature) bool {
	return f.Part != Whole || m.Schema.Inputs[f.Column].Kind != dataset.Complex
}

func (w *Warp) isSound() bool {
	return w.Scale > 0 && network.Finite(w.Scale, 1/w.Scale, w.Center, w.Power)
}

// Rise reports whether there are two knots or more that rise, with a value for each and finite slopes.
func (k *Knots) Rise() bool {
	if len(k.From) < 2 || len(k.To) != len(k.From) {
		return false
	}
	for i := range len(k.From) - 1 {
		if width := k.From[i+1] - k.From[i]; width <= 0 || !network.Finite(width, k.Slope(i)) {
			return false
		}
	}
	return true
}

// checkOutputs requires an output for each numeric target in order, or for each level of a single text one.
func (m *Model) checkOutputs() error {
	classes := len(m.Classes())
	if want := max(classes, len(m.Targets)); len(m.Outputs) != want || classes > 0 && len(m.Targets) > 1 {
		return fmt.Errorf("its %d outputs do not match its targets", len(m.Outputs))
	}
	return each("output", m.Outputs, func(i int, o Output) error {
		if classes > 0 && (o.Part != Level || o.Level != i) || classes == 0 && (o.Part != Whole || o.Column != i) {
			return errors.New("it is out of order")
		}
		if err := m.checkScaling(o.Scaling, m.Schema.Targets, m.Targets); err != nil {
			return err
		}
		suits := map[Link]bool{"": true, Softmax: classes > 0}
		if m.Schema.Targets[o.Column].Kind == dataset.Real {
			suits[Exp], suits[Square] = true, true
		}
		if !suits[o.Link] || classes > 0 && o.Link != m.Outputs[0].Link {
			return fmt.Errorf("its link %q is unknown, or does not suit its target", o.Link)
		}
		return nil
	})
}

func (m *Model) checkBasis(_ int, b Basis) error {
	basis := network.Basis{Kind: network.Kind(b.Kind), Reads: b.Reads, Power: b.Power, Weights: b.Weights}
	if err := basis.Check(network.Field(m.NumberLen()), len(m.Features)); err != nil {
		return err
	}
	switch {
	case basis.Kind.Kernel() == nil:
		return nil
	case slices.ContainsFunc(b.Reads, func(i int) bool { return i == 0 || !m.IsReal(m.Features[i-1]) }):
		return errors.New("it is a kernel unit, but reads the constant or a complex feature")
	case len(b.Reads) > len(m.Features):
		return errors.New("it is a kernel unit, and reads more features than there are")
	}
	return nil
}

func (m *Model) checkStair(i int, s Stair) error {
	switch want := len(s.Bases) * len(m.Outputs) * m.NumberLen(); {
	case s.Units < 0 || i > 0 && s.Units <= m.Stairs[i-1].Units:
		return errors.New("it is out of order")
	case len(s.Bases) == 0 || slices.Min(s.Bases) < 0 || slices.Max(s.Bases) >= len(m.Bases):
		return errors.New("it has no blocks, or one whose basis is missing")
	case m.countWeights(s) > MaxWeights:
		return fmt.Errorf("it is larger than the limit of %d weights", MaxWeights)
	case len(s.Out) != want || !network.Finite(s.Out...):
		return fmt.Errorf("it should have %d finite output weights, and has %d", want, len(s.Out))
	case len(s.TrainMSE) != len(m.Targets) || !network.Finite(s.TrainMSE...) || slices.Min(s.TrainMSE) < 0:
		return errors.New("it should have a finite error for each target")
	case s.Calibration != nil && (!m.HasProbabilities() || !s.Calibration.Suits(len(m.Outputs))):
		return errors.New("its calibration does not match the classes")
	case s.Importance != nil && len(s.Importance) != len(m.Inputs):
		return errors.New("it should have an importance for each input")
	case s.HeldOut != nil && !s.HeldOut.suits(len(m.Targets)):
		return errors.New("its held-out errors do not match the targets")
	}
	return nil
}

// countWeights bounds the weights that a stair has once it is laid out for predicting.
func (m *Model) countWeights(s Stair) int {
	width := 1 + len(m.Features)
	count := len(m.Outputs) * width
	for _, place := range s.Bases {
		if b := m.Bases[place]; network.Kind(b.Kind).Kernel() != nil {
			count += len(b.Reads)
		} else {
			count += width
		}
	}
	return count
}

func (h *HeldOut) suits(targets int) bool {
	if len(h.Coverage) > 0 && (len(h.Radii) != targets || !slices.IsSorted(h.Coverage)) {
		return false
	}
	if h.Relative != nil && len(h.Relative) != targets {
		return false
	}
	if h.Bands != nil && (len(h.Bands) != targets || len(h.Powers) != targets) {
		return false
	}
	return len(h.MSE) == targets && slices.Min(h.MSE) >= 0 && !slices.ContainsFunc(slices.Concat(h.Radii, h.Bands), func(r []float64) bool { return len(r) != len(h.Coverage) })
}
