package metric

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// LeastProbability is what the log loss takes any lower one for, so that one row cannot make it infinite.
const LeastProbability = 1e-15

// Classes gathers how well a classifier does, in bounded memory. Its zero value is ready to use.
type Classes struct {
	right, logLoss, squares float64
	// masses has the weight of each class's rows.
	masses []float64
	// members and others have each class's score on its own rows, and on the rest.
	members, others []reservoir
}

// Add takes in some rows, given a plane of scores for each class. Weights may be nil.
func (c *Classes) Add(scores simd.Mat, classes []int, weights []float64) {
	const mostValues, fewestEach = 1 << 21, 4096
	if c.masses == nil {
		c.masses, c.members, c.others = make([]float64, scores.Rows), make([]reservoir, scores.Rows), make([]reservoir, scores.Rows)
	}
	for row, class := range classes {
		weight := WeightOf(weights, row)
		c.masses[class] += weight
		c.logLoss -= weight * math.Log(min(max(scores.At(class, row), LeastProbability), 1))
		if Winner(scores, row) == class {
			c.right += weight
		}
	}
	for k := range scores.Rows {
		for row, miss := range scores.Row(k) {
			if classes[row] == k {
				miss--
			}
			c.squares += WeightOf(weights, row) * miss * miss
		}
	}
	limit := max(fewestEach, mostValues/scores.Rows)
	for k := c.firstRanked(); k < scores.Rows; k++ {
		for row, score := range scores.Row(k) {
			kept := &c.others[k]
			if classes[row] == k {
				kept = &c.members[k]
			}
			kept.add(score, WeightOf(weights, row), limit)
		}
	}
}

// firstRanked skips the first of two classes, whose ranking is the second's in reverse.
func (c *Classes) firstRanked() int {
	if len(c.masses) == 2 {
		return 1
	}
	return 0
}

// Winner returns the first class with the highest score.
func Winner(scores simd.Mat, row int) int {
	best := 0
	for k := range scores.Rows {
		if scores.At(k, row) > scores.At(best, row) {
			best = k
		}
	}
	return best
}

// Accuracy returns the share of the rows whose class wins.
func (c *Classes) Accuracy() float64 { return c.right / Sum(c.masses) }

// Commonest returns the share of the rows that are of the commonest class.
func (c *Classes) Commonest() float64 { return slices.Max(c.masses) / Sum(c.masses) }

// LogLoss returns the mean of -log p, for the probability p of each row's class.
func (c *Classes) LogLoss() float64 { return c.logLoss / Sum(c.masses) }

// MSE returns the mean squared error of the scores, which should be 1 for a row's class and 0 for the others.
func (c *Classes) MSE() float64 { return c.squares / Sum(c.masses) / float64(len(c.masses)) }

// AUC returns the chance that a class scores higher on one of its rows than on another row of the same part, with ties as halves.
// It is the mean over the classes that have such pairs, or nil if none has.
func AUC(parts ...*Classes) *float64 {
	var areas []float64
	for k := parts[0].firstRanked(); k < len(parts[0].masses); k++ {
		var wrong, all float64
		for _, part := range parts {
			lower, pairs := part.pairs(k)
			wrong, all = wrong+lower, all+pairs
		}
		if all > 0 {
			areas = append(areas, 1-wrong/all)
		}
	}
	if areas == nil {
		return nil
	}
	return new(Mean(areas))
}

// pairs returns the weight of the pairs of a class's row and another in which its own scores lower, and that of all.
func (c *Classes) pairs(class int) (lower, all float64) {
	values, below := c.members[class].ladder()
	for _, other := range c.others[class].items {
		first, tied := slices.BinarySearch(values, other.value)
		end := first
		if tied {
			end, _ = slices.BinarySearch(values, math.Nextafter(other.value, math.Inf(1)))
		}
		lower += other.weight * (below[first] + below[end]) / 2
		all += other.weight * below[len(values)]
	}
	return lower, all
}
