package encode

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/spec"
)

const (
	// MaxLevels is the most categories, or classes, in a column.
	MaxLevels = 2000
	// Past maxMagnitude, a squared error could not be written down.
	maxMagnitude = 1e150
)

// A Survey is what one pass over the data finds.
type Survey struct {
	Rows int
	// weight is the sum of the rows' weights.
	weight          float64
	Sample          *Sample
	schema          dataset.Schema
	style           Style
	inputs, targets *census
}

// TakeSurvey reads the examples once. It keeps all their rows or, unless whole is set, a sample of bounded size.
// It fails on a fill code, unless that is among notMissing.
func TakeSurvey(ctx context.Context, examples *intake.Examples, style Style, notMissing []float64, whole bool) (*Survey, error) {
	schema := examples.Schema()
	s := &Survey{schema: schema, style: style, inputs: newCensus(schema.Inputs), targets: newCensus(schema.Targets)}
	s.Sample = newSample()
	fills := FillWatch{NotMissing: notMissing}
	for batch, err := range examples.Scan(ctx) {
		if err != nil {
			return nil, err
		}
		if err := s.inputs.add(batch.Inputs, batch); err != nil {
			return nil, err
		}
		if err := s.targets.add(batch.Targets, batch); err != nil {
			return nil, err
		}
		width := s.inputs.encodedWidth(style) + s.targets.encodedWidth(Style{})
		limit := sampleRows(width)
		if whole {
			limit = math.MaxInt
			if err := checkMemory(examples, s.Rows+batch.Rows, width); err != nil {
				return nil, err
			}
		}
		times, err := batch.Times()
		if err != nil {
			return nil, err
		}
		s.Sample.add(Raw{Inputs: s.inputs.raw, Targets: s.targets.raw, Weights: batch.Weights}, batch.Group, times, s.Rows, limit)
		s.Rows, s.weight = s.Rows+batch.Rows, s.weight+weightOf(batch.Weights, batch.Rows)
		fills.Add(batch)
	}
	if err := fills.Err(); err != nil {
		return nil, err
	}
	if err := s.inputs.checkFilled(examples.Name()); err != nil {
		return nil, err
	}
	s.inputs.sortLevels(s.Sample.inputs.Mat)
	s.targets.sortLevels(s.Sample.targets.Mat)
	return s, nil
}

// weightOf returns the sum of the weights of so many rows, which may have none.
func weightOf(weights []float64, rows int) float64 {
	if weights == nil {
		return float64(rows)
	}
	return metric.Sum(weights)
}

func checkMemory(examples *intake.Examples, rows, width int) error {
	const maxValues = 1 << 28
	if rows*width > maxValues {
		return fmt.Errorf("%s has more than %d million values, the most that are held in memory; use fewer rows, or the instant method, which streams",
			examples.Name(), maxValues/1_000_000)
	}
	return nil
}

// A census sums up the inputs, or the targets.
type census struct {
	*Side
	// moments has an entry for each plane. Counts has the rows of each level of each field, and masses their weight.
	moments []moments
	counts  [][]int
	masses  [][]float64
	// raw is the last batch.
	raw     simd.Mat
	scratch []float64
}

func newCensus(fields []dataset.Field) *census {
	side := newSide(fields, make([]spec.Domain, len(fields)))
	return &census{
		Side: side, moments: make([]moments, side.Width()),
		counts: make([][]int, len(fields)), masses: make([][]float64, len(fields)),
	}
}

// encodedWidth returns about how many planes the fields take as features.
func (c *census) encodedWidth(style Style) int {
	width := c.Width()
	for _, counts := range c.counts {
		if style.isFactor(counts) && len(counts) > manyLevels {
			counts = counts[:fewLevels]
		}
		width += len(counts)
	}
	return width
}

func (c *census) add(columns []dataset.Column, batch *intake.Batch) error {
	c.raw = c.raw.Reuse(c.Width(), batch.Rows)
	err := c.read(c.raw, columns, func(field, row int, level string) (int, error) {
		domain := &c.domains[field]
		if len(domain.Levels) == MaxLevels {
			return 0, fmt.Errorf("%s, column %q: %q is one more than the limit of %d categories or classes; leave the column out, or merge its rare values",
				batch.Place(row), c.Fields[field].Name, level, MaxLevels)
		}
		level = strings.Clone(level)
		c.levels[field][level] = len(domain.Levels)
		domain.Levels, c.counts[field] = append(domain.Levels, level), append(c.counts[field], 0)
		c.masses[field] = append(c.masses[field], 0)
		return len(domain.Levels) - 1, nil
	})
	if err != nil {
		return err
	}
	c.scratch = append(c.scratch[:0], make([]float64, batch.Rows)...)
	for i, field := range c.Fields {
		for p := c.starts[i]; p < c.starts[i+1]; p++ {
			if row := c.moments[p].add(c.raw.Row(p), batch.Weights, c.scratch); row >= 0 {
				return fmt.Errorf("%s, column %q: %g is beyond the limit of %g; if it marks a missing value, name it in --missing",
					batch.Place(row), field.Name, c.raw.At(p, row), maxMagnitude)
			}
		}
		if _, hasEmpty := c.levels[i][""]; hasEmpty || hasGaps(c.raw.Row(c.starts[i])) {
			c.domains[i].Gaps = true
		}
		if field.Kind == dataset.Text {
			for row, level := range c.raw.Row(c.starts[i]) {
				c.counts[i][int(level)]++
				c.masses[i][int(level)] += metric.WeightOf(batch.Weights, row)
			}
		}
	}
	return nil
}

// checkFilled fails if a field is missing in every row.
func (c *census) checkFilled(source string) error {
	for i, d := range c.domains {
		if d.Gaps && (c.moments[c.starts[i]].count == 0 || len(d.Levels) == 1) {
			return fmt.Errorf("%s, column %q has no value in any row; leave it out with --ignore", source, c.Fields[i].Name)
		}
	}
	return nil
}

// moments are the range, mean and variance of a plane's values, and their total weight and count.
type moments struct {
	low, high, mean, variance, weight float64
	count                             int
}

// add takes in more values, with any weights, by Chan's pairwise update. It returns the place of a value that is too large, or -1.
func (m *moments) add(all, weights, scratch []float64) int {
	values := all
	if hasGaps(all) {
		values, weights = Present(all), presentWeights(all, weights)
	}
	if len(values) == 0 {
		return -1
	}
	scratch = scratch[:len(values)]
	if m.count == 0 {
		*m = moments{low: values[0], high: values[0], mean: values[0]}
	}
	low, high, shift := m.low, m.high, 0.0
	for _, x := range values {
		if math.Abs(x) > maxMagnitude {
			return slices.Index(all, x)
		}
		if x < low {
			low = x
		} else if x > high {
			high = x
		}
		shift += x - m.mean
	}
	weight := weightOf(weights, len(values))
	shift /= weight
	if weights != nil {
		shift = 0
		for i, x := range values {
			shift += weights[i] / weight * (x - m.mean)
		}
	}
	simd.Affine(scratch, values, -(m.mean + shift), 1, 0)
	scatter := simd.Dot(scratch, scratch) / weight
	if weights != nil {
		scatter = 0
		for i, x := range scratch {
			scatter += weights[i] / weight * x * x
		}
	}
	share := weight / (m.weight + weight)
	variance := (1-share)*m.variance + share*(scatter+(1-share)*shift*shift)
	*m = moments{low, high, m.mean + share*shift, variance, m.weight + weight, m.count + len(values)}
	return -1
}
