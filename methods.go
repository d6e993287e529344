package newel

import (
	"strings"

	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/race"
	"github.com/newel-ml/newel/internal/restart"
	"github.com/newel-ml/newel/internal/search"
	"github.com/newel-ml/newel/internal/ssf"
)

// Method names a way to fit. docs/methods.md helps to choose.
type Method string

// The methods.
const (
	// Auto, like the empty Method, picks one from the shape of the data.
	Auto Method = "auto"
	// Race gives a small network, and chooses its size and weight decay.
	Race Method = "race"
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

var methods = []method{
	{name: Race, start: race.New, streams: true},
	{name: SSF, start: ssf.New, plain: true},
	{name: BFGS, start: restart.NewBFGS, plain: true},
	{name: BP, start: restart.NewBP, plain: true},
}

func findMethod(name Method) (method, error) {
	if name == "" || name == Auto {
		name = Race
	}
	names := []string{string(Auto)}
	for _, m := range methods {
		if m.name == name {
			return m, nil
		}
		names = append(names, string(m.name))
	}
	return method{}, search.Refuse("unknown method %q: choose from %s", name, strings.Join(names, ", "))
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
