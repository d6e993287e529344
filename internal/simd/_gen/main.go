// Command gen writes the AVX2 kernels of package simd. Run it with go generate there.
package main

import . "github.com/mmcloughlin/avo/build"

func main() {
	ConstraintExpr("amd64,!purego")
	g := newGenerator()
	g.activations()
	g.vectors()
	g.products()
	Generate()
}
