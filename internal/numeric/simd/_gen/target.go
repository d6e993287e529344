package main

// An instructionSet holds what differs between the sets of kernels. None of it changes a result.
type instructionSet struct {
	name, suffix string
	// architecture is its GOARCH.
	architecture string
	// width is that of an amd64 set's registers.
	width width
	// opmasks is whether lanes are chosen by K registers, and not by the sign bits of a vector.
	opmasks bool
	// combineVectors has, for one row of c and upwards, the widths of combine's tiles.
	// Fewer rows need a wider tile to keep both FMA units busy.
	combineVectors [][]int
	// prefetchesB is whether combine's tallest tile fetches the next one's part of b.
	// On large matrices that gains AVX2 up to a tenth, and costs AVX-512 as much.
	prefetchesB bool
	// dotsRows x dotsCols is the largest tile of dots.
	dotsRows, dotsCols int
}

var instructionSets = map[string]instructionSet{
	// 12 sums, 3 operands and 1 more fill the 16 registers.
	"AVX2": {
		name: "AVX2", suffix: "AVX2", architecture: "amd64", width: ymm, prefetchesB: true,
		combineVectors: [][]int{{6, 3, 1}, {4, 2, 1}, {3, 2, 1}, {3, 2, 1}},
		dotsRows:       4, dotsCols: 3,
	},
	// 24 of the 32 registers are sums.
	"AVX512": {
		name: "AVX-512", suffix: "AVX512", architecture: "amd64", width: zmm, opmasks: true,
		combineVectors: [][]int{{8, 4, 2, 1}, {8, 4, 2, 1}, {4, 2, 1}, {4, 2, 1}, {4, 2, 1}, {4, 2, 1}, {3, 2, 1}, {3, 2, 1}},
		dotsRows:       8, dotsCols: 6,
	},
	// Here too 24 of the 32 are sums. An element of dots takes two.
	"NEON": {
		name: "NEON", suffix: "NEON", architecture: "arm64",
		combineVectors: [][]int{{8, 4, 2, 1}, {8, 4, 2, 1}, {6, 4, 2, 1}, {6, 4, 2, 1}},
		dotsRows:       4, dotsCols: 3,
	},
}

// target is the instruction set of this run. It is global, as the rest of avo's state is.
var target instructionSet

func buildConstraint() string { return target.architecture + " && !purego" }
