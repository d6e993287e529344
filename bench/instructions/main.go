// Command instructions calls each kernel once, for the script beside it to count the instructions.
// It prints each job's name and its number of elements, or of multiplications in a product.
package main

import (
	"fmt"
	"runtime"

	"github.com/newel-ml/newel/internal/numeric/simd"
)

const (
	length = 256
	depth  = 24
)

// The script counts what runs between two calls of mark.
//
//go:noinline
func mark() {}

// spread returns a matrix whose rows run from nearly 0 to 4.
func spread(rows, cols int) simd.Mat {
	m := simd.NewMat(rows, cols)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, 4*float64(j+1)/float64(cols))
		}
	}
	return m
}

func main() {
	runtime.LockOSThread()
	wide, other := spread(depth, length), spread(depth, length)
	square, weights := spread(depth, depth), spread(1, depth).Row(0)
	var x, y []float64
	for _, job := range []struct {
		name     string
		elements int
		run      func()
	}{
		{"Mul", depth * depth * length, func() { simd.Mul(other, square, wide) }},
		{"MulAddT", depth * depth * length, func() { simd.MulAddT(square, wide, other) }},
		{"Eliminate", depth * length, func() { simd.Eliminate(x, weights, 1, wide.Data, wide.Stride, depth) }},
		{"Axpy", length, func() { simd.Axpy(y, 2, x) }},
		{"Dot", length, func() { simd.Dot(x, y) }},
		{"Times", length, func() { simd.Times(x, x, y) }},
		{"SquaredDistances", depth * length, func() { simd.SquaredDistances(x, weights, wide) }},
		{"CityDistances", depth * length, func() { simd.CityDistances(x, weights, wide) }},
		{"Tanh", length, func() { simd.Tanh(x) }},
		{"Sigmoid", length, func() { simd.Sigmoid(x) }},
		{"Exp", length, func() { simd.Exp(x) }},
		{"Fade", length, func() { simd.Fade(x) }},
		{"Matern", length, func() { simd.Matern(x, 1, 1, 1.0/3) }},
		{"ComplexTanh", length, func() { simd.ComplexTanh(x, y) }},
	} {
		x, y = spread(1, length).Row(0), spread(1, length).Row(0)
		mark()
		job.run()
		mark()
		fmt.Println(job.name, job.elements)
	}
}
