package plain

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/newel-ml/newel/internal/numeric/optimize"
)

func TestBestKeepsDistinctFinishedSolutions(t *testing.T) {
	outcomes := []Outcome{
		{Loss: 3, Stop: optimize.Stalled},
		{Loss: math.NaN(), Stop: optimize.Overflow},
		{Loss: 1 + 1e-9, Stop: optimize.Converged},
		{Loss: 1, Stop: optimize.Converged},
		{Loss: 1.5, Stop: "pruned"},
		{Loss: 2, Stop: optimize.StepLimit},
		{Loss: 4, Stop: optimize.Converged},
	}
	if diff := cmp.Diff([]Outcome{outcomes[3], outcomes[5], outcomes[0]}, Best(outcomes, 3)); diff != "" {
		t.Error(diff)
	}
}
