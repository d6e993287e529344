package metric

import (
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/hashing"
)

// maxKept bounds the values that are kept for the median.
const maxKept = 1 << 18

// A sample holds about one in 2^halvings of some values, none of which is negative.
type sample struct {
	runs            [][]float64
	count, halvings int
	draws           uint64
}

// add takes over a run of values.
func (s *sample) add(run []float64) {
	for range s.halvings {
		run = s.halve(run)
	}
	s.runs, s.count = append(s.runs, run), s.count+len(run)
	for s.count > maxKept {
		s.count, s.halvings = 0, s.halvings+1
		for i, run := range s.runs {
			s.runs[i] = s.halve(run)
			s.count += len(s.runs[i])
		}
	}
}

// halve picks one of each two values at random.
func (s *sample) halve(run []float64) []float64 {
	half := make([]float64, 0, (len(run)+1)/2)
	var coins uint64
	for i := 0; i < len(run); i, coins = i+2, coins>>1 {
		if i%128 == 0 {
			s.draws++
			coins = hashing.Mix(s.draws)
		}
		if at := i + int(coins&1); at < len(run) {
			half = append(half, run[at])
		}
	}
	return half
}

// median narrows the search a few bits at a time, since the values' bits are in the same order as they are.
func (s *sample) median() float64 {
	const bits = 12
	runs, count, low, high := s.runs, s.count, (s.count-1)/2, s.count/2
	for shift := 63 - bits; shift >= 0 && count > 256; shift -= bits {
		bucketOf := func(x float64) uint64 { return math.Float64bits(x) >> (shift & 63) % (1 << bits) }
		var counts [1 << bits]int32
		for _, run := range runs {
			for _, x := range run {
				counts[bucketOf(x)]++
			}
		}
		var first uint64
		for ; low >= int(counts[first]); first++ {
			low, high = low-int(counts[first]), high-int(counts[first])
		}
		last := first
		for count = int(counts[first]); count <= high; count += int(counts[last]) {
			last++
		}
		inside, found := make([]float64, count+1), 0
		for _, run := range runs {
			for _, x := range run {
				inside[found] = x
				if bucketOf(x)-first <= last-first {
					found++
				}
			}
		}
		runs = [][]float64{inside[:count]}
		if last != first { // lower bits no longer give the order
			break
		}
	}
	rest := slices.Concat(runs...)
	slices.Sort(rest)
	return (rest[low] + rest[high]) / 2
}
