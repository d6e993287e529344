package testkit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/spec"
)

// withGaps lets every input but the first be missing, and a category's level be unseen. It gives those indicators, and terms that read them.
func withGaps(m *spec.Model, latents int) *spec.Model {
	m.Stairs = m.Stairs[len(m.Stairs)-1:]
	b := builder{m, rand.New(rand.NewPCG(3, 4))}
	indicate := func(column int, part spec.Part) {
		b.block(network.Linear, 0, 0.1, b.feature(spec.Feature{Scaling: b.scalings(column, dataset.Real, part)[0]}))
	}
	for i := range m.Inputs {
		d := &m.Inputs[i]
		if d.Gaps = i > 0; d.Gaps {
			indicate(i, spec.Missing)
		}
		if d.Levels != nil {
			d.Levels[2], d.Shares = "", []float64{0.1, 0.02, 0.5, 0.03, 0.15, 0.2}
			indicate(i, spec.Unseen)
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

// linearInLevels has the columns of mixed, and only linear terms.
func linearInLevels() *spec.Model {
	b := builder{mixed(false), rand.New(rand.NewPCG(7, 8))}
	b.Stairs, b.Chosen = b.Stairs[:1], 0
	b.Stairs[0].Bases, b.Stairs[0].Out = slices.Clone(b.Stairs[0].Bases), slices.Clone(b.Stairs[0].Out)
	for _, feature := range network.Span(1, len(b.Features)) {
		b.block(network.Linear, 0, 0.1, feature)
	}
	return b.Model
}

// rowsWithGaps returns random rows. After the first, some lack a number, one part of a number or a level, and some have an unseen level.
func rowsWithGaps(m *spec.Model, count int) []float64 {
	x, random := encode.RandomRows(m, count), rand.New(rand.NewPCG(5, 6))
	width := len(x) / count
	for row := 1; row < count; row++ {
		for at := 1; at < width; at++ {
			if random.IntN(4) == 0 {
				x[row*width+at] = math.NaN()
			}
		}
		if row%3 == 0 {
			x[row*width+1] = math.NaN()
			x[(row+1)*width-1] = spec.UnseenLevel
		}
	}
	return x
}
