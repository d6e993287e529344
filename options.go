package newel

import (
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/newel-ml/newel/internal/method/race"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// Options steer a fit. The zero value is right for most data.
type Options struct {
	// Targets, Inputs and Ignore name columns. By default the last column is the
	// target and the others are inputs.
	Targets, Inputs, Ignore []string
	// Group names a column whose equal values mark rows that must be held out together.
	Group string
	// Order names a column of times, as numbers or ISO 8601 dates. Rows are then held out in stretches of time.
	// The column is no input unless Inputs names it.
	Order string
	// Classify reads the target as labels even if it is numbers.
	Classify bool
	// Signal, if set, says that the rows are samples in time. A stair's size then counts
	// terms, and each hidden unit as the terms that cost as much.
	Signal *SignalOptions

	Method Method
	// Unit is "tanh", "sigmoid", "exp", "radial", "gated", "sine", "kernel" or "pole", or empty for the method to choose.
	Unit string
	// Passive gives a model of S-parameters whose gain is at most 1 at every frequency. It means pole units.
	Passive bool
	// Settings are the method's constants, by name.
	Settings map[string]string

	// MaxUnits stops the growth at a size. Units also chooses that size. Write new(4) for 4.
	MaxUnits, Units *int
	// MaxParams stops the growth at a number of parameters.
	MaxParams int
	// MaxError chooses the smallest stair whose worst error is within it, on held-out rows too, and fits towards the worst error.
	// If no stair is, the fit fails with [ErrMaxError].
	MaxError Tolerance
	// Time ends the search with the stairs finished by then. The model then depends on the machine's speed.
	Time time.Duration
	// Ensemble averages this many networks into one wider one.
	Ensemble int
	// Ridge fixes the weight decay, which the method otherwise chooses.
	Ridge *float64
	// Log names positive inputs and targets to read by their logarithms. Method race chooses the same for other columns, where the data supports it.
	Log []string
	// NoScale leaves the columns unstandardised.
	NoScale bool
	// Validation, if it has a Source, chooses the size and gives the error estimate.
	Validation Data

	// KeepState gives the result a [State]. It means method instant.
	KeepState bool
	// Basis, if set, gives the fit its columns, scaling, hidden layer, ridge and size, but none of
	// its rows, so that the two states can be merged. It means method instant.
	Basis *State

	Seed uint64
	// Threads is the most that work at once, or 0 for one per CPU. It never changes the model.
	Threads int
	// Resume carries on from what [Progress.Checkpoint] wrote in a fit of the same data and options.
	Resume  io.Reader
	Monitor Monitor
}

// Method names a way to fit. docs/methods.md helps to choose.
type Method string

// The methods.
const (
	// Auto, like the empty Method, picks one from the shape of the data.
	Auto Method = "auto"
	// Race gives a small network, and chooses its size and weight decay.
	Race Method = "race"
	// Instant gives a wide network at once, from data of any length.
	Instant Method = "instant"
	// REIL is rank expansion with instant learning. It memorises the rows.
	REIL Method = "reil"
	// SSF is singularity stairs following, C-SSF on complex data.
	SSF Method = "ssf"
	// BFGS and BP are that paper's baselines: quasi-Newton and gradient descent from random starts.
	BFGS Method = "bfgs"
	BP   Method = "bp"
)

// ErrOption is wrapped by errors that are a fault in the options, not in the data.
var ErrOption = search.ErrOption

const maxEnsemble = 64

func (o *Options) check() error {
	switch {
	case o.MaxUnits != nil && *o.MaxUnits < 0, o.Units != nil && *o.Units < 0, o.MaxParams < 0:
		return search.Refuse("a number of units or parameters cannot be negative")
	case o.MaxUnits != nil && o.Units != nil && *o.Units > *o.MaxUnits:
		return search.Refuse("%d units were asked for, but at most %d allowed", *o.Units, *o.MaxUnits)
	case o.Time < 0:
		return search.Refuse("the time limit %v is negative", o.Time)
	case o.Ensemble < 0 || o.Ensemble > maxEnsemble:
		return search.Refuse("an ensemble has 1 to %d members, not %d", maxEnsemble, o.Ensemble)
	case o.Threads < 0 || o.Threads > parallel.MaxThreads:
		return search.Refuse("the number of threads must be 1 to %d, not %d", parallel.MaxThreads, o.Threads)
	case o.Ridge != nil && (!(*o.Ridge >= 0) || math.IsInf(*o.Ridge, 0)):
		return search.Refuse("the ridge must be a finite number, 0 or more, not %v", *o.Ridge)
	case (o.KeepState || o.Basis != nil) && !slices.Contains([]Method{"", Auto, Instant}, o.Method):
		return search.Refuse("only method instant keeps a state or takes a basis, not %s", o.Method)
	case o.Basis != nil && (o.Group != "" || o.NoScale || o.Seed != 0):
		return search.Refuse("a basis fixes the scaling, the units and the size, so a group, a seed or unscaled columns " +
			"would have no effect; give those to the fit that made it")
	case len(o.Log) > 0 && !o.mayRaceOnTable():
		return search.Refuse("only method race reads columns by their logarithms, and only in a table")
	case o.Group != "" && slices.Contains([]Method{REIL, SSF, BFGS, BP}, o.Method):
		return search.Refuse("method %s holds no rows out, so a group would have no effect; ignore the column, or use the default method",
			o.Method)
	case o.Order != "" && (o.Group != "" || o.Basis != nil || o.Signal != nil || slices.Contains([]Method{REIL, SSF, BFGS, BP}, o.Method)):
		return search.Refuse("an order says how race or instant holds out a table's rows, so it cannot go with " +
			"a group, a basis, a signal or another method")
	case o.Passive && o.Unit != "" && o.Unit != string(network.Pole):
		return search.Refuse("only pole units can be made passive, not %s units", o.Unit)
	case (o.Passive || o.Unit == string(network.Pole)) && (!o.mayRaceOnTable() || o.Ensemble > 1 || o.Ridge != nil || o.NoScale || len(o.Log) > 0):
		return search.Refuse("only method race fits poles, and with no signal, state, ensemble, ridge, logarithm or unscaled columns")
	case (o.Unit == string(race.KernelUnits) || o.Unit == string(network.Sine)) && !o.mayRaceOnTable():
		return search.Refuse("only method race fits %s units, and only to a table", o.Unit)
	case o.Unit != "" && o.Unit != string(race.KernelUnits) && network.Kind(o.Unit).Unit() == nil:
		var names []string
		for _, unit := range network.Units(network.Real) {
			names = append(names, string(unit.Kind))
		}
		return search.Refuse("unknown unit %q: choose from %s", o.Unit, strings.Join(append(names, string(race.KernelUnits), string(network.Pole)), ", "))
	case o.MaxError != Tolerance{}:
		return o.checkMaxError()
	case o.Signal != nil:
		return o.Signal.check(o)
	}
	return nil
}

func (o *Options) mayRaceOnTable() bool {
	return o.Signal == nil && !o.KeepState && o.Basis == nil && slices.Contains([]Method{"", Auto, Race}, o.Method)
}

// limit returns the most units that a stair may have, or -1.
func (o *Options) limit() int {
	switch {
	case o.Units != nil:
		return *o.Units
	case o.MaxUnits != nil:
		return *o.MaxUnits
	}
	return -1
}
