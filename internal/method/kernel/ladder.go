package kernel

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/model/loss"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/validate"
)

// A Ladder grows fits of rising size. Each has the centres of the one before.
type Ladder struct {
	metric *Metric
	loss   loss.Loss
	layout layout
	random *rand.Rand
	// expansion is nil if rounding leaves nothing to grow from. Rest is the rows that it does not hold.
	expansion *expansion
	rest      network.Rows
	means     []float64
	// spare is the parameters that are left for more units.
	spare int

	// Net is the largest fit so far, and has so many Units.
	Net   encode.Net
	Units int
}

// NewLadder returns a ladder that has the mean alone, and may grow to so many parameters.
func (t *Task) NewLadder(m *Metric, params int, random *rand.Rand) *Ladder {
	l := &Ladder{metric: m, loss: t.Loss, layout: t.layOut(m), random: random}
	l.spare = params - l.layout.params
	// The constant's weight decays towards these rows' mean. The targets' 0 is that of all rows, the held-out ones too.
	rows := t.Rows
	if t.Loss.Logits {
		l.means = t.Loss.Labelled(rows).MeanLogits()
	} else {
		rows.Y, l.means = centred(rows, lessEffects(rows, m.Effects).Y)
	}
	l.Net.Blocks = []network.Block{{Kind: network.Constant, Out: l.means}}
	chosen, rest := split(rows)
	if e, ok := newExpansion(t.Pool, m, chosen, l.truth(chosen)); ok {
		l.expansion, l.rest = e, rest
		l.solve(context.Background())
	}
	return l
}

// truth returns that of some rows under the log loss, or else nil.
func (l *Ladder) truth(rows network.Rows) *design {
	if !l.loss.Logits || rows.Len() == 0 {
		return nil
	}
	return &design{Labelled: l.loss.Labelled(rows), offsets: offsetsOf(l.means, l.metric.Effects, rows.X)}
}

// NextSize goes 1, 2, 3, 4, 6, 8, 12, 16 and so on.
func NextSize(units int) int {
	next := 1
	for step := 1; next <= units; next += step {
		if next >= 4*step {
			step *= 2
		}
	}
	return next
}

// HeldValues returns about how many numbers a ladder holds in memory.
func HeldValues(rows, units int) int { return units * (min(rows, tuning.centreRows) + 2*units) }

// Grow adds centres up to so many units, as far as the rows and the parameters allow. Once ctx ends, the ladder is of no use.
func (l *Ladder) Grow(ctx context.Context, units int) {
	const tries = 2
	e, before := l.expansion, l.Units
	if e == nil {
		return
	}
	e.reserve(units - l.Units)
	for failures := 0; l.Units < units && failures < tries && ctx.Err() == nil; {
		added := e.expand(min(units-l.Units, tuning.roundSize), &l.spare, l.random)
		if added == 0 {
			failures++
		}
		l.Units += added
	}
	if l.Units > before {
		l.solve(ctx)
	}
	if l.Units < units {
		l.expansion = nil
	}
}

func (l *Ladder) solve(ctx context.Context) {
	weights, ok := l.weights(ctx)
	if !ok {
		return
	}
	blocks := l.expansion.blocks(l.metric, weights, l.layout.terms, l.layout.reads)
	simd.Axpy(blocks[0].Out, 1, l.means)
	l.Net = encode.Net{Derived: l.layout.derived, Blocks: append(blocks, l.layout.effects...)}
}

// weights fits the columns to the expansion's rows, and to as many of the rest as it can afford.
func (l *Ladder) weights(ctx context.Context) (_ simd.Mat, ok bool) {
	e, rest := l.expansion, l.rest
	affordable := int(tuning.restWork / math.Pow(float64(e.count), 2))
	if l.loss.Logits {
		affordable = min(affordable, tuning.restValues/e.count)
	}
	if rest.Len() > affordable {
		rest = rest.Select(validate.Thin(network.Span(0, rest.Len()), affordable))
	}
	if l.loss.Logits {
		return e.logitsWith(ctx, l.metric, rest.X, l.truth(rest))
	}
	return e.weightsWith(ctx, l.metric, rest)
}

// split returns the rows that are held in memory to choose the centres by, and the rest.
func split(rows network.Rows) (chosen, rest network.Rows) {
	all := network.Span(0, rows.Len())
	kept := validate.Thin(all, tuning.centreRows)
	if len(kept) == len(all) {
		return rows, network.Rows{}
	}
	others := slices.DeleteFunc(all, func(row int) bool {
		_, found := slices.BinarySearch(kept, row)
		return found
	})
	return rows.Select(kept), rows.Select(others)
}

// A layout numbers the features of a metric's nets.
type layout struct {
	derived []encode.Derived
	terms   []network.Basis
	// reads has each part's features.
	reads [][]int
	// effects are the blocks that add the levels' effects.
	effects []network.Block
	// params counts those of a net before it has a unit.
	params int
}

func (t *Task) layOut(m *Metric) layout {
	l := layout{terms: network.Affine(0)}
	number := func(feature encode.Derived) int {
		l.derived = append(l.derived, feature)
		return t.Rows.Features() + len(l.derived)
	}
	for _, feature := range m.Linear {
		l.terms = append(l.terms, network.Basis{Kind: network.Linear, Reads: []int{number(feature)}})
		l.params += feature.Params(false)
	}
	l.params += len(l.terms) * t.Rows.Y.Rows
	for _, part := range m.Parts {
		var reads []int
		for _, feature := range part.Features {
			reads, l.params = append(reads, number(feature)), l.params+feature.Params(true)
		}
		l.reads = append(l.reads, reads)
	}
	for _, effect := range m.Effects {
		block := network.Block{Kind: network.Linear, Reads: []int{number(effect.Derived)}, Out: make([]float64, t.Rows.Y.Rows)}
		block.Out[effect.Output] = 1
		l.effects, l.params = append(l.effects, block), l.params+len(effect.Values)+len(block.Out)
	}
	return l
}
