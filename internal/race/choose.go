package race

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/network"
)

// choose returns the place of the smallest rung whose held-out error cannot be told from the lowest.
func choose(rungs []rung) (chosen, lowest int) {
	if len(rungs[0].Held) == 0 {
		return 0, 0
	}
	// A row beside a pole can outweigh all the others, so errors far beyond the usual count for less.
	usual := math.Inf(1)
	for _, r := range rungs {
		if r.Stair.HeldOut != nil {
			usual = min(usual, trimmedMean(r.Held))
		}
	}
	knee := kneeAt*usual + 1e-300
	losses, means := make([][]float64, len(rungs)), make([]float64, len(rungs))
	for i, r := range rungs {
		losses[i] = make([]float64, len(r.Held))
		for row, e := range r.Held {
			if losses[i][row] = e; e > knee {
				losses[i][row] = knee * (1 + math.Log(e/knee))
			}
			means[i] += losses[i][row] / float64(len(r.Held))
		}
		if !network.Finite(means[i]) {
			means[i] = math.Inf(1)
		}
	}
	lowest = slices.Index(means, slices.Min(means))
	for i := range lowest {
		excess, variance := means[i]-means[lowest], 0.0
		for row, loss := range losses[i] {
			d := loss - losses[lowest][row] - excess
			variance += d * d
		}
		allowed := standardErrors
		if i == 0 {
			allowed = groundErrors
		}
		if excess <= allowed*math.Sqrt(variance)/float64(len(losses[i])) {
			return i, lowest
		}
	}
	return lowest, lowest
}

// trimmedMean leaves out the largest hundredth.
func trimmedMean(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	sorted = sorted[:len(sorted)-len(sorted)/100]
	sum := 0.0
	for _, x := range sorted {
		sum += x
	}
	return sum / float64(len(sorted))
}
