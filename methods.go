package newel

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/newel-ml/newel/internal/method/instant"
	"github.com/newel-ml/newel/internal/method/race"
	"github.com/newel-ml/newel/internal/method/reil"
	"github.com/newel-ml/newel/internal/method/restart"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/method/ssf"
	"github.com/newel-ml/newel/internal/model/network"
)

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

// A method is how a job runs one of the Methods.
type method struct {
	name  Method
	start func(search.Problem) (search.Search, error)
	// streams says that it works from a sample, and scans the data for the rest.
	streams bool
	// plain says that it fits the C-SSF paper's network and loss, and nothing else.
	plain bool
}

var (
	raceMethod    = method{name: Race, start: race.New, streams: true}
	signalMethod  = method{name: Race, start: race.NewSignal, streams: true}
	instantMethod = method{name: Instant, start: instant.New, streams: true}
)

var methods = []method{
	{name: Auto, streams: true},
	raceMethod,
	instantMethod,
	{name: REIL, start: reil.New, streams: true},
	{name: SSF, start: ssf.New, plain: true},
	{name: BFGS, start: restart.NewBFGS, plain: true},
	{name: BP, start: restart.NewBP, plain: true},
}

func findMethod(name Method) (method, error) {
	var names []string
	for _, m := range methods {
		if m.name == cmp.Or(name, Auto) {
			return m, nil
		}
		names = append(names, string(m.name))
	}
	return method{}, search.Refuse("unknown method %q: choose from %s", name, strings.Join(names, ", "))
}

// pickMethod returns what Auto means for a problem, and why.
func pickMethod(p *search.Problem) (m method, why string) {
	switch {
	case p.KeepState:
		return instantMethod, "only it keeps a state"
	case p.MaxUnits == 0 && p.Ridge != nil:
		return instantMethod, "a fit with no units and a given ridge is linear least squares"
	case race.Suits(p):
		return raceMethod, "it gives the smallest models, and this fit is not too large for it"
	}
	return instantMethod, fmt.Sprintf("race would be slow on a fit of this size (rows: %d, features: %d, outputs: %d)", p.Total, p.Rows.Features(), p.Rows.Outputs())
}

// plainUnits is the most units that a plain method grows unasked.
const plainUnits = 16

// settlePlain fills in what a plain method cannot decide, and refuses what it cannot do.
func settlePlain(name Method, p *search.Problem) error {
	if p.Unit == "" {
		p.Unit = network.Tanh
		if p.Rows.Field == network.Complex {
			p.Unit = network.Sigmoid
		}
	}
	switch {
	case !p.Unit.Unit().Holomorphic():
		return search.Refuse("method %s cannot fit %s units; use the default method", name, p.Unit)
	case p.Ensemble > 1 || p.Ridge != nil && *p.Ridge > 0:
		return search.Refuse("method %s has no ensemble and no ridge; use the default method", name)
	}
	if p.MaxParams > 0 && !p.Exactly {
		base := p.Rows.Layout(p.Unit, 0).Len()
		affordable := max(0, p.MaxParams-base) / (p.Rows.Layout(p.Unit, 1).Len() - base)
		if p.MaxUnits < 0 || affordable < p.MaxUnits {
			p.MaxUnits = affordable
		}
	}
	if p.MaxUnits < 0 {
		p.MaxUnits = plainUnits
	}
	return nil
}
