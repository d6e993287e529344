// Kernels times products and Cholesky factorisations beside OpenBLAS's, on one thread, and prints a table in GFLOP/s.
// Each side is a process that stays running, so that their turns alternate.
//
//	kernels [WORD...]    only the rows whose names contain one of the words
package main

import (
	"bufio"
	_ "embed"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/newel-ml/newel/bench/internal/must"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/testkit"
)

//go:embed peer.py
var peer string

// The first of each kind are shapes that the fits spend most time on.
var jobs = []job{
	{"Mul", 2, 88, 256}, {"Mul", 31, 9, 256}, {"Mul", 8, 30, 256}, {"Mul", 64, 64, 64},
	{"Mul", 300, 300, 5000}, {"Mul", 1000, 1000, 1000},
	{"MulAddT", 9, 256, 9}, {"MulAddT", 30, 256, 96}, {"MulAddT", 126, 256, 216}, {"MulAddT", 1000, 1000, 1000},
	{"Gram", 31, 256, 31}, {"Gram", 117, 256, 117}, {"Gram", 576, 256, 576}, {"Gram", 300, 5000, 300}, {"Gram", 1000, 1000, 1000},
	{"Cholesky", 40, 40, 40}, {"Cholesky", 120, 120, 120}, {"Cholesky", 350, 350, 350},
	{"Cholesky", 1000, 1000, 1000}, {"LargeCholesky", 1000, 1000, 1000}, {"LargeCholesky", 3000, 3000, 3000},
}

func main() {
	serving := flag.Bool("serve", false, "be one of Newel's sides")
	turns := flag.Int("turns", 15, "take the best of this many turns")
	flag.Parse()
	if *serving {
		serve()
		return
	}

	newel, openBLAS := []string{must.Get(os.Executable()), "-serve"}, []string{testkit.Python(), "-c", peer}
	sides := []side{start(newel), start(openBLAS)}
	if simd.Name() == "AVX-512" {
		// OpenBLAS 0.3.34's Haswell kernels crash on large products on Zen 5, unless told of a smaller cache.
		haswell := start(openBLAS, "OPENBLAS_CORETYPE=Haswell", "OPENBLAS_L2_SIZE=512")
		sides = append(sides, start(newel, "GODEBUG=cpu.avx512f=off"), haswell)
	}
	fmt.Print("| Rows x depth x columns |")
	for pair := range slices.Chunk(sides, 2) {
		fmt.Printf(" %s | %s | Ratio |", pair[0].name, pair[1].name)
	}
	fmt.Print("\n|---|", strings.Repeat("---|", len(sides)/2*3), "\n")
	for _, j := range jobs {
		if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), func(word string) bool { return strings.Contains(j.name(), word) }) {
			compare(j, sides, *turns)
		}
	}
}

func compare(j job, sides []side, turns int) {
	best := make([]float64, len(sides))
	for range turns {
		for i, s := range sides {
			best[i] = max(best[i], j.flops()/s.seconds(j)/1e9)
		}
	}
	fmt.Printf("| %s |", j.name())
	for pair := range slices.Chunk(best, 2) {
		fmt.Printf(" %.1f | %.1f | %.2f |", pair[0], pair[1], pair[0]/pair[1])
	}
	fmt.Println()
}

// A side prints the name of its kernels. Then for each job that it reads it prints the seconds of one call.
type side struct {
	name     string
	requests io.Writer
	replies  *bufio.Reader
}

func start(command []string, settings ...string) side {
	// Some machines hold OpenBLAS to narrower kernels or a smaller cache than they have.
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OPENBLAS_") })
	process := exec.Command(command[0], command[1:]...)
	process.Env = slices.Concat(inherited, []string{"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"}, settings)
	process.Stderr = os.Stderr
	s := side{requests: must.Get(process.StdinPipe()), replies: bufio.NewReader(must.Get(process.StdoutPipe()))}
	must.Do(process.Start())
	s.name = strings.TrimSpace(must.Get(s.replies.ReadString('\n')))
	return s
}

func (s side) seconds(j job) (seconds float64) {
	must.Get(fmt.Fprintln(s.requests, j.kind, j.rows, j.depth, j.cols))
	must.Get(fmt.Fscanln(s.replies, &seconds))
	return seconds
}
