package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"syscall"
	"testing"
	"unsafe"
)

// An arena is memory between two pages that fault when they are touched.
type arena []float64

func newArena(t *testing.T, elements int) arena {
	page := os.Getpagesize()
	size := (8*elements/page + 1) * page
	memory, err := syscall.Mmap(-1, 0, size+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	if err := syscall.Mprotect(memory[page:page+size], syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(&memory[page])), size/8)
}

// A trial is the operands of one call, all against the first or the last page of their arenas.
type trial struct {
	random *rand.Rand
	atEnd  bool
	// special is the share of the numbers that are drawn from specials.
	special float64
	arenas  []arena
	// operands are framed by margins, in which nothing may change.
	operands, framed [][]float64
}

var specials = []float64{
	0, math.Copysign(0, -1), 1, -1, 5e-324, -5e-324, 1e-200, -1e-200, 2e-308, 1e300, -math.MaxFloat64,
	20, -20, 709.7, -709.2, -745, 1416, math.Pi, -math.Pi / 2, 1 << 52, math.Inf(1), math.Inf(-1), math.NaN(),
}

// forEachTrial calls test with ordinary and with special numbers, at each end of the arenas.
func forEachTrial(random *rand.Rand, arenas []arena, test func(*trial)) {
	for _, atEnd := range []bool{false, true} {
		for _, special := range []float64{0, 0.2} {
			test(&trial{random: random, atEnd: atEnd, special: special, arenas: arenas})
		}
	}
}

func (r *trial) number() float64 {
	if r.random.Float64() < r.special {
		return specials[r.random.IntN(len(specials))]
	}
	return 3 * r.random.NormFloat64()
}

func (r *trial) vector(n int) []float64 {
	const margin = 16
	memory := r.arenas[len(r.operands)]
	framed, operand := memory[:n+margin], memory[:n:n]
	if r.atEnd {
		framed, operand = memory[len(memory)-n-margin:], memory[len(memory)-n:]
	}
	for i := range framed {
		framed[i] = r.number()
	}
	r.operands, r.framed = append(r.operands, operand), append(r.framed, framed)
	return operand
}

func (r *trial) matrix(rows, cols int) Mat {
	stride := cols + r.random.IntN(4)
	return Mat{r.vector((rows-1)*stride + cols), rows, cols, stride}
}

// sameBits tells 0 from -0, but not one NaN from another.
func sameBits(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// check makes the call with every set. None may change the margins, and those in assembly must give the same bits.
func (r *trial) check(t *testing.T, name string, call func() []float64) {
	t.Helper()
	var before [][]float64
	for _, operand := range r.operands {
		before = append(before, slices.Clone(operand))
	}
	whole := slices.Concat(r.framed...)
	var first []float64
	for i, k := range supported() {
		var got []float64
		using(k, func() { got = slices.Concat(call(), slices.Concat(r.operands...)) })
		if i == 0 {
			first = got
		} else if k.name != portable().name && !slices.EqualFunc(got, first, sameBits) {
			t.Fatalf("%s differs between %s and %s", name, supported()[0].name, k.name)
		}
		for j, operand := range r.operands {
			copy(operand, before[j])
		}
		if !slices.EqualFunc(slices.Concat(r.framed...), whole, sameBits) {
			t.Fatalf("%s of %s wrote outside its operands", name, k.name)
		}
	}
}

func newArenas(t *testing.T, count, elements int) []arena {
	arenas := make([]arena, count)
	for i := range arenas {
		arenas[i] = newArena(t, elements)
	}
	return arenas
}

// The kernels are found by reflection, so that a new one cannot be left out. Those with strides have the next tests.
func TestVectorKernelsAgreeAndStayInsideTheirSlices(t *testing.T) {
	random, arenas := rand.New(rand.NewPCG(11, 12)), newArenas(t, 6, 200)
	strided := []string{"eliminate", "squaredDistances", "cityDistances"}
	for field := range reflect.TypeFor[kernelSet]().Fields() {
		if field.Type.Kind() != reflect.Func || slices.Contains(strided, field.Name) {
			continue
		}
		kernel := reflect.NewAt(field.Type, unsafe.Add(unsafe.Pointer(&kernels), field.Offset)).Elem()
		for n := range 100 {
			forEachTrial(random, arenas, func(r *trial) {
				var arguments []reflect.Value
				for in := range field.Type.Ins() {
					if in.Kind() == reflect.Slice {
						arguments = append(arguments, reflect.ValueOf(r.vector(n)))
					} else {
						arguments = append(arguments, reflect.ValueOf(r.number()))
					}
				}
				r.check(t, fmt.Sprint(field.Name, " of length ", n), func() (results []float64) {
					for _, result := range kernel.Call(arguments) {
						results = append(results, result.Float())
					}
					return results
				})
			})
		}
	}
}

func TestDistancesAgreeAndStayInsideTheirMatrices(t *testing.T) {
	random, arenas := rand.New(rand.NewPCG(17, 18)), newArenas(t, 3, 1000)
	for i, distances := range []func(y, centre []float64, x Mat){SquaredDistances, CityDistances} {
		for cols := 1; cols <= 130; cols++ {
			for _, depth := range []int{1, 2, 7} {
				forEachTrial(random, arenas, func(r *trial) {
					y, centre, x := r.vector(cols), r.vector(depth), r.matrix(depth, cols)
					r.check(t, fmt.Sprintf("distance %d of %d by %d", i, depth, cols), func() []float64 { distances(y, centre, x); return nil })
				})
			}
		}
	}
}

// productShapes reaches every tile with every tail, and the edges of the panels.
func productShapes() [][3]int {
	shapes := [][3]int{{9, 2*combineDepth + 1, combineCols + 5}, {dotsCols + 9, dotsDepth + 7, 11}, {5, dotsDepth, dotsCols + 1}}
	for rows := 1; rows <= 17; rows++ {
		for cols := 1; cols <= 130; cols++ {
			if rows <= 8 && cols <= 6 {
				for depth := 1; depth <= 17; depth++ {
					shapes = append(shapes, [3]int{rows, depth, cols})
				}
			} else if rows <= 8 || cols <= 13 {
				shapes = append(shapes, [3]int{rows, 1 + (rows+cols)%7, cols})
			}
		}
	}
	return shapes
}

func TestProductsAgreeAndStayInsideTheirMatrices(t *testing.T) {
	random, arenas := rand.New(rand.NewPCG(13, 14)), newArenas(t, 3, 70000)
	for _, shape := range productShapes() {
		rows, depth, cols := shape[0], shape[1], shape[2]
		for _, p := range []struct {
			name string
			run  func(c, a, b Mat)
			a, b [2]int
		}{
			{"Mul", Mul, [2]int{rows, depth}, [2]int{depth, cols}},
			{"TMulSub", TMulSub, [2]int{depth, rows}, [2]int{depth, cols}},
			{"MulAddT", MulAddT, [2]int{rows, depth}, [2]int{cols, depth}},
		} {
			forEachTrial(random, arenas, func(r *trial) {
				c, a, b := r.matrix(rows, cols), r.matrix(p.a[0], p.a[1]), r.matrix(p.b[0], p.b[1])
				r.check(t, fmt.Sprint(p.name, shape), func() []float64 { p.run(c, a, b); return nil })
			})
		}
		forEachTrial(random, arenas, func(r *trial) {
			c, a := r.matrix(rows, rows), r.matrix(rows, depth)
			r.check(t, fmt.Sprint("GramAdd", shape), func() []float64 { GramAdd(c, a); c.Mirror(); return nil })
		})
		forEachTrial(random, arenas, func(r *trial) {
			y, weights, x := r.vector(cols), r.matrix(depth, 1), r.matrix(depth, cols)
			r.check(t, fmt.Sprint("Eliminate", shape), func() []float64 {
				Eliminate(y, weights.Data, weights.Stride, x.Data, x.Stride, depth)
				return nil
			})
		})
	}
}

// A sum that underflows to -0 becomes 0 if a masked lane adds to it, so the sets must mask the same lanes.
func TestSumsThatUnderflowAgreeInSign(t *testing.T) {
	arenas := newArenas(t, 3, 200)
	for depth := 1; depth <= 40; depth++ {
		r := &trial{random: rand.New(rand.NewPCG(15, 16)), arenas: arenas}
		c, a, b := r.matrix(3, 3), r.matrix(3, depth), r.matrix(3, depth)
		for i, x := range []float64{math.Copysign(0, -1), 1e-200, -1e-200} {
			copy(r.operands[i], slices.Repeat([]float64{x}, len(r.operands[i])))
		}
		r.check(t, fmt.Sprint("depth ", depth), func() []float64 { MulAddT(c, a, b); return []float64{Dot(a.Row(0), b.Row(0))} })
	}
}
