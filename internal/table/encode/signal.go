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
	isRead := make([]bool, 1+len(features))
	for _, b := range blocks {
		for _, feature := range b.Reads {
			isRead[feature] = true
		}
	}
	numbers := make([]int, len(isRead))
	for i, feature := range features {
		if isRead[1+i] {
			kept = append(kept, feature)
			numbers[1+i] = len(kept)
		}
	}
	if len(kept) == len(features) {
		return kept
	}
	for i := range blocks {
		reads := slices.Clone(blocks[i].Reads)
		for k, feature := range reads {
			reads[k] = numbers[feature]
		}
		blocks[i].Reads = reads
	}
	return kept
}

// Narrow is the function of that name for a coder. A stair may need few of a model's features.
func (c *Coder) Narrow(blocks []network.Block) *Coder {
	narrow := *c
	narrow.features = Narrow(c.features, blocks)
	return &narrow
}

// WithOutputs returns a coder that has other outputs.
func (c *Coder) WithOutputs(outputs []spec.Output) *Coder {
	other := *c
	other.outputs = outputs
	return &other
}
