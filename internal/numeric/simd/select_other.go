//go:build !amd64 || purego

package simd

func supported() []kernelSet { return []kernelSet{portable()} }
