package network

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Kind names a block's formula.
type Kind string

// The kinds of term, which have no weights but their outputs'.
const (
	Constant  Kind = "constant"
	Linear    Kind = "linear"
	Conjugate Kind = "conjugate"
	Envelope  Kind = "envelope"
)

// MaxPower is the highest power of an envelope term.
const MaxPower = 16

// A Basis is a function of the features.
type Basis struct {
	Kind Kind
	// Reads lists the columns of Rows.X that the function depends on.
	Reads []int
	// Power is k in an envelope term x|y|ᵏ.
	Power int
	// Weights has, for each of a unit's projections in turn, a number for each column that it reads.
	// For a kernel unit it is the centre.
	Weights []float64
}

// A Block adds Out[k] times its basis function to output k.
type Block struct {
	Basis
	Out []float64
}

// NewBlocks gives each basis its output weights.
func NewBlocks(f Field, bases []Basis, outputs int, weight func(output, block int) complex128) []Block {
	blocks := make([]Block, len(bases))
	for j, basis := range bases {
		blocks[j] = Block{basis, make([]float64, f.Len(outputs))}
		for k := range outputs {
			f.Set(blocks[j].Out, k, weight(k, j))
		}
	}
	return blocks
}

// Affine returns the constant and a linear term in each of the first features.
func Affine(features int) []Basis {
	bases := []Basis{{Kind: Constant}}
	for i := range features {
		bases = append(bases, Basis{Kind: Linear, Reads: []int{1 + i}})
	}
	return bases
}

// A termKind describes a kind that is not a unit.
type termKind struct {
	reads   int
	formula string
}

var terms = map[Kind]termKind{
	Constant:  {0, "1"},
	Linear:    {1, "x"},
	Conjugate: {1, "conj(x)"},
	Envelope:  {2, "x * pow(abs(y), k)"},
}

// Kinds lists every kind of block.
func Kinds() []Kind {
	kinds := slices.Sorted(maps.Keys(terms))
	for _, unit := range units {
		kinds = append(kinds, unit.Kind)
	}
	for _, kernel := range kernels {
		kinds = append(kinds, kernel.Kind)
	}
	return kinds
}

// Formula returns the kind's basis function in Go's expression syntax. In a
// term, x and y are the columns that it reads and k is its power. In a unit, z
// is the first weighted sum of the columns that it reads, and w the second.
// In a kernel unit, z is their distance from its centre.
func (k Kind) Formula() string {
	if unit := k.Unit(); unit != nil {
		return unit.Formula
	}
	if kernel := k.Kernel(); kernel != nil {
		return kernel.Formula
	}
	return terms[k].formula
}

// IsUnit reports whether the kind has weights of its own, as a unit or a kernel unit does.
func (k Kind) IsUnit() bool { return k.Unit() != nil || k.Kernel() != nil }

// Span returns the count integers from first on, as a value for Reads.
func Span(first, count int) []int {
	span := make([]int, count)
	for i := range span {
		span[i] = first + i
	}
	return span
}

// CountUnits returns how many of the blocks are units.
func CountUnits(blocks []Block) int {
	count := 0
	for _, b := range blocks {
		if b.Kind.IsUnit() {
			count++
		}
	}
	return count
}

// CountParams returns how many real numbers it takes to evaluate the blocks.
func CountParams(f Field, blocks []Block) int {
	if isRational(blocks) {
		return countRational(blocks)
	}
	count := 0
	for _, b := range blocks {
		count += len(b.Weights) + len(b.Out)
		if unit := b.Kind.Unit(); unit != nil && unit.AbsorbsScale {
			count -= int(f)
		}
	}
	return count
}

// Finite reports whether no value is NaN or infinite.
func Finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

// Check reports why a basis from a file cannot be evaluated on the given number of features.
func (b Basis) Check(f Field, features int) error {
	reads, weights := len(b.Reads), 0
	if term, ok := terms[b.Kind]; ok {
		reads = term.reads
	} else if unit := b.Kind.Unit(); unit != nil {
		if !unit.Suits(f) {
			return fmt.Errorf("its kind %q is for %s models only", b.Kind, map[Field]string{Real: "complex", Complex: "real"}[f])
		}
		reads = max(reads, 1)
		weights = f.Len(unit.Projections * reads)
	} else if b.Kind.Kernel() != nil {
		reads = max(reads, 1)
		weights = reads
	} else {
		return fmt.Errorf("its kind %q is unknown", b.Kind)
	}
	switch {
	case len(b.Reads) != reads || len(b.Weights) != weights:
		return fmt.Errorf("it reads %d features with %d weights, but should read %d with %d", len(b.Reads), len(b.Weights), reads, weights)
	case slices.ContainsFunc(b.Reads, func(i int) bool { return i < 0 || i > features }):
		return fmt.Errorf("it reads a feature outside 0 to %d", features)
	case b.Power < 0 || b.Power > MaxPower:
		return fmt.Errorf("its power %d is outside 0 to %d", b.Power, MaxPower)
	case !Finite(b.Weights...):
		return errors.New("it has a weight that is not finite")
	}
	return nil
}
