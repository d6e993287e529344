package newel_test

import (
	"math"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/testkit"
)

// effort fits some data, and returns how many starts were raced for networks of each size, and the number of steps.
func effort(t *testing.T, data newel.Data) (starts map[int]int, steps int) {
	starts = map[int]int{}
	fitModel(t, data, newel.Options{Monitor: newel.Monitor{
		Search: func(a newel.Attempt) { starts[a.Units]++ },
		Stair:  func(newel.Progress) error { steps++; return nil },
	}})
	return starts, steps
}

func TestNetsThatOnlyFitMoreNoiseRaceOneStart(t *testing.T) {
	starts, _ := effort(t, inCube(t, 1, 150, 6, 1, func(x []float64) float64 { return 3 * math.Abs(x[0]-0.3) }))
	if starts[2] < 14 || starts[6] != 1 {
		t.Errorf("starts by size: %v, want many for 2 units and one for 6", starts)
	}
}

func TestFamiliesThatHaveLostStopGrowing(t *testing.T) {
	testkit.Long(t)
	starts, steps := effort(t, inCube(t, 1, 400, 12, 0.05, func(x []float64) float64 {
		return math.Sin(5*(x[0]+x[1]-x[2])) + math.Sin(4*(x[3]-x[4]+x[5])) + math.Sin(4*(x[6]-x[7]+x[8])) + math.Sin(3*(x[9]-x[0]+x[5])) + x[1]*x[4]
	}))
	if starts[10] > 0 || steps > 28 {
		t.Errorf("%d steps, with starts by size of %v; want no net of 10 units, and few stairs of kernel units", steps, starts)
	}
}
