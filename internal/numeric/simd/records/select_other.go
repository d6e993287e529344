//go:build !amd64 || purego

package records

func lead([]float64, []byte, int, int) int { return 0 }
