package reil

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/newel-ml/newel/internal/linalg"
	"github.com/newel-ml/newel/internal/network"
	"github.com/newel-ml/newel/internal/simd"
)

// A column raises the rank if more than this share of its length lies outside the span of the others.
// The paper asks for any at all, but in floating point near misses multiply until the weights overflow.
const inputShare, randomShare, stepShare = 1e-8, 1e-3, 1e-6

// randomTries is how many random nodes may fail before one is placed between rows.
const randomTries = 4

// An Expansion is the paper's matrix Â = [A | A̲], as a QR factorisation: the
// bias, the inputs that are independent, and the hidden nodes so far.
//
// A complex column z is two real ones, z and iz, each with its imaginary parts below its real ones.
type Expansion struct {
	rows  network.Rows
	qr    *linalg.QR
	bases []network.Basis
	// coordinates has a row for each output, with B's part along each column of Q.
	coordinates simd.Mat
	targets     simd.Mat
}

// NewExpansion starts on rows with distinct inputs, whose targets are the paper's B: the inverse activation has been applied.
func NewExpansion(rows network.Rows) *Expansion {
	f := rows.Field
	length := f.Len(rows.Len())
	e := &Expansion{rows: rows, qr: linalg.NewQR(length, length), coordinates: simd.NewMat(rows.Outputs(), length), targets: simd.NewMat(rows.Outputs(), length)}
	for k := range rows.Outputs() {
		copy(e.targets.Row(k), stack(f.Planes(rows.Y, k, 1)))
	}
	e.add(network.Basis{Kind: network.Constant}, 0)
	for i := 1; i <= rows.Features(); i++ {
		e.add(network.Basis{Kind: network.Linear, Reads: []int{i}}, inputShare)
	}
	return e
}

// stack returns a column of data as one vector.
func stack(planes simd.Mat) []float64 {
	var vector []float64
	for p := range planes.Rows {
		vector = append(vector, planes.Row(p)...)
	}
	return vector
}

// Room returns how many more nodes would make the matrix square: at first, N - r - 1.
func (e *Expansion) Room() int { return e.rows.Len() - len(e.bases) }

// add appends the column of a basis if it raises the rank.
func (e *Expansion) add(basis network.Basis, share float64) bool {
	f, n := e.rows.Field, e.rows.Len()
	one, values := make([]float64, f.Len(1)), simd.NewMat(f.Len(1), n)
	one[0] = 1
	// These are the very values that a prediction will have, which matters for a steep node.
	network.Compile(f, 1, []network.Block{{Basis: basis, Out: one}}).Evaluate(values, e.rows.X, new(network.Scratch))
	column, before := stack(values), e.qr.Rank()
	if !e.qr.Append(column, share) {
		return false
	}
	if f == network.Complex {
		simd.Scale(column[n:], -1, column[n:])
		e.qr.Append(slices.Concat(column[n:], column[:n]), 0)
	}
	for j := before; j < e.qr.Rank(); j++ {
		for k := range e.targets.Rows {
			e.coordinates.Set(k, j, simd.Dot(e.targets.Row(k), e.qr.Direction(j)))
		}
	}
	e.bases = append(e.bases, basis)
	return true
}

func (e *Expansion) addNode(weights []float64, share float64) bool {
	return e.add(network.Basis{Kind: network.Tanh, Reads: network.Span(0, 1+e.rows.Features()), Weights: weights}, share)
}

// Grow adds a hidden node, and returns its weights. It returns nil if it finds
// none that raises the rank, as when rows differ only in their last digits.
func (e *Expansion) Grow(random *rand.Rand) []float64 {
	for try := 0; try < 8*randomTries && e.Room() > 0; try++ {
		weights := e.randomWeights(random)
		if try < randomTries && e.addNode(weights, randomShare) {
			return weights
		}
		if try >= randomTries {
			if e.steepen(weights, random); e.addNode(weights, stepShare) {
				return weights
			}
		}
	}
	return nil
}

// randomWeights is the paper's step 4. Each is uniform, in a range that keeps many inputs from saturating the node.
func (e *Expansion) randomWeights(random *rand.Rand) []float64 {
	weights := make([]float64, e.rows.X.Rows)
	for i := range weights {
		weights[i] = (2*random.Float64() - 1) * min(1, 3/math.Sqrt(float64(len(weights))))
	}
	return weights
}

// steepen turns a node into a step between two rows that are neighbours along its weights.
//
// The steps in all the gaps span every column. So if a probe is orthogonal to the
// columns so far, some step is not orthogonal to it, and that step raises the rank.
func (e *Expansion) steepen(weights []float64, random *rand.Rand) {
	f, n := e.rows.Field, e.rows.Len()
	f.Set(weights, 0, 0)
	form, sums := simd.NewMat(f.Len(1), len(weights)), simd.NewMat(f.Len(1), n)
	f.SetRow(form, 0, 0, weights)
	simd.Mul(sums, form, e.rows.X)
	along, order := sums.Row(0), network.Span(0, n)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(along[a], along[b]) })

	probe := make([]float64, f.Len(n))
	for i := range probe {
		probe[i] = random.NormFloat64()
	}
	e.qr.Project(probe)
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

// Blocks solves for the output weights by least squares, the paper's step 5, and returns the network less its last tanh.
func (e *Expansion) Blocks() []network.Block {
	f := e.rows.Field
	weights := e.coordinates.ColRange(0, e.qr.Rank()).Clone()
	e.qr.Solve(weights)
	blocks := make([]network.Block, len(e.bases))
	for j, basis := range e.bases {
		blocks[j] = network.Block{Basis: basis, Out: make([]float64, f.Len(weights.Rows))}
		for k := range weights.Rows {
			f.Set(blocks[j].Out, k, f.At(weights.Row(k), j))
		}
	}
	return blocks
}

// Misses returns what the network's sums lack of B, as planes. It is much cheaper than evaluating Blocks.
func (e *Expansion) Misses() simd.Mat {
	f, n := e.rows.Field, e.rows.Len()
	rest := e.targets.Clone()
	e.qr.Subtract(rest, e.coordinates)
	misses := simd.NewMat(e.rows.Y.Rows, n)
	for p := range misses.Rows {
		copy(misses.Row(p), rest.Row(f.Count(p))[p%int(f)*n:])
	}
	return misses
}
