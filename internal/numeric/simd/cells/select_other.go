//go:build !amd64 || purego

package cells

// Fast reports whether the CPU has the kernels. Without them, reading a text in order is quicker.
func Fast() bool { return false }

func findEnds(ends []int32, text []byte, size int, delimiter byte) int {
	return findEndsPortable(ends, text, size, delimiter)
}

func readDecimals(out []Decimal, text []byte, ends []int32, stride, trim int, point byte) {
	readDecimalsPortable(out, text, ends, stride, trim, point)
}
