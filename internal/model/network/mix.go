package network

import (
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Mix returns a weighted sum of networks as one. The constant, and a linear term that several have, stand once.
func Mix(nets [][]Block, shares []float64) (mixed []Block) {
	places := map[int]int{} // of the affine blocks, by the column that they read
	for i, net := range nets {
		for _, block := range net {
			out := make([]float64, len(block.Out))
			simd.Scale(out, shares[i], block.Out)
			if block.isAffine() {
				if place, ok := places[block.column()]; ok {
					simd.Axpy(mixed[place].Out, 1, out)
					continue
				}
				places[block.column()] = len(mixed)
			}
			mixed = append(mixed, Block{block.Basis, out})
		}
	}
	return mixed
}

// Average returns the mean of some networks as one.
func Average(nets [][]Block) []Block {
	return Mix(nets, slices.Repeat([]float64{1 / float64(len(nets))}, len(nets)))
}

func (b Basis) isAffine() bool { return b.Kind == Constant || b.Kind == Linear }

// column returns the one that an affine basis reads.
func (b Basis) column() int {
	if b.Kind == Constant {
		return 0
	}
	return b.Reads[0]
}
