// Package search is what the methods have in common: a problem goes in, and a
// staircase comes out a stair at a time. Progress, time limits and resuming are
// written once, around this.
package search

import (
	"context"
	"iter"
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/parallel"
	"github.com/newel-ml/newel/internal/split"
)

// A Problem is encoded data, and what the user asked of the method.
type Problem struct {
	// Rows is all the rows, in order, or for a method that streams and data too
	// large for memory an even sample of them.
	Rows network.Rows
	// Total is the number of rows in the data, and Scan reads them all in fixed blocks.
	Total int
	Scan  func(context.Context) iter.Seq2[network.Rows, error]
	// Specimens says which of Rows must be held out together.
	Specimens split.Specimens
	// Validation is rows for choosing the size, if the user gave some.
	Validation network.Rows
	// Signal is nil unless the rows are samples in time.
	Signal *Signal
	// Classes is nil unless the outputs are the scores of one target's classes.
	// Output k plus Classes[k] is then 1 in the rows of class k, and 0 in the others.
	Classes []float64

	// Unit is the kind of unit, or empty for the method to choose.
	Unit network.Kind
	// MaxUnits is the most units that a stair may have, or negative for no limit.
	// With Exactly, the staircase must end at that size.
	MaxUnits int
	Exactly  bool
	// MaxParams is the most parameters that a stair may have, or 0 for no limit.
	MaxParams int
	Ensemble  int
	Ridge     *float64
	Settings  Settings
	Seed      uint64
	Pool      *parallel.Pool
	// KeepState asks for a fit to which rows can be added later.
	KeepState bool

	// Progress is told how much of the current Step is done, from any goroutine. It is never nil.
	Progress func(done, total int)
	// Trace, unless nil, is given every search of a Step, in order, from Step's goroutine.
	Trace func(Attempt)
}

// Random returns a generator that depends only on the seed, a stair and a candidate.
func (p *Problem) Random(stair, candidate int) *rand.Rand {
	return rand.New(rand.NewPCG(split.Mix(p.Seed), split.Mix(split.Mix(uint64(stair))+uint64(candidate))))
}

// An Attempt is one search from one starting point.
type Attempt struct {
	Units int `json:"units"`
	// Start describes the starting point.
	Start string `json:"start"`
	Steps int    `json:"steps"`
	// Loss is the mean squared error in encoded units where it ended, or 0 if it overflowed.
	Loss float64 `json:"loss"`
	// Stop names why it ended.
	Stop string `json:"stop"`
}

// A Stair is the best network found at one size.
type Stair struct {
	Units  int
	Blocks []network.Block
	// Errors is the mean squared error on the training rows in each plane of Y.
	Errors []float64
	// HeldOut is the error on rows that the fit did not see, or nil.
	HeldOut *HeldOut
	// Searches counts the starts tried for this stair, and Pruned those of them given up early.
	Searches, Pruned int
}

// NewStair measures a network on the rows.
func NewStair(rows network.Rows, blocks []network.Block) Stair {
	return Stair{Units: network.CountUnits(blocks), Blocks: blocks, Errors: network.MeanSquares(rows.Residuals(blocks))}
}

// Ground returns the stair with no units, which predicts the mean.
func Ground(rows network.Rows) Stair {
	return NewStair(rows, rows.Layout("", 0).Blocks(network.Mean(rows.Y)))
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

// A Judge is a search that decides for itself when to stop and which stair is
// best. For other searches an information criterion does both.
type Judge interface {
	Search
	Verdict() Verdict
}

// A Verdict is what a search concludes from its stairs so far.
type Verdict struct {
	// Units is the best stair's, and Reason completes "chosen because ...".
	Units  int
	Reason string
	// HeldOutBy says which rows the stairs' held-out errors come from.
	HeldOutBy string
	Notes     []string
	// Warps lists the features that the stairs read through a warp.
	Warps []Warp
	// Links, unless nil, has the link through which each output is read.
	Links []Link
}

// A Link turns a sum of blocks s into Center + Scale·tanh(s), in its real and its imaginary part alike.
type Link struct {
	Center [2]float64
	Scale  float64
}

// A Warp replaces feature u by (asinh((u - Shift) / Width) - Center) / Scale.
type Warp struct {
	Feature                     int
	Shift, Width, Center, Scale float64
}

// CountParams returns how many real numbers it takes to predict with blocks
// that read warped features. Scaling folds into weights, except inside a warp.
func CountParams(f network.Field, blocks []network.Block, warps []Warp) int {
	count := network.CountParams(f, blocks)
	if len(blocks) > 1 {
		count += 2 * len(warps)
	}
	return count
}

// CountLinkParams returns the real numbers in links, which cannot be folded into weights.
func CountLinkParams(f network.Field, links []Link) int { return len(links) * (f.Len(1) + 1) }
