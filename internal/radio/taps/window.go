// Package taps decides which samples of a signal a model may read, and which terms of them it may choose from.
//
// A record is rows in time order whose features, the channels, have no lags yet.
package taps

import (
	"cmp"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/model/varpro"
)

// A Window is the lags at which every channel is read.
type Window struct {
	Field    network.Field
	Channels int
	// Lags rise, and include Main, at which the output follows the input best.
	Lags []int
	Main int
	// Distorted lists lags that are known to carry distortion, the most first.
	Distorted []int
	// Limited says that the channels are never larger than in training.
	Limited bool
}

// column returns the feature that is a channel at a lag, or -1. Features go by lag, and then by channel.
func (w Window) column(channel, lag int) int {
	if place, ok := slices.BinarySearch(w.Lags, lag); ok {
		return 1 + place*w.Channels + channel
	}
	return -1
}

// Inside returns the first sample of a record whose taps all lie within it, and how many there are.
func (w Window) Inside(length int) (first, count int) {
	first = max(0, w.Lags[len(w.Lags)-1])
	return first, max(0, length+min(0, w.Lags[0])-first)
}

// A Run is some consecutive samples.
type Run struct{ First, Count int }

// Rows returns the lagged rows of runs that lie inside a record, in the storage of reuse where that is large enough.
func (w Window) Rows(reuse, record network.Rows, runs ...Run) network.Rows {
	f, total := w.Field, 0
	for _, run := range runs {
		total += run.Count
	}
	reuse.Field = f
	rows, done := reuse.Reuse(len(w.Lags)*w.Channels, record.Outputs(), total), 0
	for _, run := range runs {
		to := rows.Slice(done, run.Count)
		to.Y.Copy(record.Y.ColRange(run.First, run.Count))
		for _, lag := range w.Lags {
			f.Planes(to.X, w.column(0, lag), w.Channels).Copy(f.Planes(record.X, 1, w.Channels).ColRange(run.First-lag, run.Count))
		}
		done += run.Count
	}
	return rows
}

// Near returns the columns of every channel from before lags ahead of the main one to after lags behind it, the main one's first.
func (w Window) Near(before, after int) (columns []int) {
	for _, lag := range w.nearest() {
		for channel := 0; channel < w.Channels && lag >= w.Main-before && lag <= w.Main+after; channel++ {
			columns = append(columns, w.column(channel, lag))
		}
	}
	return columns
}

// nearest sorts the lags by their distance from the main one. Memory reaches further back than ahead.
func (w Window) nearest() []int {
	distance := func(lag int) int { return max(lag-w.Main, 2*(w.Main-lag)) }
	return slices.SortedStableFunc(slices.Values(w.Lags), func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
}

// A shape is a term at any lag: one of x[n] or, for an envelope, x[n]·|x[n-offset]|^power.
type shape struct {
	kind          network.Kind
	offset, power int
	// bare leaves out the factor x[n], which makes an envelope even in x.
	bare bool
	// lags are those that it is offered at, or nil for all.
	lags []int
}

func (w Window) plainShapes() []shape {
	shapes := []shape{{kind: network.Linear}}
	if w.Field == network.Complex {
		shapes = append(shapes, shape{kind: network.Conjugate})
	}
	return shapes
}

// shapes lists those of a generalised memory polynomial (Morgan and others, 2006), the most useful first.
func (w Window) shapes() []shape {
	const near, distorted, highest, furthest = 10, 16, 4, 3
	core := slices.Concat(w.nearest()[:min(near, len(w.Lags))], w.Distorted[:min(distorted, len(w.Distorted))])
	slices.Sort(core)
	core = slices.Compact(core)
	shapes := w.plainShapes()
	for _, power := range []int{2, 4, 1, 3} {
		shapes = append(shapes, shape{kind: network.Envelope, power: power})
		if w.Field == network.Real {
			shapes = append(shapes, shape{kind: network.Envelope, power: power, bare: true})
		}
	}
	for _, power := range []int{6, 5, 8} {
		shapes = append(shapes, shape{kind: network.Envelope, power: power, lags: core})
	}
	if w.Field == network.Complex {
		shapes = append(shapes, shape{kind: network.Envelope, power: 2, bare: true, lags: core})
	}
	for distance := 1; distance <= furthest; distance++ {
		for _, offset := range []int{distance, -distance} {
			for power := 1; power <= highest; power++ {
				shapes = append(shapes, shape{kind: network.Envelope, offset: offset, power: power, lags: core})
			}
		}
	}
	// A bias network remembers the envelope for far longer than a matching network does the signal.
	for _, offset := range []int{4, 5, 6, 8, 10, 12, 16, 20, 24} {
		for _, power := range []int{1, 2, 4} {
			shapes = append(shapes, shape{kind: network.Envelope, offset: offset, power: power, lags: []int{w.Main}})
		}
	}
	if !w.Limited {
		return shapes
	}
	// High powers shape the peaks alone, where an amplifier saturates. Past the training range they would run wild.
	for _, power := range []int{6, 8} {
		for _, offset := range []int{1, -1} {
			shapes = append(shapes, shape{kind: network.Envelope, offset: offset, power: power, lags: core})
		}
	}
	for _, power := range []int{7, 10, 12, 16} {
		shapes = append(shapes, shape{kind: network.Envelope, power: power, lags: []int{w.Main}})
	}
	return shapes
}

// Terms returns the terms to choose from, the constant first. All but those of the main tap alone have the given stiffness.
func (w Window) Terms(stiffness float64) []varpro.Term { return w.terms(w.shapes(), stiffness) }

func (w Window) terms(shapes []shape, stiffness float64) []varpro.Term {
	// Their Gram matrix takes 32 bytes for each pair. Shapes past this many terms are left out.
	const most = 1400
	type key struct{ channel, lag, shape int }
	var keys []key
	for i, s := range shapes {
		lags := s.lags
		if lags == nil {
			lags = w.Lags
		}
		if len(keys)+len(lags)*w.Channels > most {
			continue
		}
		for channel := range w.Channels {
			for _, lag := range lags {
				if w.column(channel, lag) > 0 && w.column(channel, lag+s.offset) > 0 {
					keys = append(keys, key{channel, lag, i})
				}
			}
		}
	}
	// In this order, envelopes are evaluated with shared square roots and powers.
	slices.SortStableFunc(keys, func(a, b key) int {
		s, t := shapes[a.shape], shapes[b.shape]
		return cmp.Or(a.channel-b.channel, a.lag+s.offset-b.lag-t.offset, s.power-t.power)
	})
	terms := []varpro.Term{{Kind: network.Constant, Sooner: -1}}
	places := map[key]int{}
	for _, k := range keys {
		s := shapes[k.shape]
		term := varpro.Term{Sooner: cmp.Or(places[key{k.channel, k.lag - 1, k.shape}], -1), Stiffness: 1,
			Basis: network.Basis{Kind: s.kind, Reads: []int{w.column(k.channel, k.lag)}, Power: s.power}}
		if k.lag != w.Main || s.offset != 0 {
			// The second factor is the term's mean square, for a complex Gaussian input.
			term.Stiffness = stiffness * math.Gamma(float64(s.power)+2)
		}
		if s.kind == network.Envelope {
			term.Reads = append(term.Reads, w.column(k.channel, k.lag+s.offset))
		}
		if s.bare {
			term.Reads[0] = 0
		}
		places[k] = len(terms)
		terms = append(terms, term)
	}
	return terms
}
