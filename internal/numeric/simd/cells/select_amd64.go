//go:build !purego

package cells

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Fast reports whether the CPU has the kernels. Without them, reading a text in order is quicker.
func Fast() bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPCLMULQDQ
}

func findEnds(ends []int32, text []byte, size int, delimiter byte) int {
	if !Fast() {
		return findEndsPortable(ends, text, size, delimiter)
	}
	return endsAVX2(&ends[0], &text[0], size, int(delimiter))
}

func readDecimals(out []Decimal, text []byte, ends []int32, stride, trim int, point byte) {
	if !Fast() {
		readDecimalsPortable(out, text, ends, stride, trim, point)
		return
	}
	decimalsAVX2((*[2]uint64)(unsafe.Pointer(&out[0])), len(out), &text[0], &ends[0], stride, trim, int(point))
}
