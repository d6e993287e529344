package encode

import (
	"hash/fnv"
	"math"
	"slices"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A sample holds at most this many rows, and beyond minSampleRows at most this many encoded values.
const (
	maxSampleRows   = 1 << 17
	minSampleRows   = 4096
	maxSampleValues = 1 << 22
)

// A Sample is some rows as raw planes, in order. It keeps those whose number
// hashes below a threshold, and so is even however the data is sorted.
type Sample struct {
	inputs, targets store
	// Rows has each row's number among all that were read.
	Rows []int
	// Groups and Times have a value for each row, or are nil.
	Groups    []uint64
	Times     []float64
	weights   []float64
	threshold uint64
}

func newSample() *Sample { return &Sample{threshold: math.MaxUint64} }

// Inputs returns the raw planes of the inputs.
func (s *Sample) Inputs() simd.Mat { return s.inputs.Mat }

// Targets returns the raw planes of the targets.
func (s *Sample) Targets() simd.Mat { return s.targets.Mat }

// Raw returns those, and any weights.
func (s *Sample) Raw() Raw {
	return Raw{Inputs: s.inputs.Mat, Targets: s.targets.Mat, Weights: s.weights}
}

// sampleRows returns the most rows in a sample, given their encoded width.
func sampleRows(width int) int { return min(maxSampleRows, max(minSampleRows, maxSampleValues/width)) }

// add takes in rows that follow the given number, and lowers the threshold until the sample has at most limit.
func (s *Sample) add(raw Raw, groups []string, times []float64, before, limit int) {
	inputs, targets := raw.Inputs, raw.Targets
	held := len(s.Rows)
	var fresh []int
	for row := range inputs.Cols {
		if s.passes(before + row) {
			fresh, s.Rows = append(fresh, row), append(s.Rows, before+row)
		}
	}
	if len(s.Rows) > limit {
		kept := s.thin(limit)
		old, _ := slices.BinarySearch(kept, held)
		s.inputs.keep(kept[:old])
		s.targets.keep(kept[:old])
		if s.Groups != nil {
			s.Groups = keep(s.Groups, kept[:old])
		}
		if s.Times != nil {
			s.Times = keep(s.Times, kept[:old])
		}
		if s.weights != nil {
			s.weights = keep(s.weights, kept[:old])
		}
		s.Rows = keep(s.Rows, kept)
		for i, place := range kept[old:] {
			fresh[i] = fresh[place-held]
		}
		fresh = fresh[:len(kept)-old]
	}
	// Memory costs nothing until it is touched, so a sample of many batches takes at once all that it may need.
	room := 0
	if limit <= maxSampleRows && inputs.Cols == dataset.BlockRows {
		room = limit
	}
	s.inputs.append(inputs, fresh, room)
	s.targets.append(targets, fresh, room)
	if groups != nil {
		s.Groups = append(s.Groups, hashGroups(groups, fresh)...)
	}
	s.Times = append(s.Times, network.Pick(times, fresh)...)
	s.weights = append(s.weights, network.Pick(raw.Weights, fresh)...)
}

func (s *Sample) passes(row int) bool { return hashing.Mix(uint64(row)) <= s.threshold }

// thin lowers the threshold until at most limit rows pass, and returns their places.
func (s *Sample) thin(limit int) (kept []int) {
	for {
		s.threshold, kept = s.threshold-s.threshold/8, kept[:0]
		for place, row := range s.Rows {
			if s.passes(row) {
				kept = append(kept, place)
			}
		}
		if len(kept) <= limit {
			return kept
		}
	}
}

// keep moves the values at the given rising places to the front, and drops the rest.
func keep[T any](values []T, places []int) []T {
	for i, place := range places {
		values[i] = values[place]
	}
	return values[:len(places)]
}

func hashGroups(groups []string, rows []int) []uint64 {
	hashes, hash := make([]uint64, len(rows)), fnv.New64a()
	for i, row := range rows {
		hash.Reset()
		_, _ = hash.Write([]byte(groups[row])) // a hash never fails
		hashes[i] = hash.Sum64()
	}
	return hashes
}

// A store is planes that can grow.
type store struct{ simd.Mat }

// append adds some rows. If it must grow, it makes room for at least the given number.
func (s *store) append(planes simd.Mat, rows []int, room int) {
	held := s.Cols
	if held+len(rows) > s.Stride {
		grown := simd.NewMat(planes.Rows, max(2*held, held+len(rows), room))
		if held > 0 {
			grown.ColRange(0, held).Copy(s.Mat)
		}
		s.Mat = grown
	}
	s.Cols = held + len(rows)
	for p := range s.Rows {
		to, from := s.Row(p)[held:], planes.Row(p)
		for i, row := range rows {
			to[i] = from[row]
		}
	}
}

func (s *store) keep(rows []int) {
	for p := range s.Rows {
		keep(s.Row(p), rows)
	}
	s.Cols = len(rows)
}
