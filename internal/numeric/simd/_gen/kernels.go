package main

import (
	"slices"
	"strings"
)

const (
	dotSignature       = "func(x, y []float64) float64"
	combineSignature   = "func(c []float64, cStride int, a []float64, aStride, aStep int, b []float64, bStride, depth, cols int, scale float64)"
	dotsSignature      = "func(c []float64, cStride int, a []float64, aStride int, b []float64, bStride, depth int)"
	eliminateSignature = "func(y, weights []float64, step int, x []float64, stride, count int)"
	distancesSignature = "func(y, centre, x []float64, stride int)"
	transposeSignature = "func(to []float64, toStride int, from []float64, fromStride, tiles int)"

	// tileSide is the side of the squares that transpose moves.
	tileSide = 4
	// sumLanes is the number of sums in dot.
	sumLanes = 16
)

// An emitter writes the code of one family of CPUs. Each method that emits a kernel returns its full name.
// The order of every sum is fixed here, so that all instruction sets give the same bits.
type emitter interface {
	operations

	elementwise(k elementwise) string
	// dot sums in sumLanes lanes, and what is left of the length in the first 4 of them.
	dot() string
	// combine emits c = a·b, or c += scale·a·b for a scale other than 0, for a
	// fixed number of rows of c. Along a row, a's elements are aStep apart.
	combine(rows int, vectors []int) string
	// dots emits c += a·bᵀ for one tile of c. An element is summed in four lanes s, and gains (s₀+s₁) + (s₂+s₃).
	dots(rows, cols int) string
	// eliminate emits y -= Σₖ weights[k*step]·x[k*stride:], rounded as an axpy for each k in turn.
	eliminate() string
	// distances emits y = Σₖ of a function of x[k*stride:] - centre[k], added in the order of k.
	distances(name string, accumulate func(sum, gap value) value) string
	// transpose emits the copy of tileSide columns of from into as many rows of to, for one square tile or more.
	transpose() string

	// write writes the assembly and its Go declarations.
	write() error
}

// cpu is the emitter for the target.
var cpu emitter

// A generator emits the kernels, and holds the lines of their kernelSet.
type generator struct{ fields []string }

// An elementwise kernel computes each element of its results from the same
// element of its arguments. Slices named in both are changed in place.
type elementwise struct {
	name                        string
	results, arguments, scalars string // names, with spaces between
	ways                        int
	// neonWays is for a kernel that twice the ways, up to maxWays, does not suit. NEON has twice AVX2's registers.
	neonWays int
	// body takes the arguments, then the scalars.
	body func(in ...value) []value
}

func (k elementwise) names() (results, arguments, scalars []string) {
	return strings.Fields(k.results), strings.Fields(k.arguments), strings.Fields(k.scalars)
}

// planes names the kernel's slices, each once.
func (k elementwise) planes() []string {
	planes, arguments, _ := k.names()
	for _, name := range arguments {
		if !slices.Contains(planes, name) {
			planes = append(planes, name)
		}
	}
	return planes
}

func (k elementwise) signature() string {
	parameters := strings.Join(k.planes(), ", ") + " []float64"
	if _, _, scalars := k.names(); len(scalars) > 0 {
		parameters += ", " + strings.Join(scalars, ", ") + " float64"
	}
	return "func(" + parameters + ")"
}

func (g *generator) elementwise(k elementwise) { g.register(k.name, cpu.elementwise(k)) }

// narrow adds a kernel that has no AVX-512 form. That set takes the AVX2 one.
func (g *generator) narrow(name string, emit func() string) {
	if target.width == zmm {
		g.register(name, name+instructionSets["AVX2"].suffix)
		return
	}
	g.register(name, emit())
}

func (g *generator) distances(name string, accumulate func(sum, gap value) value) {
	g.register(name, cpu.distances(name, accumulate))
}

func (g *generator) products() {
	var combines, dots []string
	for i, vectors := range target.combineVectors {
		combines = append(combines, cpu.combine(i+1, vectors))
	}
	for rows := 1; rows <= target.dotsRows; rows++ {
		var byCols []string
		for cols := 1; cols <= target.dotsCols; cols++ {
			byCols = append(byCols, cpu.dots(rows, cols))
		}
		dots = append(dots, list(byCols))
	}
	g.register("combine", "[]combineTile"+list(combines))
	g.register("dots", "[][]dotsTile"+list(dots))
	g.register("eliminate", cpu.eliminate())
}
