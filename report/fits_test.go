package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/report"
)

// A law gives a row its inputs and then its target. Place runs evenly from 0 to 1 over the rows.
type law func(place float64, random *rand.Rand) []float64

// rows draws a table from a law, in an order that is no slow process.
func (l law) rows(t *testing.T, count int) newel.Data {
	random := rand.New(rand.NewPCG(uint64(count), 1))
	var columns []dataset.Column
	for _, row := range random.Perm(count) {
		for i, x := range l(float64(row)/float64(count-1), random) {
			if i == len(columns) {
				columns = append(columns, dataset.Column{Name: fmt.Sprint("c", i), Kind: dataset.Real})
			}
			columns[i].Re = append(columns[i].Re, x)
		}
	}
	table, err := dataset.NewTable("rows.csv", columns...)
	if err != nil {
		t.Fatal(err)
	}
	return newel.Data{Source: table}
}

// fitted returns a fit, and the page that the command would write for it.
func fitted(t *testing.T, train, test newel.Data, options newel.Options) (*newel.Result, string) {
	t.Helper()
	fit, err := newel.Fit(t.Context(), train, options)
	if err != nil {
		t.Fatal(err)
	}
	return fit, write(t, fit.Model, report.Options{Train: train, OutOfFold: fit.OutOfFold, Validation: options.Validation, Test: test})
}

func warnings(page string) []string { return matches(`<li class="warning"><b>(.*?)\.</b>`, page) }

func curveOf(f func(x float64) float64, noise float64) law {
	return func(x float64, random *rand.Rand) []float64 { return []float64{x, f(x) + noise*random.NormFloat64()} }
}

func lineOf(start, rise, noise float64) law {
	return curveOf(func(x float64) float64 { return start + rise*x }, noise)
}

// labelsOf draws a label by its logit, from the first of three inputs.
func labelsOf(slope, offset float64) law {
	return func(_ float64, random *rand.Rand) []float64 {
		row := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), 0}
		if random.Float64()*(1+math.Exp(-slope*row[0]-offset)) < 1 {
			row[3] = 1
		}
		return row
	}
}

// battery is a cell's voltage, which falls off a cliff when it is empty.
var battery = curveOf(func(charge float64) float64 { return 3.15 + 0.2*charge - 0.64*math.Exp(-50*charge) }, 0.002)

var (
	linear     = newel.Options{Units: new(0)}
	logistic   = newel.Options{Units: new(0), Classify: true}
	memorising = newel.Options{Method: newel.Instant, Units: new(100), Ridge: new(1e-7), Classify: true}
)

func TestEachCheckFailsOnAFitThatDeservesIt(t *testing.T) {
	const (
		dominated, pattern, little = "A few rows dominate the error", "The residuals have a pattern", "Explains little"
		worse, offset, narrow      = "The test is worse than expected", "The predictions are offset", "The intervals are too narrow"
		closer, confuses           = "Much closer on the training rows", "Often confuses the classes"
	)
	line, none := lineOf(0, 1, 0.05), newel.Data{}
	beyond := law(func(x float64, random *rand.Rand) []float64 { return line(1.3*x, random) })
	// The folds hold out only some of 3,000 rows, and not the mistyped one.
	mistyped := law(func(x float64, random *rand.Rand) []float64 {
		row := line(x, random)
		if x == 0 {
			row[1] += 5
		}
		return row
	})
	scattered := law(func(x float64, random *rand.Rand) []float64 {
		return []float64{x, math.Exp(20*x + random.NormFloat64())}
	})
	bowl := curveOf(func(x float64) float64 { return x + 0.5*x*x }, 0.01)
	// The folds miss the ends of this curve by far more than its middle, but by next to nothing.
	clean := curveOf(func(x float64) float64 { return math.Exp(2 * x) }, 0)
	for name, c := range map[string]struct {
		train, test newel.Data
		options     newel.Options
		want        []string
	}{
		"a sound line":           {line.rows(t, 200), line.rows(t, 150), linear, nil},
		"a short test":           {line.rows(t, 200), line.rows(t, 8), linear, nil},
		"a test without noise":   {line.rows(t, 200), lineOf(0.005, 1, 0).rows(t, 50), linear, nil},
		"a slight bow":           {curveOf(func(x float64) float64 { return x + 0.01*x*x }, 0).rows(t, 60), none, linear, nil},
		"a wide scatter of logs": {scattered.rows(t, 300), scattered.rows(t, 1000), newel.Options{Units: new(0), Log: []string{"c1"}}, nil},
		"a sound classifier":     {labelsOf(4, 0).rows(t, 300), labelsOf(4, 0).rows(t, 200), logistic, nil},
		"a clean curve":          {clean.rows(t, 40), none, newel.Options{Method: newel.Instant, Units: new(8)}, []string{closer}},
		"a battery":              {battery.rows(t, 21), none, linear, []string{little, dominated}},
		"a battery as a test":    {lineOf(3.15, 0.2, 0.002).rows(t, 30), battery.rows(t, 21), linear, []string{little, worse, dominated}},
		"a mistyped row":         {mistyped.rows(t, 3000), none, linear, []string{dominated}},
		"a line through a bow":   {bowl.rows(t, 60), none, linear, []string{pattern}},
		"noise":                  {lineOf(0, 0, 1).rows(t, 60), none, linear, []string{little}},
		"drift":                  {line.rows(t, 200), lineOf(0.1, 1, 0.05).rows(t, 150), linear, []string{worse, offset, narrow}},
		"extrapolation":          {line.rows(t, 200), beyond.rows(t, 150), linear, []string{"Outside the training range"}},
		"random labels":          {labelsOf(0, 0).rows(t, 100), none, newel.Options{Classify: true, MaxUnits: new(2)}, []string{confuses}},
		"memorised labels":       {labelsOf(3, 0).rows(t, 80), none, memorising, []string{confuses, closer}},
		"a rare class":           {labelsOf(2, -5).rows(t, 2000), none, logistic, []string{"A class is mostly missed"}},
		"a test of six rows":     {labelsOf(9, 0).rows(t, 300), labelsOf(9, 0).rows(t, 6), logistic, []string{"Too few rows to judge"}},
		"other shares":           {labelsOf(3, 0).rows(t, 300), labelsOf(3, 1.5).rows(t, 1000), logistic, []string{"The probabilities are off", worse}},
	} {
		_, page := fitted(t, c.train, c.test, c.options)
		if diff := cmp.Diff(c.want, warnings(page)); diff != "" {
			t.Errorf("%s: %s%q", name, diff, matches(`<li.*</b>(.*)</li>`, page))
		}
	}
}

func TestTrainingRowsAreRecognisedHoweverTheyAreWeighed(t *testing.T) {
	var weighed law = func(x float64, random *rand.Rand) []float64 {
		return []float64{x, float64(random.IntN(4)), x + random.NormFloat64()/10}
	}
	for _, weights := range [][2]string{{"c1", ""}, {"c1", "c1"}, {"", "c1"}} {
		train := weighed.rows(t, 60)
		train.Weights = weights[0]
		fit, _ := fitted(t, train, newel.Data{}, newel.Options{Units: new(0), Inputs: []string{"c0"}})
		for rows, isTest := range map[int]bool{60: false, 61: true} {
			test := weighed.rows(t, rows)
			test.Weights = weights[1]
			if page := write(t, fit.Model, report.Options{Test: test}); strings.Contains(page, "Test RMSE") != isTest {
				t.Errorf("with the weights %q, %d rows should be a test: %v", weights, rows, isTest)
			}
		}
	}
}

func TestTheTrainingRowsOfAnExactFitAreRecognised(t *testing.T) {
	for name, exact := range map[string]law{"a line": lineOf(0.3, 1.7, 0), "a constant": lineOf(1, 0, 0)} {
		rows := exact.rows(t, 40)
		fit, _ := fitted(t, rows, newel.Data{}, newel.Options{MaxUnits: new(0)})
		page := write(t, fit.Model, report.Options{Test: rows})
		if isTest, hasNaN := strings.Contains(page, "Test RMSE"), strings.Contains(page, "NaN"); isTest || hasNaN {
			t.Errorf("%s: the page calls them a test: %v; it has a NaN: %v", name, isTest, hasNaN)
		}
	}
}

func TestTrainingRowsEarnNoTick(t *testing.T) {
	_, page := fitted(t, lineOf(0, 1, 0.05).rows(t, 30), newel.Data{}, newel.Options{Method: newel.SSF, Units: new(1)})
	if strings.Contains(page, "Explains the target") || !slices.Contains(warnings(page), "Not tried on unseen rows") {
		t.Error("a fit that no row has tested gets a tick")
	}
}

func TestTheConfusionMatrixIsOutOfFold(t *testing.T) {
	const rows = 80
	fit, page := fitted(t, labelsOf(3, 0).rows(t, rows), newel.Data{}, memorising)
	right := 0
	for _, cell := range matches(`<td class="right"[^>]*>(\d+)`, page) {
		count, _ := strconv.Atoi(cell) // the pattern has only digits
		right += count
	}
	if own := matches(`Training accuracy</dt><dd>(.*?)<`, page)[0]; own != "100.0%" {
		t.Errorf("the model has not memorised its rows: it labels %s right", own)
	}
	if held := fit.Model.Spec().Stair(100).HeldOut.Accuracy; right > 0.8*rows || right != int(math.Round(held*rows)) {
		t.Errorf("the matrix has %d of %d right, and the held-out accuracy is %g", right, rows, held)
	}
	if diff := cmp.Diff([]string{"ROC curve", "Calibration", "Margins", "Confusion matrix"}, matches(`<h3>(.*?)</h3>`, page)[:4]); diff != "" {
		t.Error(diff)
	}
}

func TestACurveComesFirstAndItsErrorsAreHeldOut(t *testing.T) {
	train := battery.rows(t, 21)
	for _, validation := range []newel.Data{{}, battery.rows(t, 31)} {
		_, page := fitted(t, train, newel.Data{}, newel.Options{Units: new(0), Validation: validation})
		want := []string{"c1 against c0", "Accuracy", "The model", "Largest errors on held-out rows", "Largest errors on training rows"}
		if diff := cmp.Diff(want, matches(`<h2>(.*?)</h2>`, page)); diff != "" {
			t.Error(diff)
		}
		if actual := matches(`<td>c1</td><td>(.*?)</td>`, page)[0]; !strings.HasPrefix(actual, "2.5") {
			t.Errorf("the worst row has a voltage of %s, and is not the empty cell", actual)
		}
	}
}

func TestPredictionsOfAnotherFitAreRefused(t *testing.T) {
	line := lineOf(0, 1, 0.05)
	fit, _ := fitted(t, line.rows(t, 30), newel.Data{}, linear)
	err := report.Write(t.Context(), new(strings.Builder), fit.Model, report.Options{Train: line.rows(t, 40), OutOfFold: fit.OutOfFold})
	if err == nil || !strings.Contains(err.Error(), "not those of these training rows") {
		t.Errorf("the error is %v", err)
	}
}

func TestALoggedTargetIsJudgedByItsRelativeError(t *testing.T) {
	const scatter = 0.0002
	decades := law(func(x float64, random *rand.Rand) []float64 {
		return []float64{x, math.Exp(20*x + scatter*random.NormFloat64())}
	})
	_, page := fitted(t, decades.rows(t, 200), decades.rows(t, 300), newel.Options{Units: new(0), Log: []string{"c1"}})
	errors := matches(`relative error</dt><dd>(.*?)%`, page)
	for _, text := range errors {
		if got, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(got/100/scatter-1) > 0.15 {
			t.Errorf("a relative error is %s%%", text)
		}
	}
	if len(errors) != 3 || warnings(page) != nil {
		t.Errorf("the page has the relative errors %q, and the warnings %q", errors, warnings(page))
	}
}

func TestALinearModelIsCalledSoInPlainNumbers(t *testing.T) {
	_, page := fitted(t, lineOf(2e5, 4e5, 12700).rows(t, 100), newel.Data{}, linear)
	if exponents := matches(`(\de(?:\+|&#43;)\d)`, page); exponents != nil || !strings.Contains(page, "A linear model, fitted by") {
		t.Errorf("the page has the exponents %q, and the subtitle %q", exponents, matches(`</h1>\s*<p>(.*?)</p>`, page))
	}
}
