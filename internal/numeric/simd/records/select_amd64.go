//go:build !purego

package records

import "golang.org/x/sys/cpu"

// lead reads the first fields of the given size with a kernel, and returns how many that was.
func lead(to []float64, from []byte, stride, size int) int {
	fours := len(to) / 4
	if fours == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	_ = from[(4*fours-1)*stride+size-1]
	switch size {
	case 8:
		float64sAVX2(&to[0], &from[0], fours, stride)
	case 4:
		float32sAVX2(&to[0], &from[0], fours, stride)
	default:
		int16sAVX2(&to[0], &from[0], fours, stride)
	}
	return 4 * fours
}
