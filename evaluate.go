package newel

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/newel-ml/newel/internal/model/describe"
	"github.com/newel-ml/newel/internal/numeric/metric"
	"github.com/newel-ml/newel/internal/numeric/simd"
	"github.com/newel-ml/newel/internal/support/parallel"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/internal/table/intake"
	"github.com/newel-ml/newel/internal/table/predict"
)

// A Score is how well a stair predicts some data, in the targets' units. Its means are weighted, if the data has weights.
type Score struct {
	Units  int `json:"units"`
	Params int `json:"params"`
	Rows   int `json:"rows"`
	// Family is the stair's, as in a [Stair].
	Family string `json:"family"`
	// Weights names the column that weighed them, if one did.
	Weights string `json:"weights,omitempty"`
	// MSE is the mean of |error|² over rows and targets, and RMSE its root. A classifier's are those of its scores.
	MSE     float64       `json:"mse"`
	RMSE    float64       `json:"rmse"`
	Targets []TargetScore `json:"targets,omitempty"`
	*ClassScore
	*SignalScore
	// Notes says what was left out of the data.
	Notes []string `json:"-"`
}

// A TargetScore is the error in one numeric target.
type TargetScore struct {
	Name string  `json:"name"`
	MSE  float64 `json:"mse"`
	RMSE float64 `json:"rmse"`
	// MAE, Median and Max are of the error's modulus. Past 262,144 rows the median is a sample's.
	MAE    float64 `json:"mae"`
	Median float64 `json:"median"`
	Max    float64 `json:"max"`
	// R2 is the share of the target's variance that the model explains, or 0 if it has none.
	R2 float64 `json:"r2"`
}

// A ClassScore is how well a classifier does.
type ClassScore struct {
	// Accuracy is the share of the rows that get the right label. Always naming the commonest class would get the share Commonest.
	Accuracy  float64 `json:"accuracy"`
	Commonest float64 `json:"commonest"`
	// LogLoss is the mean of -log p, for the probability p of each row's class, taken to be at least 1e-15.
	LogLoss float64 `json:"log_loss"`
	// AUC is the area under the ROC curve, or with more than two classes its mean for each against the rest.
	// It is nil if the rows are all of one class. Past two million scores it is a sample's.
	AUC     *float64 `json:"auc"`
	Classes []string `json:"classes"`
	// Confusion[i][j] counts the rows of class i that were given label j, whatever their weights.
	Confusion [][]int `json:"confusion"`
}

// EvaluateOptions say what Evaluate scores.
type EvaluateOptions struct {
	// AllStairs scores every stair, smallest first, and not just the one in use.
	AllStairs bool
	// Band, unless it is zero, gives a signal's score its ACLR.
	Band Band
	// Threads is the most that work at once, or 0 for one per CPU.
	Threads int
}

// Evaluate compares the model's predictions with the data's targets, in one pass.
// With AllStairs it leaves out any other stair that overflows on the data.
//
// A signal's data is one record, which is held in memory. A predistorter
// is scored on its amplifier's record, by how well it recovers the input from the output.
func (m *Model) Evaluate(ctx context.Context, data Data, options EvaluateOptions) (_ []Score, err error) {
	defer parallel.Recover(&err)
	if err := options.Band.check(m.spec); err != nil {
		return nil, err
	}
	examples, err := data.match(m.spec, true)
	if err != nil {
		return nil, err
	}
	var tallies []*tally
	for _, stair := range m.spec.Stairs {
		if stair.Units == m.Units() {
			tallies = append(tallies, newTally(m))
		} else if options.AllStairs {
			tallies = append(tallies, newTally(newModel(predict.New(m.spec, stair.Units))))
		}
	}
	var notes []string
	pool := parallel.NewPool(options.Threads)
	if m.spec.Signal == nil {
		notes, err = m.evaluateRows(ctx, examples, tallies, pool)
	} else {
		notes, err = m.evaluateSignal(ctx, intake.Data(data).Name(), examples, tallies, options.Band, pool)
	}
	if err != nil {
		return nil, err
	}
	if name := m.spec.Schema.Weights; name != "" && data.Weights == "" {
		notes = append(notes, fmt.Sprintf("the fit weighed its rows by column %q, and these scores weigh all rows alike", name))
	}
	notes = append(notes, m.scoreNotes()...)
	var scores []Score
	for _, t := range tallies {
		if !t.overflowed {
			scores = append(scores, t.score(pool, append(examples.Notes(), notes...)))
			scores[len(scores)-1].Weights = examples.Schema().Weights
		}
	}
	return scores, nil
}

func (m *Model) evaluateRows(ctx context.Context, examples *intake.Examples, tallies []*tally, pool *parallel.Pool) ([]string, error) {
	var predictions, targets simd.Mat
	var unseen encode.UnseenCount
	inputs := m.predictor.Coder.Inputs
	for batch, err := range examples.Scan(ctx) {
		if err != nil {
			return nil, err
		}
		predictions = predictions.Reuse(m.OutputWidth(), batch.Rows)
		targets = targets.Reuse(m.predictor.Coder.Targets.Width(), batch.Rows)
		if err := m.predictor.Coder.Targets.Read(targets, batch.Targets, batch.Place); err != nil {
			return nil, err
		}
		for _, t := range tallies {
			look := func(_ int, raw simd.Mat) {
				if t.model == m {
					unseen.Add(inputs, raw)
				}
			}
			if err := t.model.predictor.Batch(pool, predictions, batch, look); err != nil {
				return nil, err
			}
			if rows := predict.Overflows(predictions); rows != nil && t.model == m {
				return nil, fmt.Errorf("%s: the model overflows on this row, which is far outside its training range", batch.Place(rows[0]))
			} else if rows != nil {
				t.overflowed = true
			}
			t.add(pool, predictions, targets, batch.Weights)
		}
	}
	return unseen.Notes(inputs), nil
}

// A tally gathers one stair's errors.
type tally struct {
	model      *Model
	rows       int
	overflowed bool
	// errors has an entry for each numeric target.
	errors    []metric.Errors
	confusion [][]int
	classes   metric.Classes
	signal    *SignalScore
}

func newTally(m *Model) *tally {
	t := &tally{model: m}
	if m.spec.Classes() == nil {
		t.errors = make([]metric.Errors, len(m.spec.Outputs))
	}
	for range m.spec.Classes() {
		t.confusion = append(t.confusion, make([]int, len(m.spec.Classes())))
	}
	return t
}

func (t *tally) add(pool *parallel.Pool, predictions, targets simd.Mat, weights []float64) {
	t.rows += targets.Cols
	if t.confusion == nil {
		side := t.model.predictor.Coder.Targets
		pool.For(len(t.errors), func(i int) { t.errors[i].Add(side.Planes(predictions, i), side.Planes(targets, i), weights) })
		return
	}
	classes := make([]int, predictions.Cols)
	for row, class := range targets.Row(0) {
		classes[row] = int(class)
		t.confusion[classes[row]][metric.Winner(predictions, row)]++
	}
	t.classes.Add(predictions, classes, weights)
}

func (t *tally) score(pool *parallel.Pool, notes []string) Score {
	m := t.model
	s := Score{Units: m.predictor.Stair.Units, Params: m.predictor.Stair.Params, Rows: t.rows, SignalScore: t.signal, Notes: notes}
	s.Family = describe.FamilyOf(m.spec, m.predictor.Stair)
	for i := range t.errors {
		s.MSE += t.errors[i].MSE() / float64(len(t.errors))
	}
	if t.confusion == nil {
		s.Targets = parallel.Map(pool, len(t.errors), func(i int) TargetScore {
			e := &t.errors[i]
			return TargetScore{
				Name: m.spec.Schema.Targets[i].Name, MSE: e.MSE(), RMSE: math.Sqrt(e.MSE()),
				MAE: e.MAE(), Median: e.Median(), Max: e.Max(), R2: e.R2(),
			}
		})
	}
	if t.confusion != nil {
		s.MSE = t.classes.MSE()
		s.ClassScore = &ClassScore{
			Accuracy: t.classes.Accuracy(), Commonest: t.classes.Commonest(), LogLoss: t.classes.LogLoss(), AUC: metric.AUC(&t.classes),
			Classes: slices.Clone(m.spec.Classes()), Confusion: t.confusion,
		}
	}
	s.RMSE = math.Sqrt(s.MSE)
	return s
}
