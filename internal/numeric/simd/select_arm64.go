//go:build !purego

package simd

// supported returns the sets that this CPU can run, fastest first. Go needs NEON of every arm64 CPU.
func supported() []kernelSet { return []kernelSet{neon, portable()} }
