// Command gen writes the kernels of package simd for one instruction set. Run it with go generate there.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
)

const buildConstraint = "amd64,!purego"

func main() {
	name := flag.String("target", "", "the instruction set: AVX2 or AVX512")
	setFile := flag.String("set", "", "the Go file for the kernelSet")
	flag.Parse()
	var known bool
	if target, known = instructionSets[*name]; !known {
		log.Fatalf("no instruction set is named %q", *name)
	}

	ConstraintExpr(buildConstraint)
	g := newGenerator()
	g.activations()
	g.vectors()
	g.products()
	g.kernelUnits()
	Generate()
	if err := g.writeSet(*setFile); err != nil {
		log.Fatal(err)
	}
}
