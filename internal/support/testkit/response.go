package testkit

import (
	"math/cmplx"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/response"
	"github.com/newel-ml/newel/spec"
)

// Response returns a model of five poles between 0 and 2 GHz, with random residues.
func Response(targets []string) *spec.Model {
	b := newBuilder(true)
	b.input("frequency", dataset.Real)
	b.Inputs[0] = spec.Domain{Low: []float64{0}, High: []float64{2e9}}
	b.Features = []spec.Feature{{Scale: 2e9}}
	var offsets []complex128
	for k, name := range targets {
		b.target(name, dataset.Complex, spec.Whole)
		offsets = append(offsets, complex(b.Outputs[k].Center[0]/b.Outputs[k].Scale, b.Outputs[k].Center[1]/b.Outputs[k].Scale))
	}
	r := &response.Rational{Poles: []complex128{-0.02 + 0.3i, -0.02 - 0.3i, -0.5, -0.3 + 0.9i, -0.3 - 0.9i}, Constant: b.normal(len(targets), 0.2)}
	for i, p := range r.Poles {
		residues := make([]complex128, len(targets))
		for k := range residues {
			switch size := -0.2 * real(p); {
			case imag(p) < 0:
				residues[k] = cmplx.Conj(r.Residues[i-1][k])
			case imag(p) > 0:
				residues[k] = complex(size*b.random.NormFloat64(), size*b.random.NormFloat64())
			default:
				residues[k] = complex(size*b.random.NormFloat64(), 0)
			}
		}
		r.Residues = append(r.Residues, residues)
	}
	stair := &b.Stairs[0]
	for i, block := range r.Blocks(1, offsets) {
		b.Bases = append(b.Bases, spec.Basis{Kind: string(block.Kind), Reads: block.Reads, Weights: block.Weights})
		stair.Bases, stair.Out = append(stair.Bases, i), append(stair.Out, block.Out...)
	}
	stair.Units, b.Chosen = len(r.Poles), len(r.Poles)
	return b.Model
}
