package varpro

import (
	"context"
	"math"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// TermSubset returns an empty fit of one output, given the dot products of the terms' planes and then the output's.
// Those may be of any linear function of the rows, such as a filter.
func TermSubset(f network.Field, terms []Term, dots simd.Mat, decay float64) *Subset {
	d := &Dictionary{terms: terms, dots: dots}
	for _, term := range terms {
		d.bases = append(d.bases, term.Basis)
	}
	// With no units, a subset asks of the rows only the output's norm.
	d.rows = network.Rows{Field: f, Y: simd.NewMat(int(f), 1)}
	d.rows.Y.Set(0, 0, math.Sqrt(real(f.Inner(dots, len(terms), len(terms)))))
	return d.Subset(context.Background(), nil, Net{Decay: Decay{Terms: decay}})
}

// Loss returns the sum of |error|² and the penalties.
func (s *Subset) Loss() float64 { return s.loss }
