// Package hashing gives keys that depend on no seed, thread or machine.
package hashing

import (
	"math"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

// Mix is SplitMix64's scrambler, so that neighbouring keys give unrelated values.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Rows returns a hash of each row's values in some sets of planes. State files hold sums of these, so it must not change.
func Rows(sets ...simd.Mat) []uint64 {
	keys := make([]uint64, sets[0].Cols)
	for _, planes := range sets {
		for p := range planes.Rows {
			for i, x := range planes.Row(p) {
				keys[i] = Mix(keys[i] ^ math.Float64bits(x+0)) // x+0 turns -0 into 0
			}
		}
	}
	return keys
}
