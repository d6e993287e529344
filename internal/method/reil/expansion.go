package reil

import (
	"slices"

	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/linalg"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
)

// A column raises the rank if more than this share of its length lies outside the span of the others.
// The paper asks for any at all, but in floating point near misses multiply until the weights overflow.
const inputShare, randomShare, stepShare = 1e-8, 1e-3, 1e-6

// pieceRows vectors are taken through the factorisation as one task.
const pieceRows = 24

// groupNodes candidates catch up together with the nodes that their batch has added.
const groupNodes = 8

// An Expansion is the paper's matrix Â = [A | A̲], as a QR factorisation: the
// bias, the inputs that are independent, and the hidden nodes so far.
//
// A complex column z is two real ones, z and iz, each with its imaginary parts below its real ones.
type Expansion struct {
	rows  network.Rows
	qr    *linalg.QR
	bases []network.Basis
	pool  *parallel.Pool
	// targets has a row for each output, with B's coordinates in Q.
	targets simd.Mat
	// columns is memory for candidates, and scratch for the factorisation.
	columns, scratch simd.Mat
	luck             luck
}

// NewExpansion starts on rows with distinct inputs, whose targets are the paper's B: the inverse activation has been applied.
func NewExpansion(rows network.Rows) *Expansion { return newExpansion(rows, parallel.NewPool(1)) }

func newExpansion(rows network.Rows, pool *parallel.Pool) *Expansion {
	f := rows.Field
	length := f.Len(rows.Len())
	e := &Expansion{rows: rows, qr: linalg.NewQR(length), pool: pool, targets: simd.NewMat(rows.Outputs(), length)}
	for p := range rows.Y.Rows {
		copy(e.plane(e.targets, p), rows.Y.Row(p))
	}
	for batch := range slices.Chunk(network.Affine(rows.Features()), batchNodes) {
		e.add(batch, inputShare, never)
	}
	return e
}

func never() bool { return false }

// plane returns one of the planes of data that lie end to end in the rows of vectors.
func (e *Expansion) plane(vectors simd.Mat, p int) []float64 {
	f, n := e.rows.Field, e.rows.Len()
	return vectors.Row(f.Count(p))[p%int(f)*n:][:n]
}

// Room returns how many more nodes would make the matrix square: at first, N - r - 1.
func (e *Expansion) Room() int { return e.rows.Len() - len(e.bases) }

// add appends the column of each basis that raises the rank, until enough is true after one. It returns how many it kept.
func (e *Expansion) add(bases []network.Basis, share float64, enough func() bool) (kept int) {
	f, start := e.rows.Field, e.qr.Rank()
	e.columns = e.columns.Reuse(f.Len(len(bases)), e.targets.Cols)
	e.inPieces(e.columns, func(first int, columns simd.Mat) {
		e.evaluate(columns, bases[f.Count(first):][:f.Count(columns.Rows)])
		e.qr.Reduce(columns, 0, new(simd.Mat))
	})
	var earlier int
	for i, basis := range bases {
		if i%groupNodes == 0 {
			e.qr.Reduce(f.Planes(e.columns, i, min(groupNodes, len(bases)-i)), start, &e.scratch)
			earlier = e.qr.Rank()
		}
		columns, before := f.Planes(e.columns, i, 1), e.qr.Rank()
		if e.qr.Reduce(columns, earlier, &e.scratch); !e.qr.Append(columns.Row(0), share) {
			continue
		}
		if f == network.Complex {
			e.qr.Reduce(columns.RowRange(1, 1), before, &e.scratch)
			e.qr.Append(columns.Row(1), 0)
		}
		e.qr.Reduce(e.targets, before, &e.scratch)
		e.bases, kept = append(e.bases, basis), kept+1
		if enough() {
			break
		}
	}
	return kept
}

func (e *Expansion) inPieces(vectors simd.Mat, task func(first int, piece simd.Mat)) {
	e.pool.Pieces(vectors.Rows, pieceRows, func(first, count int) { task(first, vectors.RowRange(first, count)) })
}

// evaluate sets the columns of some hidden nodes, or of the bias and the inputs.
func (e *Expansion) evaluate(columns simd.Mat, bases []network.Basis) {
	f, n := e.rows.Field, e.rows.Len()
	values := columns.ColRange(0, n)
	if bases[0].Kind.Unit() == nil {
		network.EvaluateTerms(f, values, bases, e.rows.X, new(network.Scratch))
	} else { // These are the very values that a prediction will have, which matters for a steep node.
		nodes := network.LayerOf(f, bases).Pack(network.Packed{})
		nodes.Activate(&network.Activity{Z: values}, e.rows.X)
	}
	for j := 0; f == network.Complex && j < columns.Rows; j += 2 {
		z, iz := columns.Row(j), columns.Row(j+1)
		copy(z[n:], iz[:n])
		copy(iz[n:], z[:n])
		simd.Scale(iz[:n], -1, iz)
	}
}

// Blocks solves for the output weights by least squares, the paper's step 5, and returns the network less its last tanh.
func (e *Expansion) Blocks() []network.Block { return e.blocksWithout(0) }

// blocksWithout is Blocks as it was before the latest nodes. Those left the earlier coordinates as they were.
func (e *Expansion) blocksWithout(latest int) []network.Block {
	f, bases := e.rows.Field, e.bases[:len(e.bases)-latest]
	weights := e.targets.ColRange(0, f.Len(len(bases))).Clone()
	e.qr.Solve(weights)
	return network.NewBlocks(f, bases, weights.Rows, func(k, j int) complex128 { return f.At(weights.Row(k), j) })
}

// misses returns what the network's sums lack of B, as planes. It is much cheaper than evaluating Blocks.
func (e *Expansion) misses() simd.Mat {
	rest := e.targets.Clone()
	rest.ColRange(0, e.qr.Rank()).Clear()
	e.qr.Restore(rest, &e.scratch)
	misses := simd.NewMat(e.rows.Y.Rows, e.rows.Len())
	for p := range misses.Rows {
		copy(misses.Row(p), e.plane(rest, p))
	}
	return misses
}

// missedSquares returns the sum of the squares of misses, and is cheaper still.
func (e *Expansion) missedSquares() float64 {
	return e.targets.ColRange(e.qr.Rank(), e.targets.Cols-e.qr.Rank()).SumSquares()
}
