// Command gen writes the kernels of package simd for one instruction set. Run it with go generate there.
package main

import (
	"flag"
	"log"
)

func main() {
	name := flag.String("target", "", "the instruction set: AVX2, AVX512 or NEON")
	setFile := flag.String("set", "", "the Go file for the kernelSet")
	assemblyFile := flag.String("assembly", "", "NEON's assembly file; avo's -out names the others")
	declarationsFile := flag.String("declarations", "", "the Go file that declares NEON's kernels; avo's -stubs names the others")
	flag.Parse()
	var known bool
	if target, known = instructionSets[*name]; !known {
		log.Fatalf("no instruction set is named %q", *name)
	}
	if target.architecture == "arm64" {
		cpu = &neon{assemblyFile: *assemblyFile, declarationsFile: *declarationsFile}
	} else {
		cpu = newAVX()
	}

	g := &generator{}
	g.activations()
	g.vectors()
	g.products()
	g.kernelUnits()
	g.poles()
	g.narrow("transpose", cpu.transpose)
	if err := cpu.write(); err != nil {
		log.Fatal(err)
	}
	if err := g.writeSet(*setFile); err != nil {
		log.Fatal(err)
	}
}
