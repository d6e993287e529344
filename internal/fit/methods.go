package fit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/newel-ml/newel/internal/method/instant"
	"github.com/newel-ml/newel/internal/method/race"
	"github.com/newel-ml/newel/internal/method/reil"
	"github.com/newel-ml/newel/internal/method/restart"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/method/signal"
	"github.com/newel-ml/newel/internal/method/ssf"
	"github.com/newel-ml/newel/internal/model/network"
)

// auto stands for the method that pickMethod returns.
const auto = "auto"

// A method is how a job runs one of the ways to fit.
type method struct {
	name  string
	start func(search.Problem) (search.Search, error)
	// streams says that it works from a sample, and scans the data for the rest.
	streams bool
	// plain says that it fits the C-SSF paper's network and loss, and nothing else.
	plain bool
}

var (
	raceMethod    = method{name: "race", start: race.New, streams: true}
	signalMethod  = method{name: "race", start: signal.New, streams: true}
	instantMethod = method{name: "instant", start: instant.New, streams: true}
)

var methods = []method{
	{name: auto, streams: true},
	raceMethod,
	instantMethod,
	{name: "reil", start: reil.New, streams: true},
	{name: "ssf", start: ssf.New, plain: true},
	{name: "bfgs", start: restart.NewBFGS, plain: true},
	{name: "bp", start: restart.NewBP, plain: true},
}

func findMethod(name string) (method, error) {
	var names []string
	for _, m := range methods {
		if m.name == cmp.Or(name, auto) {
			return m, nil
		}
		names = append(names, m.name)
	}
	return method{}, search.Refuse("unknown method %q: choose from %s", name, strings.Join(names, ", "))
}

// pickMethod returns what Auto means for a problem, and why.
func pickMethod(p *search.Problem, logs, responds bool) (m method, why string) {
	switch {
	case p.KeepState:
		return instantMethod, "only it keeps a state"
	case logs:
		return raceMethod, "only it takes logarithms"
	case responds:
		return raceMethod, "it fits poles to a frequency response"
	case p.MaxUnits == 0 && p.Ridge != nil:
		return instantMethod, "a fit with no units and a given ridge is linear least squares"
	case race.Suits(p) || p.Factors != nil:
		return raceMethod, "it gives the smallest models, and this fit is not too large for it"
	}
	return instantMethod, fmt.Sprintf("race would be slow on a fit of this size (rows: %d, features: %d, outputs: %d)",
		p.Total, p.Rows.Features(), p.Rows.Outputs())
}

// plainUnits is the most units that a plain method grows unasked.
const plainUnits = 16

// settlePlain fills in what a plain method cannot decide, and refuses what it cannot do.
func settlePlain(name string, p *search.Problem) error {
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
