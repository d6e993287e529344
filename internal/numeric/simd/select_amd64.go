//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// supported returns the sets that this CPU can run, fastest first.
func supported() []kernelSet {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasFMA:
		return []kernelSet{portable()}
	// DQ has the bitwise operations and VPMOVQ2M, and VL the masks on YMM registers.
	case !x86.HasAVX512F || !x86.HasAVX512DQ || !x86.HasAVX512VL:
		return []kernelSet{avx2, portable()}
	}
	return []kernelSet{avx512, avx2, portable()}
}
