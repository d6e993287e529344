package instant

import (
	"errors"
	"fmt"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/hashing"
)

// ErrRepeat is wrapped by the error for rows that a state has already.
var ErrRepeat = errors.New("rows would count twice")

// Fingerprints is a sorted set, with one for each batch of rows in a state. A batch's
// is the sum of its rows' hashes, so neither their order nor their file's format changes it.
type Fingerprints []uint64

func (f Fingerprints) has(fingerprint uint64) bool {
	_, found := slices.BinarySearch(f, fingerprint)
	return found
}

func (f Fingerprints) union(others ...uint64) Fingerprints {
	all := slices.Concat(f, others)
	slices.Sort(all)
	return slices.Compact(all)
}

// take passes on the blocks, and sums their fingerprint. It fails as soon as the
// rows so far are one of f's batches, which also catches a file that has grown since.
func (f Fingerprints) take(blocks Blocks, fingerprint *uint64) Blocks {
	return func(yield func(network.Rows, error) bool) {
		count := 0
		for rows, err := range blocks {
			if err == nil {
				for _, hash := range hashing.Rows(rows.X, rows.Y) {
					*fingerprint += hash
					count++
					if f.has(*fingerprint) {
						err = fmt.Errorf("%w: the state already has the data up to row %d", ErrRepeat, count)
					}
				}
			}
			if !yield(rows, err) {
				return
			}
		}
	}
}
