package race

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/metric"
)

// A choice has the places of the rung with the lowest held-out error, and of
// the one to use, which cannot be told from it.
type choice struct{ chosen, lowest int }

func choose(rungs []rung) choice {
	if len(rungs[0].Held) == 0 {
		return choice{}
	}
	losses := softenedLosses(rungs)
	sums := make([]float64, len(rungs))
	for i := range rungs {
		if sums[i] = metric.Sum(losses[i]); !network.Finite(sums[i]) || rungs[i].Stair.HeldOut == nil {
			sums[i] = math.Inf(1)
		}
	}
	lowest := slices.Index(sums, slices.Min(sums))
	for i := range lowest {
		if !clearlyWorse(losses[i], losses[lowest], benefitOfDoubt(&rungs[i], &rungs[lowest])) && sums[i] < math.Inf(1) || isExact(&rungs[i], &rungs[0]) {
			return choice{i, lowest}
		}
	}
	return choice{lowest, lowest}
}

// leanLarger moves a choice among many units up to the largest rung that makes
// progress and is not clearly worse. There the held-out error is flat but for
// chance, and the decay keeps more units harmless.
func (c choice) leanLarger(rungs []rung) choice {
	if c.chosen < c.lowest || rungs[c.lowest].Units <= singleUnits {
		return c
	}
	losses := softenedLosses(rungs)
	for i := c.lowest + 1; i < len(rungs); i++ {
		if progress(&rungs[c.lowest], &rungs[i]) >= 1 && !clearlyWorse(losses[i], losses[c.lowest], 1) {
			c.chosen = i
		}
	}
	return c
}

// clearlyWorse reports whether some losses exceed others by more than some standard errors.
// They are of the same rows, so the standard error is that of their differences.
func clearlyWorse(losses, others []float64, standardErrors float64) bool {
	excess, scatter := metric.Sum(losses)-metric.Sum(others), 0.0
	for row, loss := range losses {
		d := loss - others[row] - excess/float64(len(losses))
		scatter += d * d
	}
	return !(excess <= standardErrors*math.Sqrt(scatter))
}

// benefitOfDoubt returns by how many standard errors a smaller rung may be worse
// and still be chosen. It is generous where the larger fits the training rows
// hardly better, and to the claim that there is nothing to fit at all.
func benefitOfDoubt(smaller, larger *rung) float64 {
	if len(smaller.Stair.Blocks) == 1 {
		return 2
	}
	return 2.5 * max(0, 1-progress(smaller, larger))
}

// progress is 1 or more where a larger rung fits the training rows much better
// than a smaller one: by an eighth, or by several times what its extra parameters would get from noise.
func progress(smaller, larger *rung) float64 {
	const marked, timesChance = 0.125, 6
	gain := 1 - metric.Sum(larger.Stair.Errors)/metric.Sum(smaller.Stair.Errors)
	if larger.Lead.Values == 0 { // a signal's rungs have no lead
		return gain / marked
	}
	chance := float64(len(larger.Lead.Net.Weights)-len(smaller.Lead.Net.Weights)) / float64(larger.Lead.Values)
	if larger.Lead.Poles { // a pole can be set beside any row, and so gets more from noise
		gain /= 3
	}
	return max(gain/marked, 3*gain/(timesChance*chance)-2)
}

// isExact reports whether a rung's error is so small, beside the targets'
// spread, that arithmetic on Gram matrices could hardly improve it.
func isExact(r, ground *rung) bool {
	const exact = 1e-13
	return metric.Sum(r.Stair.Errors) <= exact*ground.Spread
}

// softenedLosses returns each rung's held-out squared errors, with those far
// beyond the usual on a logarithmic scale: one row beside a pole can outweigh all the others.
func softenedLosses(rungs []rung) [][]float64 {
	usual := math.Inf(1)
	for _, r := range rungs {
		usual = min(usual, r.Usual)
	}
	const deviations = 5
	knee := deviations*deviations*usual + 1e-300
	losses := make([][]float64, len(rungs))
	for i, r := range rungs {
		losses[i] = slices.Clone(r.Held)
		for row, e := range r.Held {
			if e > knee {
				losses[i][row] = knee * (1 + math.Log(e) - math.Log(knee))
			}
		}
	}
	return losses
}

// trimmedMean leaves out the largest hundredth.
func trimmedMean(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	sorted = sorted[:len(sorted)-len(sorted)/100]
	if mean := metric.Sum(sorted) / float64(len(sorted)); network.Finite(mean) {
		return mean
	}
	return math.Inf(1)
}
