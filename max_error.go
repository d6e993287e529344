package newel

import (
	"github.com/newel-ml/newel/internal/fit"
	"github.com/newel-ml/newel/internal/method/search"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/spec"
)

// A Tolerance is the most by which a prediction may miss: Tolerance{Limit: 0.05} in the targets' units, or
// Tolerance{Limit: 0.001, Relative: true} for 0.1% of each target's value.
type Tolerance = spec.Tolerance

// ErrMaxError is wrapped by the error of a fit in which no stair is within [Options.MaxError]. Its text gives the best that was reached.
var ErrMaxError = fit.ErrMaxError

func (o *Options) checkMaxError() error {
	switch limit := o.MaxError.Limit; {
	case limit <= 0 || !network.Finite(limit):
		return search.Refuse("the maximum error must be a finite number above 0, not %v", limit)
	case !o.mayRaceOnTable():
		return search.Refuse("only the default method fits to a maximum error, and only a table, with no state or basis")
	case o.Units != nil:
		return search.Refuse("a maximum error chooses the size, so the units cannot be fixed; limit them instead")
	case o.Ensemble > 1 || o.Ridge != nil || len(o.Settings) > 0:
		return search.Refuse("a fit to a maximum error has no ensemble, ridge or settings")
	}
	return nil
}
