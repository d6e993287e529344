// Package encode converts between users' columns and a network's rows.
//
// On the way, columns are raw planes: one for a real column, two for a complex
// one, and for a text column one that holds the number of each row's level.
// A missing number is NaN in all of its planes, and missing text is the empty level.
package encode

import (
	"fmt"
	"math"
	"strings"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

// A Side lays out the raw planes of a model's inputs, or of its targets.
type Side struct {
	Fields  []dataset.Field
	domains []spec.Domain
	// starts has each field's first plane, and then the number of planes.
	starts []int
	// levels has each field's by their spelling, and alike by their key, or -1 where two share it.
	levels, alike []map[string]int
	// open lists the fields that take unseen levels.
	open []int
}

// newSide lays out fields with the given domains.
func newSide(fields []dataset.Field, domains []spec.Domain) *Side {
	s := &Side{Fields: fields, domains: domains, starts: []int{0}}
	for i, field := range fields {
		width := 1
		if field.Kind == dataset.Complex {
			width = 2
		}
		s.starts = append(s.starts, s.starts[i]+width)
		var levels, alike map[string]int
		if field.Kind == dataset.Text {
			levels, alike = map[string]int{}, map[string]int{}
			for number, level := range domains[i].Levels {
				levels[level] = number
				if _, shared := alike[levelKey(level)]; shared {
					number = -1
				}
				alike[levelKey(level)] = number
			}
		}
		s.levels, s.alike = append(s.levels, levels), append(s.alike, alike)
		if domains[i].TakesUnseen() {
			s.open = append(s.open, i)
		}
	}
	return s
}

// levelKey is the same for the spellings of one label, and of one truth value.
func levelKey(level string) string {
	key := intake.SpellingKey(level)
	switch key {
	case "false":
		return "0"
	case "true":
		return "1"
	}
	return key
}

// Width returns the number of planes.
func (s *Side) Width() int { return s.starts[len(s.Fields)] }

// Places returns the numbers of one field's planes.
func (s *Side) Places(field int) []int {
	return network.Span(s.starts[field], s.starts[field+1]-s.starts[field])
}

// Planes returns the planes of one field.
func (s *Side) Planes(raw simd.Mat, field int) simd.Mat {
	return raw.RowRange(s.starts[field], s.starts[field+1]-s.starts[field])
}

// Read copies columns into raw planes. A level that the model has not seen, in any spelling, is an error unless it takes those.
func (s *Side) Read(raw simd.Mat, columns []dataset.Column, place func(row int) string) error {
	return s.read(raw, columns, func(field, row int, level string) (int, error) {
		if number, ok := s.alike[field][levelKey(level)]; ok && number >= 0 {
			return number, nil
		}
		if s.domains[field].TakesUnseen() {
			return spec.UnseenLevel, nil
		}
		return 0, fmt.Errorf("%s, column %q: %q was not in the training data, which had %s; correct it, or fit again with rows that have it",
			place(row), s.Fields[field].Name, level, quoteSome(s.domains[field].Levels))
	})
}

// read calls unseen for a new level, which must either fail or give its number.
func (s *Side) read(raw simd.Mat, columns []dataset.Column, unseen func(field, row int, level string) (int, error)) error {
	for i, column := range columns {
		planes := s.Planes(raw, i)
		copy(planes.Row(0), column.Re)
		if planes.Rows == 2 {
			copy(planes.Row(1), column.Im)
			joinGaps(planes)
		}
		for row, level := range column.Text {
			number, ok := s.levels[i][level]
			if !ok {
				var err error
				if number, err = unseen(i, row, level); err != nil {
					return err
				}
			}
			planes.Set(0, row, float64(number))
		}
	}
	return nil
}

// hasGaps reports whether any of some values is NaN.
func hasGaps(values []float64) bool { return math.IsNaN(simd.Dot(values, values)) }

// joinGaps makes both parts of a complex number missing where either is.
func joinGaps(planes simd.Mat) {
	re, im := planes.Row(0), planes.Row(planes.Rows-1)
	if planes.Rows == 1 || !hasGaps(re) && !hasGaps(im) {
		return
	}
	for row := range re {
		if math.IsNaN(re[row]) || math.IsNaN(im[row]) {
			re[row], im[row] = math.NaN(), math.NaN()
		}
	}
}

func quoteSome(levels []string) string {
	const shown = 8
	var quoted []string
	for _, level := range levels[:min(shown, len(levels))] {
		quoted = append(quoted, fmt.Sprintf("%q", level))
	}
	if len(levels) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(levels)-shown))
	}
	return strings.Join(quoted, ", ")
}

// ReadRows copies rows of numbers into raw planes, with gaps as Read would have them. It reports the first value that the model does not take.
func (s *Side) ReadRows(raw simd.Mat, rows []float64) (row int, err error) {
	// This pass reads memory in order, and leaves the rows in the cache for the transposition, which does not.
	finite := network.Finite(simd.Dot(rows, rows))
	simd.Transpose(raw, simd.Dense(raw.Cols, raw.Rows, rows))
	for i := range s.Fields {
		field, domain := &s.Fields[i], &s.domains[i]
		if field.Kind == dataset.Text {
			if row := s.checkLevels(raw.Row(s.starts[i]), i); row >= 0 {
				return row, levelError(field.Name, raw.At(s.starts[i], row), domain)
			}
			continue
		}
		if finite {
			continue
		}
		planes := s.Planes(raw, i)
		if network.Finite(planes.SumSquares()) {
			continue
		}
		for p := range planes.Rows {
			for row, x := range planes.Row(p) {
				if math.IsInf(x, 0) || !domain.Gaps && math.IsNaN(x) {
					return row, notFiniteError(field.Name, x)
				}
			}
		}
		joinGaps(planes)
	}
	return 0, nil
}

// checkLevels returns the first row that has no level's number, or -1.
func (s *Side) checkLevels(plane []float64, field int) int {
	domain := &s.domains[field]
	for row, x := range plane {
		switch {
		case x >= 0 && x < float64(len(domain.Levels)) && x == float64(int(x)):
		case x == spec.UnseenLevel && domain.TakesUnseen():
		case math.IsNaN(x) && domain.Gaps:
			plane[row] = float64(s.levels[field][""])
		default:
			return row
		}
	}
	return -1
}

func notFiniteError(name string, x float64) error {
	if math.IsNaN(x) {
		return fmt.Errorf("input %q is NaN, and the model takes no gaps in it, as it had none in training", name)
	}
	return fmt.Errorf("input %q is %v", name, x)
}

func levelError(name string, x float64, domain *spec.Domain) error {
	if x-x != 0 {
		return notFiniteError(name, x)
	}
	err := fmt.Errorf("input %q is %v, but its levels are numbered 0 to %d", name, x, len(domain.Levels)-1)
	if domain.TakesUnseen() {
		return fmt.Errorf("%w, and any other is %d", err, spec.UnseenLevel)
	}
	return err
}

// CountOutside returns how many rows have a value outside its column's training range.
func (s *Side) CountOutside(raw simd.Mat) int {
	outside, count := make([]bool, raw.Cols), 0
	for i, domain := range s.domains {
		for part, low := range domain.Low {
			high := domain.High[part]
			for row, x := range raw.Row(s.starts[i] + part) {
				if (x < low || x > high) && !outside[row] {
					outside[row] = true
					count++
				}
			}
		}
	}
	return count
}

// plane returns the first plane of a field's part.
func (s *Side) plane(field int, part spec.Part) int {
	if part == spec.Im {
		return s.starts[field] + 1
	}
	return s.starts[field]
}

// part returns the planes that a scaling reads.
func (s *Side) part(raw simd.Mat, scaling *spec.Scaling) (re, im []float64) {
	first := s.plane(scaling.Column, scaling.Part)
	if scaling.Part == spec.Whole && s.Fields[scaling.Column].Kind == dataset.Complex {
		return raw.Row(first), raw.Row(first + 1)
	}
	return raw.Row(first), nil
}
