package reil

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
)

const (
	// batchNodes are tried together, which turns the factorisation's updates into products of matrices.
	batchNodes = 96
	// Once fewer than one in randomTries random nodes raise the rank, some are placed between rows.
	randomTries = 4
	// stepTries is how many batches of those may fail in turn before the growth ends.
	stepTries = 28
)

// luck is how the latest nodes have fared.
type luck struct {
	tried, kept int  // random nodes
	stepped     bool // whether steps have been needed since random nodes last did well
}

// Grow adds a hidden node, and returns its weights, or nil if it finds none that raises the rank.
func (e *Expansion) Grow(random *rand.Rand) []float64 {
	if e.growBatch(1, random, never) == 0 {
		return nil
	}
	return e.bases[len(e.bases)-1].Weights
}

// growBatch adds from one to most hidden nodes, and stops early if enough is true after one. It returns how
// many. That is 0 if it finds none that raises the rank, as when rows differ only in their last digits.
func (e *Expansion) growBatch(most int, random *rand.Rand, enough func() bool) (added int) {
	most = min(most, batchNodes, e.Room())
	for l := &e.luck; most > 0 && l.tried < randomTries; {
		count := most
		if l.stepped {
			count = min(most, randomTries-l.tried)
		}
		added = e.add(e.randomNodes(count, random), randomShare, enough)
		l.tried, l.kept = l.tried+count, l.kept+added
		if l.kept*randomTries >= l.tried {
			*l = luck{}
		}
		if added > 0 {
			return added
		}
	}
	e.luck = luck{stepped: true}
	// A batch's steps are placed without regard to each other. If they filled the room, the last would be nearly dependent.
	most = min(most, (e.Room()+1)/2)
	for try := 0; try < stepTries && most > 0 && added == 0; try++ {
		added = e.add(e.steps(most, random), stepShare, enough)
	}
	return added
}

// randomNodes is the paper's step 4. Each weight is uniform, in a range that keeps many inputs from saturating the node.
func (e *Expansion) randomNodes(count int, random *rand.Rand) []network.Basis {
	width := e.rows.X.Rows
	weights := make([]float64, count*width)
	for i := range weights {
		weights[i] = (2*random.Float64() - 1) * min(1, 3/math.Sqrt(float64(width)))
	}
	return network.NewLayer(e.rows.Field, network.Tanh, network.Span(0, 1+e.rows.Features()), weights).Bases()
}

// steps returns steep nodes, each of which would raise the rank if it came next.
//
// The steps in all the gaps span every column. So if a probe is orthogonal to the
// columns so far, some step is not orthogonal to it, and that step raises the rank.
func (e *Expansion) steps(count int, random *rand.Rand) []network.Basis {
	nodes := e.randomNodes(count, random)
	e.columns = e.columns.Reuse(count, e.targets.Cols)
	e.columns.Clear()
	for j := range nodes {
		for i := e.qr.Rank(); i < e.columns.Cols; i++ {
			e.columns.Set(j, i, random.NormFloat64())
		}
	}
	e.inPieces(e.columns, func(first int, probes simd.Mat) {
		e.qr.Restore(probes, new(simd.Mat))
		for j := range probes.Rows {
			e.steepen(nodes[first+j].Weights, probes.Row(j))
		}
	})
	return nodes
}

// steepen turns a node into a step between two rows that are neighbours along its weights: the one that overlaps the probe most.
func (e *Expansion) steepen(weights, probe []float64) {
	f, n := e.rows.Field, e.rows.Len()
	f.Set(weights, 0, 0)
	form, sums := simd.NewMat(f.Len(1), len(weights)), simd.NewMat(f.Len(1), n)
	f.SetRow(form, 0, 0, weights)
	simd.Mul(sums, form, e.rows.X)
	along, order := sums.Row(0), network.Span(0, n)
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(along[a], along[b]) })

	var below, best, middle, gap float64
	for i, row := range order[:n-1] {
		below += probe[row]
		if width := along[order[i+1]] - along[row]; width > 0 && math.Abs(below) > best {
			best, middle, gap = math.Abs(below), along[row]+width/2, width
		}
	}
	// Both neighbours are at tanh's flat ends, where rounding in a steep weighted sum does no harm.
	const steepness = 32
	f.Set(weights, 0, complex(-middle, 0))
	simd.Scale(weights, steepness/gap, weights)
}
