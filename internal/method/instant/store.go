package instant

import (
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A workspace is what one thread needs to sum a chunk of rows.
type workspace struct {
	planes, scratch simd.Mat
	activity        network.Activity
}

// A store keeps memory from one sum or solve for the next, since fresh pages cost as much as a small layer's arithmetic.
type store struct {
	spaces  parallel.Stock[*workspace]
	squares parallel.Stock[simd.Mat]
}

func newStore() *store {
	s := new(store)
	s.spaces.New = func() *workspace { return new(workspace) }
	s.squares.New = func() simd.Mat { return simd.Mat{} }
	return s
}

// square returns a matrix of rubbish, which may be given back to squares.
func (s *store) square(width int) simd.Mat { return s.squares.Take().Reuse(width, width) }
