//go:build !amd64 || purego

package simd

func fastest() kernelSet { return portable() }
