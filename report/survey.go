package report

import (
	"cmp"
	"context"
	"image/color"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
)

const (
	// A sample has at most sampleRows rows and sampleCells numbers.
	sampleRows, sampleCells = 5000, 1 << 22
	worstRows               = 10
	// level is the probability of the intervals that are checked.
	level = 0.95
)

// A survey is how the model does on one set of rows, in bounded memory.
type survey struct {
	path, name, role string
	colour           color.NRGBA
	newel.Score
	stairs []newel.Score
	// sample is in random order, and worst has the largest loss first.
	sample, worst []example
	loss          float64
	// outside counts the rows with an input beyond its training range.
	outside int
	// isOutOfFold says that the predictions are the folds', and not the model's own.
	isOutOfFold bool
	// For each target, covered counts the rows within its interval. Misses sums its misses, and logSquares a logged one's squared log ratios.
	covered    []int
	misses     []complex128
	logSquares []float64
	// weight is that of all the rows, by which those sums are weighted.
	weight float64
	recording

	seen   int
	random *rand.Rand
}

// An example is one row. A classifier has its scores as predicted, and the number of its class as actual.
type example struct {
	inputs, predicted, actual []float64
	// weight is the row's, or 1.
	weight float64
	// bounds has the ends of each target's interval, if the row has its own. It is not kept.
	bounds []float64
	// loss is the squared error, with each target standardised, or the lead of the best wrong class.
	loss  float64
	place string
}

func (e example) clone() example {
	e.inputs, e.predicted, e.actual = slices.Clone(e.inputs), slices.Clone(e.predicted), slices.Clone(e.actual)
	e.bounds = nil
	return e
}

// A visitor is shown each row of a table, with its number from 0.
type visitor func(row int, e example, place func() string)

// blankSurvey returns a survey that has no rows yet.
func (r *report) blankSurvey(data newel.Data, score newel.Score) *survey {
	targets := len(r.targets)
	return &survey{
		path: data.Source.Name(), name: clip(filepath.Base(data.Source.Name()), 60), Score: score, random: rand.New(rand.NewPCG(0, 0)),
		covered: make([]int, targets), misses: make([]complex128, targets), logSquares: make([]float64, targets),
	}
}

// newSurvey runs the model on some data. Visit may be nil.
func (r *report) newSurvey(ctx context.Context, data newel.Data, options newel.EvaluateOptions, visit visitor) (*survey, error) {
	scores, err := r.model.Evaluate(ctx, data, options)
	if err != nil {
		return nil, err
	}
	s := r.blankSurvey(data, scores[slices.IndexFunc(scores, func(s newel.Score) bool { return s.Units == r.Chosen })])
	s.stairs = scores
	examples, err := intake.Data(data).Match(r.Model, true)
	if err != nil {
		return nil, err
	}
	if r.Signal == nil {
		err = r.surveyRows(ctx, s, encode.NewCoder(r.Model), examples, visit)
	} else {
		err = r.surveyRecord(ctx, s, encode.NewCoder(r.Model), examples)
	}
	s.shuffle()
	return s, err
}

func (s *survey) shuffle() {
	s.random.Shuffle(len(s.sample), func(i, j int) { s.sample[i], s.sample[j] = s.sample[j], s.sample[i] })
}

// relativeError returns the root mean square of a logged target's log ratios.
func (s *survey) relativeError(target column) float64 {
	return math.Sqrt(s.logSquares[target.index] / s.weight)
}

// rate returns the root mean square of a numeric target's misses.
func (s *survey) rate(target column) float64 {
	if target.isRelative {
		return s.relativeError(target)
	}
	return s.Targets[target.index].RMSE
}

func (r *report) surveyRows(ctx context.Context, s *survey, coder *encode.Coder, examples *intake.Examples, visit visitor) error {
	for raw, err := range coder.ScanRaw(ctx, examples) {
		if err != nil {
			return err
		}
		s.outside += coder.Inputs.CountOutside(raw.Inputs)
		x, y := raw.Inputs.Transposed(), raw.Targets.Transposed()
		predicted, err := r.predict(x)
		if err != nil {
			return err
		}
		bounds, err := r.bound(x, r.bandLevel())
		if err != nil {
			return err
		}
		for row := range x.Rows {
			place := func() string { return raw.Batch.Place(row) }
			e := example{inputs: x.Row(row), predicted: predicted.Row(row), actual: y.Row(row), bounds: bounds.Row(row)}
			e.weight = metric.WeightOf(raw.Weights, row)
			if visit != nil {
				visit(s.seen, e, place)
			}
			r.add(s, e, place)
		}
	}
	return nil
}

func (r *report) predict(x simd.Mat) (simd.Mat, error) {
	y := simd.Dense(x.Rows, r.model.OutputWidth(), make([]float64, x.Rows*r.model.OutputWidth()))
	return y, r.model.Predict(y.Data, x.Data)
}

// bound returns the rows' intervals of some probability. They are empty if that is 0.
func (r *report) bound(x simd.Mat, probability float64) (simd.Mat, error) {
	if probability == 0 {
		return simd.Dense(x.Rows, 0, nil), nil
	}
	width := 2 * len(r.targets)
	bounds := simd.Dense(x.Rows, width, make([]float64, x.Rows*width))
	return bounds, r.model.Intervals(bounds.Data, x.Data, probability)
}

// covers reports whether a row's interval holds one of its targets.
func (r *report) covers(e example, t int) bool {
	target := r.targets[t]
	switch size := cmplx.Abs(target.residual(e)); {
	case len(e.bounds) == 0:
		return r.radii != nil && size <= r.radii[t]
	case target.width == 2:
		return size <= e.bounds[2*t+1]
	}
	return e.bounds[2*t] <= e.actual[target.at] && e.actual[target.at] <= e.bounds[2*t+1]
}

// add takes in a row, and copies it if it is among the worst or is drawn for the sample.
func (r *report) add(s *survey, e example, place func() string) {
	e.loss = r.tally(s, e)
	s.keepIfWorst(e, place)
	size := min(sampleRows, sampleCells/(len(e.inputs)+2*len(e.predicted)))
	s.seen++
	if s.seen <= size {
		s.sample = append(s.sample, e.clone())
	} else if at := s.random.IntN(s.seen); at < size {
		s.sample[at] = e.clone()
	}
}

// tally adds a row to the survey's sums, and returns its loss.
func (r *report) tally(s *survey, e example) (loss float64) {
	if r.Classes() != nil {
		class, rival := int(e.actual[0]), math.Inf(-1)
		for k, score := range e.predicted {
			if k != class {
				rival = max(rival, score)
			}
		}
		return rival - e.predicted[class]
	}
	for t, target := range r.targets {
		miss := target.miss(e)
		s.misses[t] += complex(e.weight, 0) * miss
		if target.isLogged {
			ratio := target.logRatio(e)
			s.logSquares[t] += e.weight * ratio * ratio
		}
		if r.covers(e, t) {
			s.covered[t]++
		}
		size := cmplx.Abs(miss) / target.spread
		loss += size * size
	}
	s.loss += loss
	s.weight += e.weight
	return loss
}

func (s *survey) keepIfWorst(e example, place func() string) {
	if len(s.worst) == worstRows && e.loss <= s.worst[worstRows-1].loss {
		return
	}
	e.place = place()
	s.worst = append(s.worst, e.clone())
	slices.SortStableFunc(s.worst, func(a, b example) int { return cmp.Compare(b.loss, a.loss) })
	s.worst = s.worst[:min(worstRows, len(s.worst))]
}

// shown returns the rows to plot: a sample, and the worst, which a sample would miss.
func (s *survey) shown() []example {
	const most = 1200
	if s.Rows <= min(most, len(s.sample)) {
		return s.sample
	}
	return slices.Concat(s.sample[:min(most, len(s.sample))], s.worst)
}
