package report_test

import (
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/dataset"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/internal/table/encode"
	"github.com/newel-ml/newel/report"
	"github.com/newel-ml/newel/spec"
)

// noise is the size of the errors in observed, which is what the test models claim for themselves.
const noise = 0.1

// observed returns the model's own predictions as data, with noise, after spoil has had its way with the rows.
func observed(t *testing.T, model *newel.Model, rows int, spoil func(x, y []float64)) newel.Data {
	m, random := model.Spec(), rand.New(rand.NewPCG(uint64(rows), 0))
	x, y := encode.RandomRows(m, rows), make([]float64, rows*model.OutputWidth())
	if err := model.Predict(y, x); err != nil {
		t.Fatal(err)
	}
	for i := range y {
		y[i] += noise * random.NormFloat64()
	}
	if spoil != nil {
		spoil(x, y)
	}
	if m.Classes() != nil {
		var winners []float64
		for scores := range slices.Chunk(y, model.OutputWidth()) {
			winners = append(winners, float64(slices.Index(scores, slices.Max(scores))))
		}
		y = winners
	}
	return newel.Data{Source: tableOf(t, m.Schema.Inputs, m.Inputs, x, rows), Targets: tableOf(t, m.Schema.Targets, m.Targets, y, rows)}
}

func tableOf(t *testing.T, fields []dataset.Field, domains []spec.Domain, values []float64, rows int) *dataset.Table {
	columns := make([]dataset.Column, len(fields))
	for range rows {
		for i := range columns {
			c := &columns[i]
			switch c.Field = fields[i]; c.Kind {
			case dataset.Text:
				c.Text = append(c.Text, domains[i].Levels[int(values[0])])
			case dataset.Complex:
				c.Re, c.Im, values = append(c.Re, values[0]), append(c.Im, values[1]), values[1:]
			default:
				c.Re = append(c.Re, values[0])
			}
			values = values[1:]
		}
	}
	table, err := dataset.NewTable("<script>rows.csv", columns...)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func write(t *testing.T, model *newel.Model, options report.Options) string {
	t.Helper()
	var page strings.Builder
	if err := report.Write(t.Context(), &page, model, options); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func TestEachKindOfModelGetsItsPlots(t *testing.T) {
	want := map[string][]string{
		"reals":     {"Staircase", "Predicted against actual", "Residuals", "Inputs"},
		"complexes": {"Complex plane", "Residuals"},
		"classes":   {"Confusion matrix", "Margins", "ROC curve"},
		"amplifier": {"Spectra", "AM/AM", "AM/PM", "Staircase"},
		"causal":    {"Spectra", "Transfer curve"},
	}
	for _, c := range append(testkit.Cases(t), testkit.Signals(t)...) {
		page := write(t, c.Model, report.Options{Train: observed(t, c.Model, 80, nil), Test: observed(t, c.Model, 1, nil)})
		for _, title := range want[c.Name] {
			if !slices.Contains(matches(`<h3>(.*?)</h3>`, page), title) {
				t.Errorf("%s has no %s", c.Name, title)
			}
		}
		if flaws := matches(`(.{0,40}(?:NaN|Inf\b|ZgotmplZ|%!|<script|<img|\x{202e}))`, page); flaws != nil {
			t.Errorf("%s has %q", c.Name, flaws[0])
		}
	}
}

func TestALargeKernelModelIsDescribed(t *testing.T) {
	model := testkit.Load(t, testkit.Kernels(3, 1000, spec.Square))
	page := write(t, model, report.Options{Train: observed(t, model, 80, nil)})
	wants := []string{"Input read by the logarithm: col1.", "Input read by the square root: col2.", "Target read by the square root: y."}
	for _, kernel := range network.Kernels() {
		wants = append(wants, "1,000 "+string(kernel.Kind)+" kernel units")
	}
	for _, want := range wants {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

// honest returns a model whose stated errors are those that observed gives it.
func honest() *spec.Model {
	m := testkit.Layer(network.Tanh, false, 2, 3)
	m.Rows, m.Outputs[0].Scale = 1000, 10
	m.Stairs[0].HeldOut = &spec.HeldOut{Rows: 1000, MSE: []float64{noise * noise}, Coverage: []float64{0.95}, Radii: [][]float64{{1.96 * noise}}}
	return m
}

func TestChecksNameWhatIsWrong(t *testing.T) {
	const worse, narrow = "The test is worse than expected", "The intervals are too narrow"
	each := func(change func(i int, x, y []float64)) func(x, y []float64) {
		return func(x, y []float64) {
			for i := range y {
				change(i, x[2*i:], y[i:])
			}
		}
	}
	for name, c := range map[string]struct {
		model func(*spec.Model)
		rows  func(x, y []float64)
		want  []string
	}{
		"nothing": {},
		"drift":   {rows: each(func(_ int, _, y []float64) { y[0] += noise / 2 }), want: []string{"The predictions are offset"}},
		"typo":    {rows: func(_, y []float64) { y[7] += 5 }, want: []string{worse, "A few rows dominate the error"}},
		"noise":   {rows: each(func(i int, _, y []float64) { y[0] += 30 * math.Sin(float64(i*i)) }), want: []string{"Explains little", worse, narrow}},
		"range":   {model: func(m *spec.Model) { m.Inputs[0].High[0] = 1 }, want: []string{"Outside the training range"}},
		"overfit": {model: func(m *spec.Model) { m.Stairs[0].TrainMSE[0] /= 100 }, want: []string{"Much closer on the training rows"}},
	} {
		m := honest()
		if c.model != nil {
			c.model(m)
		}
		page := write(t, testkit.Load(t, m), report.Options{Test: observed(t, testkit.Load(t, honest()), 500, c.rows)})
		if diff := cmp.Diff(c.want, warnings(page)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if name == "typo" && !strings.HasSuffix(matches(`<td>(.*?, row \d+)</td>`, page)[0], "row 8") {
			t.Error("the mistyped row is not listed first")
		}
	}
}

func TestTrainingRowsAreNotPassedOffAsATest(t *testing.T) {
	data := observed(t, testkit.Load(t, honest()), 100, nil)
	fit, err := newel.Fit(t.Context(), data, newel.Options{Method: newel.SSF, Units: new(1)})
	if err != nil {
		t.Fatal(err)
	}
	page := write(t, fit.Model, report.Options{Test: data})
	if strings.Contains(page, "Test RMSE") || !strings.Contains(page, "Not tried on unseen rows") {
		t.Error("the page takes the training rows for test rows")
	}
}

func TestASignalIsScoredInDecibels(t *testing.T) {
	m := testkit.Signal(0, 0, 0, dataset.Complex)
	model := testkit.Load(t, m)
	var power float64
	data := observed(t, model, 20_000, func(_, y []float64) {
		for _, part := range y {
			power += 2 * part * part / float64(len(y))
		}
	})
	var got float64
	if _, err := fmt.Sscan(matches(`Test NMSE</dt><dd>(.*?) dB`, write(t, model, report.Options{Test: data}))[0], &got); err != nil {
		t.Fatal(err)
	}
	if want := 10 * math.Log10(2*noise*noise/power); math.Abs(got-want) > 0.1 {
		t.Errorf("the NMSE is %g dB, want %g", got, want)
	}
}

func TestThePageStaysSmall(t *testing.T) {
	// Complex targets draw the most points, and long names full of markup take the most bytes.
	m := testkit.Layer(network.Tanh, true, 110, 1)
	for i := range m.Inputs {
		m.Schema.Inputs[i].Name = fmt.Sprint(i, strings.Repeat(`"`, 1000))
	}
	stair := &m.Stairs[0]
	for k := 1; k < 110; k++ {
		output := m.Outputs[0]
		output.Column = k
		m.Schema.Targets = append(m.Schema.Targets, dataset.Field{Name: fmt.Sprint(-k, strings.Repeat("&", 1000)), Kind: dataset.Complex})
		m.Targets, m.Outputs = append(m.Targets, m.Targets[0]), append(m.Outputs, output)
		stair.Out, stair.TrainMSE = append(stair.Out, stair.Out[:4]...), append(stair.TrainMSE, 1)
	}
	model := testkit.Load(t, m)
	page := write(t, model, report.Options{Train: observed(t, model, 6000, nil), Test: observed(t, model, 2000, nil)})
	if t.Log(len(page), "bytes"); len(page) > 2_000_000 {
		t.Fail()
	}
}

func TestInABrowser(t *testing.T) {
	testkit.Need(t, "chromium", "--version")
	cases, dir := testkit.Cases(t), t.TempDir()
	model := cases[slices.IndexFunc(cases, func(c testkit.Case) bool { return c.Name == "reals" })].Model
	page := write(t, model, report.Options{Train: observed(t, model, 50, nil)})

	// Without the policy a script that had slipped in would run. This one then says what the browser made of the page.
	const probe = `<script>document.title = JSON.stringify({
		scripts: document.scripts.length, links: document.querySelectorAll("[src], [href]").length,
		drawn: [...document.querySelectorAll("details[open] svg")].filter(s => s.clientWidth > 100 && s.getBBox().height > 100).length,
		overflows: document.body.scrollWidth > innerWidth, named: document.body.innerText.includes("</svg></style><script>oops()")})</script>`
	page = regexp.MustCompile(`<meta http-equiv.*`).ReplaceAllString(page, "")
	if err := os.WriteFile(filepath.Join(dir, "page.html"), []byte(page+probe), 0o666); err != nil {
		t.Fatal(err)
	}
	command := []string{"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom"}
	if os.Geteuid() == 0 {
		command = append(command, "--no-sandbox")
	}
	dom := testkit.Run(t, dir, append(command, "file://"+filepath.Join(dir, "page.html"))...)
	// Each of 2 targets has 3 plots, the staircase is 1, and the first target's response curves are 6.
	want := []string{`{"scripts":1,"links":0,"drawn":13,"overflows":false,"named":true}`}
	if diff := cmp.Diff(want, matches(`<title>(.*?)</title>`, dom)); diff != "" {
		t.Error(diff)
	}
}

func TestASignalsEdgesRaiseNoWarning(t *testing.T) {
	model := testkit.Load(t, testkit.Signal(0, 0, 0, dataset.Complex))
	for sample, want := range map[int]bool{3: false, 1000: true} {
		data := observed(t, model, 2000, func(_, y []float64) { y[2*sample] += 10 })
		if got := slices.Contains(warnings(write(t, model, report.Options{Test: data})), "A few rows dominate the error"); got != want {
			t.Errorf("with a glitch at sample %d the warning is %v", sample, got)
		}
	}
}
