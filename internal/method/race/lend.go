package race

import (
	"math/rand/v2"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
)

// BestUnits lends another search a race's way to find count units of a kind that would add most to the solver's net.
// The solver holds data, which is made from rows.
func BestUnits(s *varpro.Solver, rows network.Rows, data *varpro.Data, kind network.Kind, count int, random *rand.Rand) network.Layer {
	like := varpro.Net{Layer: data.Layer(kind, s.Net().Weights)}
	return bestUnits(s, &sample{Data: data, rows: rows}, like, count, random)
}
