package newel

import (
	"io"
	"math"
	"time"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/fit"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/spec"
)

// A Monitor follows a fit. Any of its functions may be nil. No two run at once.
type Monitor struct {
	// Start is called once the data has been read.
	Start func(Plan)
	// Work is told how much of the work on the next stair is done.
	Work func(done, total int)
	// Search is told of every search, if the method runs them.
	Search func(Attempt)
	// Stair is called after each step up. An error ends the fit.
	Stair func(Progress) error
}

// A Plan says how the data was read, and what will fit it.
type Plan struct {
	Rows   int
	Schema dataset.Schema
	Method Method
	// Notes says what was left out or assumed.
	Notes []string
}

// An Attempt is one search from one starting point.
type Attempt struct {
	Units int
	// Start describes the starting point.
	Start string
	Steps int
	// Loss is the mean squared error of the scaled targets where it ended, or 0 if it overflowed.
	Loss float64
	// Stop names why it ended.
	Stop string
}

// Progress is the staircase so far. Lower stairs may still be revised.
type Progress struct {
	Stairs []Stair
	// Checkpoint writes what [Options.Resume] reads. It is valid until the call returns.
	Checkpoint func(io.Writer) error
	// Finished says that this step was the last, so a checkpoint would save little.
	Finished bool
}

// A Stair sums up the network of one size.
type Stair struct {
	Units int
	// Family says what it is made of: "constant", "linear", or such as "tanh" and "kernel + tanh".
	Family string
	// Params counts the real numbers that it takes to predict.
	Params int
	// TrainMSE is the mean of |error|² over the training rows and the targets, in their units.
	TrainMSE float64
	// HeldOutMSE is the same on rows that it was not fitted to, or NaN if none were held out.
	HeldOutMSE float64
	// HeldOutRelative is the RMS error on those rows in the targets' logarithms, if that chose the size, and otherwise 0.
	HeldOutRelative float64
	// TrainLogLoss and HeldOutLogLoss are a classifier's, or 0 where they are not known.
	// One that was fitted by least squares has the MSEs of its scores before they were calibrated.
	TrainLogLoss, HeldOutLogLoss float64
	// Worst is the largest error on any row, or zero unless the fit had an [Options.MaxError].
	Worst spec.Worst
	// Searches counts the starts tried, Pruned those given up early, and Time is
	// how long they took. Only a fit knows these: the model file does not keep them.
	Searches, Pruned int
	Time             time.Duration
}

func summarise(stair spec.Stair, family string) Stair {
	s := Stair{Units: stair.Units, Family: family, Params: stair.Params, TrainMSE: metric.Mean(stair.TrainMSE), HeldOutMSE: math.NaN()}
	s.TrainLogLoss = stair.TrainLogLoss
	if stair.Worst != nil {
		s.Worst = *stair.Worst
	}
	if stair.HeldOut != nil {
		s.HeldOutLogLoss = stair.HeldOut.LogLoss
		s.HeldOutMSE, s.HeldOutRelative = metric.Mean(stair.HeldOut.MSE), metric.Relative(stair.HeldOut.Relative)
	}
	return s
}

// summariseFit sums up stairs with the work that they took.
func summariseFit(fitted []fit.Summary) []Stair {
	stairs := make([]Stair, len(fitted))
	for i, stair := range fitted {
		stairs[i] = summarise(stair.Stair, stair.Family)
		stairs[i].Searches, stairs[i].Pruned, stairs[i].Time = stair.Searches, stair.Pruned, stair.Time
	}
	return stairs
}
