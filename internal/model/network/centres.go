package network

import (
	"cmp"
	"slices"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// A centreBatch is some kernel units of one kind that read the same columns, and their output weights.
type centreBatch struct {
	kernel *Kernel
	reads  []int
	// centres has a row for each unit, and planes is its transpose.
	centres, planes simd.Mat
	// out has a row for each plane of the outputs.
	out simd.Mat
}

// batchCentres arranges kernel units.
func batchCentres(blocks []Block) (batches []centreBatch) {
	compare := func(a, b Block) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), slices.Compare(a.Reads, b.Reads)) }
	slices.SortStableFunc(blocks, compare)
	for len(blocks) > 0 {
		count := 1
		for count < min(batchUnits, len(blocks)) && compare(blocks[0], blocks[count]) == 0 {
			count++
		}
		batches = append(batches, newCentreBatch(blocks[:count]))
		blocks = blocks[count:]
	}
	return batches
}

func newCentreBatch(blocks []Block) centreBatch {
	first := blocks[0]
	centres, out := simd.NewMat(len(blocks), len(first.Reads)), simd.NewMat(len(blocks), len(first.Out))
	for j, block := range blocks {
		copy(centres.Row(j), block.Weights)
		copy(out.Row(j), block.Out)
	}
	return centreBatch{kernel: first.Kind.Kernel(), reads: first.Reads, centres: centres, planes: centres.Transposed(), out: out.Transposed()}
}

// apply returns a function of each unit's distance from each row of data in x. It leaves the columns that they read in the scratch.
func (b *centreBatch) apply(function func([]float64), f Field, x simd.Mat, scratch *Scratch) simd.Mat {
	scratch.read = scratch.read.Reuse(len(b.reads), x.Cols)
	scratch.distances = scratch.distances.Reuse(b.centres.Rows, x.Cols)
	read, z := scratch.read, scratch.distances
	for i, column := range b.reads {
		copy(read.Row(i), x.Row(f.Len(column)))
	}
	if x.Cols == 1 { // the centres fill the vectors instead, with the same result
		b.kernel.Distances(z.Data, read.Data, b.planes)
		function(z.Data)
		return z
	}
	for j := range z.Rows {
		b.kernel.Distances(z.Row(j), b.centres.Row(j), read)
		function(z.Row(j))
	}
	return z
}

// addGradients adds to dy, which is as in Differentiate. At a rough unit's corner the slope is the mean of those on either side.
func (b *centreBatch) addGradients(f Field, dy, x simd.Mat, scratch *Scratch) {
	slopes := b.apply(b.kernel.Slope, f, x, scratch)
	scratch.slopes = scratch.slopes.Reuse(slopes.Rows, slopes.Cols)
	for i, column := range b.reads {
		for j := range slopes.Rows {
			byColumn := scratch.slopes.Row(j)
			simd.Affine(byColumn, scratch.read.Row(i), -b.centres.At(j, i), 2, 0)
			if !b.kernel.Squared {
				for row, gap := range byColumn {
					byColumn[row] = float64(cmp.Compare(gap, 0))
				}
			}
			simd.Times(byColumn, byColumn, slopes.Row(j))
		}
		for output := range b.out.Rows {
			simd.MulAdd(dy.RowRange(output*x.Rows+f.Len(column), 1), b.out.RowRange(output, 1), scratch.slopes)
		}
	}
}
