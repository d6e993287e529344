package testkit

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

func gapCases(t testing.TB) (cases []Case) {
	t.Helper()
	models := map[string]*spec.Model{
		"gaps": withGaps(curved(false), 1, 3), "complexgaps": withGaps(curved(true), 1, 1),
		"meangaps": withGaps(linearInLevels(), 1, 0), "gapclasses": withGaps(classifierOfLevels(), 0, 0),
	}
	withSpread(models["gaps"])
	for _, name := range slices.Sorted(maps.Keys(models)) {
		cases = append(cases, Case{name, Load(t, models[name]), rowsWithGaps(models[name], 12)})
	}
	return cases
}

// withGaps lets the inputs from some first one on be missing, and a level be unseen. It adds terms that read indicators of the missing numbers.
func withGaps(m *spec.Model, first, latents int) *spec.Model {
	m.Stairs = m.Stairs[len(m.Stairs)-1:]
	b := builder{m, rand.New(rand.NewPCG(3, 4))}
	for i := range m.Inputs {
		d := &m.Inputs[i]
		d.Gaps = i >= first
		if d.Levels != nil {
			d.Levels[2], d.Shares = "", []float64{0.1, 0.02, 0.5, 0.03, 0.15, 0.2}
		} else if d.Gaps {
			b.block(network.Linear, 0, 0.1, b.feature(spec.Feature{Scaling: b.scalings(i, dataset.Real, spec.Missing)[0]}))
		}
		for p, low := range d.Low {
			// The range is narrower than the rows', so that some values are held at its ends.
			v := spec.Variable{Column: i, Low: low + 0.2, High: d.High[p] - 0.2, Log: low > 0, Center: 0.4, Scale: 0.3}
			v.Loadings = b.normal(latents, 2)
			if len(d.Low) == 2 {
				v.Part = [2]spec.Part{spec.Re, spec.Im}[p]
			}
			m.Imputation = append(m.Imputation, v)
		}
	}
	return m
}

// linearInLevels has the columns of mixed, of which one is a time, and only linear terms.
func linearInLevels() *spec.Model {
	b := builder{mixed(false), rand.New(rand.NewPCG(7, 8))}
	b.Schema.Inputs[3].Time = true
	b.Stairs, b.Chosen = b.Stairs[:1], 0
	b.Stairs[0].Bases, b.Stairs[0].Out = slices.Clone(b.Stairs[0].Bases), slices.Clone(b.Stairs[0].Out)
	for _, feature := range network.Span(1, len(b.Features)) {
		b.block(network.Linear, 0, 0.1, feature)
	}
	return b.Model
}

// classifierOfLevels has a unit that reads some indicators.
func classifierOfLevels() *spec.Model {
	b := builder{kernelClassifier(), rand.New(rand.NewPCG(7, 8))}
	b.block(network.Sigmoid, 0, 1, 1, 2, 3)
	return b.Model
}

// rowsWithGaps returns random rows, in which some lack a number, one part of a number or a level.
// Every third has both a missing number and an unseen level, which is its last value.
func rowsWithGaps(m *spec.Model, count int) []float64 {
	x, random := encode.RandomRows(m, count), rand.New(rand.NewPCG(5, 6))
	width, first := len(x)/count, slices.IndexFunc(m.Inputs, func(d spec.Domain) bool { return d.Gaps })
	for row := 1; row < count; row++ {
		for at := first; at < width; at++ {
			if random.IntN(4) == 0 {
				x[row*width+at] = math.NaN()
			}
		}
		if row%3 == 0 {
			x[row*width+first], x[(row+1)*width-1] = math.NaN(), spec.UnseenLevel
		}
	}
	return x
}
