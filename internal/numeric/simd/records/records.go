// Package records reads one little-endian field from each of a run of equal binary records.
// Each function fills to, from fields that start stride bytes apart.
package records

//go:generate go run -C ../_gen ./records -out ../records/avx2_amd64.s -stubs ../records/avx2_amd64.go -pkg records

import (
	"encoding/binary"
	"math"
)

// Float64s reads fields of 8 bytes.
func Float64s(to []float64, from []byte, stride int) {
	for i := lead(to, from, stride, 8); i < len(to); i++ {
		to[i] = math.Float64frombits(binary.LittleEndian.Uint64(from[i*stride : i*stride+8]))
	}
}

// Float32s reads fields of 4 bytes.
func Float32s(to []float64, from []byte, stride int) {
	for i := lead(to, from, stride, 4); i < len(to); i++ {
		to[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(from[i*stride : i*stride+4])))
	}
}

// Int16s reads fields of 2 bytes.
func Int16s(to []float64, from []byte, stride int) {
	for i := lead(to, from, stride, 2); i < len(to); i++ {
		to[i] = float64(int16(binary.LittleEndian.Uint16(from[i*stride : i*stride+2])))
	}
}
