package search

import (
	"context"
	"iter"
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
	"github.com/newel-ml/newel/spec"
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
	Specimens validate.Specimens
	// Validation is rows for choosing the size, if the user gave some.
	Validation network.Rows
	// Signal is nil unless the rows are samples in time.
	Signal *Signal
	// Response is nil unless poles are to be fitted.
	Response *Response
	// Loss says whether the outputs stand for classes, and how.
	Loss loss.Loss
	// MeanWeight is that of the rows as the user gave them, or 1. Those of Rows have a mean of 1, and Ridge is in step with them.
	MeanWeight float64
	// Factors has the number of levels of each of the last features, which are numbers of levels and not quantities.
	Factors []int
	// WarpParams counts the real numbers in the warps of the features, which cannot be folded into weights.
	WarpParams int
	// Links is nil unless some of Y is a logarithm or a power of its target.
	Links *encode.Links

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
	// MaxError, unless it is zero, is the worst error to come within. Misses measures errors as it does, given residuals and their Y.
	MaxError spec.Tolerance
	Misses   func(residuals, y simd.Mat) simd.Mat

	// InTargetUnits turns mean squared errors, by plane, into their mean in the units of the targets.
	InTargetUnits func(errors []float64) float64
	// Progress is told how much of the current Step is done, from any goroutine. It is never nil.
	Progress func(done, total int)
	// Trace, unless nil, is given every search of a Step, in order, from Step's goroutine.
	Trace func(Attempt)
}

// Random returns a generator that depends only on the seed, a stair and a candidate.
func (p *Problem) Random(stair, candidate int) *rand.Rand {
	return rand.New(rand.NewPCG(hashing.Mix(p.Seed), hashing.Mix(hashing.Mix(uint64(stair))+uint64(candidate))))
}

// An Attempt is one search from one starting point.
type Attempt struct {
	Units int
	// Start describes the starting point.
	Start string
	Steps int
	// Loss is the mean squared error in encoded units where it ended, or 0 if it overflowed.
	Loss float64
	// Stop names why it ended.
	Stop string
}
