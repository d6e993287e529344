package simd

import (
	"fmt"
	"math"
	"math/bits"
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

// An angle is right only to an ulp of its size, so those that are compared are smaller.
const huge, hugeAngle = 1e50, 1e4

// A series is the trials of one test.
type series struct {
	random *rand.Rand
	arenas []arena
	// huge is the size of the largest finite numbers on which the portable twins are compared.
	huge float64
	// digest is of every result of the fastest set.
	digest uint64
}

func newSeries(t *testing.T, seed uint64, operands, elements int) *series {
	s := &series{random: rand.New(rand.NewPCG(seed, seed+1)), huge: huge}
	for range operands {
		s.arenas = append(s.arenas, newArena(t, elements))
	}
	return s
}

// record adds results to the digest, with one pattern for every NaN.
func (s *series) record(results []float64) {
	const odd = 0x9e3779b97f4a7c15
	for _, x := range results {
		if math.IsNaN(x) {
			x = math.NaN()
		}
		s.digest = bits.RotateLeft64(s.digest^math.Float64bits(x), 29) * odd
	}
}

// matchAVX2 holds NEON to the bits of AVX2, though no CPU runs both. After
// a change to a kernel or a trial, take the new digest from a run on amd64.
func (s *series) matchAVX2(t *testing.T, digest uint64) {
	t.Helper()
	if Name() != portable().name && s.digest != digest {
		t.Errorf("the results of %s have the digest %#x, and those of AVX2 had %#x", Name(), s.digest, digest)
	}
}

// A mix says what a trial has among its ordinary numbers.
type mix int

const (
	ordinary mix = iota
	// withExtremes has NaN, infinite and huge numbers.
	withExtremes
	// withSpecials has the edges of each formula, where the portable twins may overflow or cancel in another order.
	withSpecials
)

// A trial is the operands of one call, all against the first or the last page of their arenas.
type trial struct {
	*series
	atEnd bool
	mix   mix
	// operands are framed by margins, in which nothing may change.
	operands, framed [][]float64
}

var specials = []float64{
	0, math.Copysign(0, -1), 1, -1, 5e-324, -5e-324, 1e-200, -1e-200, 2e-308, 1e300, -math.MaxFloat64,
	20, -20, 709.7, -709.2, -745, 1416, math.Pi, -math.Pi / 2, 1 << 52, math.Inf(1), math.Inf(-1), math.NaN(),
}

// forEachTrial calls test with ordinary and with special numbers at each end of the arenas, and with extreme ones.
func (s *series) forEachTrial(test func(*trial)) {
	for _, atEnd := range []bool{false, true} {
		test(&trial{series: s, atEnd: atEnd, mix: ordinary})
		test(&trial{series: s, atEnd: atEnd, mix: withSpecials})
	}
	test(&trial{series: s, mix: withExtremes})
}

// number is the same on every CPU, as NormFloat64 is not.
func (r *trial) number() float64 {
	x := r.random.Float64() - 0.5
	switch {
	case r.mix == withSpecials && r.random.IntN(5) == 0:
		return specials[r.random.IntN(len(specials))]
	case r.mix == withExtremes && r.random.IntN(10) == 0:
		return x * []float64{math.NaN(), math.Inf(1), r.huge}[r.random.IntN(3)]
	}
	return 16 * x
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

// near leaves room for a sum of hundreds of products to cancel. Other tests measure the last digits.
func near(x, y float64) bool {
	return same(x, y) || math.Abs(x-y) <= 1e-10*max(1, min(math.Abs(x), math.Abs(y)))
}

// check makes the call with every set. None may change the margins, those in
// assembly must give the same bits, and the portable one nearly the same numbers.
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
		agree := sameBits
		if k.name == portable().name {
			agree = func(x, y float64) bool { return r.mix == withSpecials || near(x, y) }
		}
		if i == 0 {
			first = got
			r.record(got)
		}
		for j := range got {
			if !agree(first[j], got[j]) {
				t.Fatalf("%s gives %v with %s and %v with %s", name, first[j], supported()[0].name, got[j], k.name)
			}
		}
		for j, operand := range r.operands {
			copy(operand, before[j])
		}
		if !slices.EqualFunc(slices.Concat(r.framed...), whole, sameBits) {
			t.Fatalf("%s of %s wrote outside its operands", name, k.name)
		}
	}
}

// The kernels are found by reflection, so that a new one cannot be left out. Those with strides have the next tests.
func TestVectorKernelsAgreeAndStayInsideTheirSlices(t *testing.T) {
	s := newSeries(t, 11, 6, 200)
	strided := []string{"eliminate", "squaredDistances", "cityDistances", "transpose"}
	periodic := []string{"sinCos", "complexExp", "complexSigmoid", "complexTanh"}
	for field := range reflect.TypeFor[kernelSet]().Fields() {
		if field.Type.Kind() != reflect.Func || slices.Contains(strided, field.Name) {
			continue
		}
		kernel := reflect.NewAt(field.Type, unsafe.Add(unsafe.Pointer(&kernels), field.Offset)).Elem()
		s.huge = huge
		if slices.Contains(periodic, field.Name) {
			s.huge = hugeAngle
		}
		for n := range 100 {
			s.forEachTrial(func(r *trial) {
				var arguments []reflect.Value
				for in := range field.Type.Ins() {
					if in.Kind() == reflect.Slice {
						arguments = append(arguments, reflect.ValueOf(r.vector(n)))
					} else {
						arguments = append(arguments, reflect.ValueOf(r.number()))
					}
				}
				if field.Name == "fade" { // which takes no negative number
					for i, z := range r.operands[0] {
						r.operands[0][i] = math.Abs(z)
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
	s.matchAVX2(t, 0x5cda5a081f8ad25c)
}

func TestDistancesAgreeAndStayInsideTheirMatrices(t *testing.T) {
	s := newSeries(t, 17, 3, 1000)
	for i, distances := range []func(y, centre []float64, x Mat){SquaredDistances, CityDistances} {
		for cols := 1; cols <= 130; cols++ {
			for _, depth := range []int{1, 2, 7} {
				s.forEachTrial(func(r *trial) {
					y, centre, x := r.vector(cols), r.vector(depth), r.matrix(depth, cols)
					r.check(t, fmt.Sprintf("distance %d of %d by %d", i, depth, cols), func() []float64 { distances(y, centre, x); return nil })
				})
			}
		}
	}
	s.matchAVX2(t, 0x310caef108ff9028)
}

func TestTransposesAgreeAndStayInsideTheirMatrices(t *testing.T) {
	s := newSeries(t, 19, 2, 1000)
	for rows := 1; rows <= 13; rows++ {
		for cols := 1; cols <= 13; cols++ {
			s.forEachTrial(func(r *trial) {
				to, from := r.matrix(rows, cols), r.matrix(cols, rows)
				r.check(t, fmt.Sprintf("Transpose to %d by %d", rows, cols), func() []float64 {
					Transpose(to, from)
					for at := range rows * cols {
						if i, j := at/cols, at%cols; !sameBits(to.At(i, j), from.At(j, i)) {
							t.Fatalf("%s misplaces element %d,%d of %d by %d", Name(), i, j, rows, cols)
						}
					}
					return nil
				})
			})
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
	s := newSeries(t, 13, 3, 70000)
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
			s.forEachTrial(func(r *trial) {
				c, a, b := r.matrix(rows, cols), r.matrix(p.a[0], p.a[1]), r.matrix(p.b[0], p.b[1])
				r.check(t, fmt.Sprint(p.name, shape), func() []float64 { p.run(c, a, b); return nil })
			})
		}
		s.forEachTrial(func(r *trial) {
			c, a := r.matrix(rows, rows), r.matrix(rows, depth)
			r.check(t, fmt.Sprint("GramAdd", shape), func() []float64 { GramAdd(c, a); c.Mirror(); return nil })
		})
		s.forEachTrial(func(r *trial) {
			y, weights, x := r.vector(cols), r.matrix(depth, 1), r.matrix(depth, cols)
			r.check(t, fmt.Sprint("Eliminate", shape), func() []float64 {
				Eliminate(y, weights.Data, weights.Stride, x.Data, x.Stride, depth)
				return nil
			})
		})
	}
	s.matchAVX2(t, 0xfc32304f3e55987b)
}

// A sum that underflows to -0 becomes 0 if a masked lane adds to it, so the sets must mask the same lanes.
func TestSumsThatUnderflowAgreeInSign(t *testing.T) {
	s := newSeries(t, 15, 3, 200)
	for depth := 1; depth <= 40; depth++ {
		r := &trial{series: s}
		c, a, b := r.matrix(3, 3), r.matrix(3, depth), r.matrix(3, depth)
		for i, x := range []float64{math.Copysign(0, -1), 1e-200, -1e-200} {
			copy(r.operands[i], slices.Repeat([]float64{x}, len(r.operands[i])))
		}
		r.check(t, fmt.Sprint("depth ", depth), func() []float64 { MulAddT(c, a, b); return []float64{Dot(a.Row(0), b.Row(0))} })
	}
	s.matchAVX2(t, 0xd70ad226bf94cc6e)
}
