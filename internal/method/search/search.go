// Package search is what the methods have in common: a problem goes in, and a
// staircase comes out a stair at a time. Progress, time limits and resuming are
// written once, around this.
package search

import (
	"context"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
)

// A Stair is the best network found at one size.
type Stair struct {
	Units int
	encode.Net
	// Errors is the mean squared error on the training rows in each plane of Y.
	Errors []float64
	// LogLoss is that on the training rows, if the sums are logits.
	LogLoss float64
	// HeldOut is the error on rows that the fit did not see, or nil.
	HeldOut *validate.HeldOut
	// Worst is nil unless the problem has a MaxError.
	Worst *spec.Worst
	// Calibration, unless nil, serves a classifier that has no held-out rows to calibrate it.
	Calibration *spec.Calibration
	// Searches counts the starts tried for this stair, and Pruned those of them given up early.
	Searches, Pruned int
}

// WithUnits returns the stair of some size, which must be among them.
func WithUnits(stairs []Stair, units int) Stair {
	return stairs[slices.IndexFunc(stairs, func(s Stair) bool { return s.Units == units })]
}

// NewStair measures a network on the rows.
func NewStair(rows network.Rows, blocks []network.Block) Stair {
	return Stair{Units: network.CountUnits(blocks), Blocks: blocks, Errors: rows.MeanSquares(rows.Residuals(blocks))}
}

// Ground returns the stair with no units, which predicts the mean.
func Ground(rows network.Rows) Stair {
	means, errors, misses := rows.Mean(rows.Y), make([]float64, rows.Y.Rows), simd.NewMat(1, rows.Len())
	for p, mean := range means {
		simd.Affine(misses.Row(0), rows.Y.Row(p), -mean, 1, 0)
		errors[p] = rows.MeanSquares(misses)[0]
	}
	constant := network.Block{Kind: network.Constant, Out: means}
	return Stair{Blocks: []network.Block{constant}, Errors: errors}
}

// A Mixed is a search whose steps do not all add to the top of its staircase.
type Mixed interface {
	// Latest returns the size that the last step worked on.
	Latest() int
}

// A Search is a method's progress on a problem.
type Search interface {
	// Step climbs one stair, and may revise lower ones. It reports whether there
	// are more to climb. After an error, cancelling included, the search is as it was.
	Step(ctx context.Context) (more bool, err error)
	// Stairs returns the staircase so far, smallest first, starting from the one with no units.
	Stairs() []Stair
	// State returns a pointer to all that Step changes, for package gob. A new
	// search of the same problem carries on from a state decoded into it.
	State() any
}

// Parts is the state of a search that is made of others: a pointer to the state of each.
type Parts []any

// PartsOf returns a search's state as parts.
func PartsOf(s Search) Parts {
	if parts, ok := s.State().(Parts); ok {
		return parts
	}
	return Parts{s.State()}
}
