package encode

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/spec"
)

// Features returns the number of features that Encode sets.
func (c *Coder) Features() int { return len(c.features) }

// Narrow returns only the features that the blocks read, and renumbers their Reads to suit.
func Narrow(features []spec.Feature, blocks []network.Block) (kept []spec.Feature) {
	read := []int{0}
	for _, b := range blocks {
		read = append(read, b.Reads...)
	}
	slices.Sort(read)
	read = slices.Compact(read)
	for i := range blocks {
		reads := slices.Clone(blocks[i].Reads)
		for k, feature := range reads {
			reads[k], _ = slices.BinarySearch(read, feature)
		}
		blocks[i].Reads = reads
	}
	for _, feature := range read[1:] {
		kept = append(kept, features[feature-1])
	}
	return kept
}

// Narrow is the function of that name for a coder. A small stair needs few of a signal's taps.
func (c *Coder) Narrow(blocks []network.Block) *Coder {
	narrow := *c
	narrow.features = Narrow(c.features, blocks)
	return &narrow
}
