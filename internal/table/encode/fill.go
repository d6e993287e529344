package encode

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/table/intake"
)

// A FillWatch looks for the codes that instruments and databases write in place of a missing value.
type FillWatch struct {
	// NotMissing are values that the user has said are data.
	NotMissing []float64
	planes     []planeEnds
}

// An end is the highest two different values of a plane, or of its negative.
type end struct {
	outer, inner float64
	count        int // of outer
	place        func() string
}

type planeEnds struct {
	name      string
	isTarget  bool
	low, high end
	different []float64 // some of the values, at most variety
}

// Among fewer than variety different values, one that stands apart is most likely a setting, such as the highest dose.
const variety = 20

// Add takes in a batch.
func (w *FillWatch) Add(batch *intake.Batch) {
	p := 0
	for c, column := range slices.Concat(batch.Inputs, batch.Targets) {
		for part, values := range [2][]float64{column.Re, column.Im} {
			if column.Kind == dataset.Text || column.Time || part == 1 && column.Kind == dataset.Real {
				continue
			}
			if p == len(w.planes) {
				none := end{outer: math.Inf(-1), inner: math.Inf(-1)}
				name := column.Pair[part]
				if name == "" {
					name = column.Name
				}
				w.planes = append(w.planes, planeEnds{name: name, isTarget: c >= len(batch.Inputs), low: none, high: none})
			}
			w.planes[p].add(values, batch.Place)
			p++
		}
	}
}

func (p *planeEnds) add(values []float64, place func(int) string) {
	low, high := -p.low.inner, p.high.inner
	for row, x := range values {
		if x < low || x > high {
			p.low.add(-x, place, row)
			p.high.add(x, place, row)
			low, high = -p.low.inner, p.high.inner
		}
	}
	const looks = 16 * variety
	for row := 0; row < len(values) && len(p.different) < variety; row += 1 + len(values)/looks {
		if !math.IsNaN(values[row]) && !slices.Contains(p.different, values[row]) {
			p.different = append(p.different, values[row])
		}
	}
}

func (e *end) add(x float64, place func(int) string, row int) {
	switch {
	case x == e.outer:
		e.count++
	case x > e.outer:
		*e = end{x, e.outer, 1, func() string { return place(row) }}
	case x > e.inner:
		e.inner = x
	}
}

// Err names the first fill code in the batches so far.
func (w *FillWatch) Err() error {
	for _, p := range w.planes {
		for i, e := range [2]end{p.low, p.high} {
			other, sign := [2]end{p.high, p.low}[i], [2]float64{-1, 1}[i]
			code := sign * e.outer
			if !e.isFill(other, sign, len(p.different) == variety) || slices.ContainsFunc(w.NotMissing, func(x float64) bool { return float32(x) == float32(code) }) {
				continue
			}
			spelled := strconv.FormatFloat(code, 'g', -1, 64)
			if float64(float32(code)) == code {
				spelled = strconv.FormatFloat(code, 'g', -1, 32)
			}
			advice := spelled
			if p.isTarget {
				advice += " --drop-missing"
			}
			return fmt.Errorf("%s, column %q: %s, in %s, is far outside the other values, and looks like a code for a missing one; "+
				"if it is, give --missing %s, and if it is data, give --not-missing %[3]s",
				e.place(), p.name, spelled, describe.Count(e.count, "row"), advice)
		}
	}
	return nil
}

// isFill judges the end on the side of the given sign.
func (e end) isFill(other end, sign float64, varied bool) bool {
	// A code at the other end must not pass for the extent of the data.
	farthest := other.outer
	if (isAllNines(farthest) || isOverload(farthest)) && other.inner > -e.inner {
		farthest = other.inner
	}
	gap, extent := e.outer-e.inner, e.inner+farthest
	switch {
	case math.IsInf(e.inner, 0), e.outer == 0:
		return false
	case isOverload(e.outer):
		// Instruments write 9.9e37 for an overload, and 9.91e37 for no number at all.
		return math.Abs(e.outer/9.9e37-1) < 0.002 || e.outer > 1e6*max(math.Abs(e.inner), math.Abs(farthest))
	case e.count < 2 || extent <= 0:
		return false
	case !isAllNines(e.outer) && (!varied || e.count < 3):
		return false
	case sign < 0 && e.outer > 0 && e.inner <= 0 && e.outer == math.Trunc(e.outer): // the one negative value of a positive quantity
		return gap > extent/2
	}
	return gap > 3*extent
}

func isOverload(x float64) bool { return x >= 1e30 }

// isAllNines reports whether a number is like 99, -9999 or 999.9.
func isAllNines(x float64) bool {
	return math.Abs(x) >= 99 && strings.Trim(strconv.FormatFloat(x, 'f', -1, 32), "-9.") == ""
}

// CheckFills reads the examples, and fails if they hold a fill code.
func CheckFills(ctx context.Context, examples *intake.Examples, notMissing []float64) error {
	watch := FillWatch{NotMissing: notMissing}
	for batch, err := range examples.Scan(ctx) {
		if err != nil {
			return err
		}
		watch.Add(batch)
	}
	return watch.Err()
}
