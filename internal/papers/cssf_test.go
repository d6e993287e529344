package papers

import (
	"encoding/xml"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/stat"

	"github.com/newel-ml/newel/dataset"
)

// The wanted values are NumPy's, from the equations as the paper prints them.
func TestCSSFFunctions(t *testing.T) {
	for _, c := range [][2]complex128{
		{teacherOutput([5]complex128{0.1 + 0.9i, 0.2 + 0.7i, 0.3 + 0.5i, 0.4 + 0.3i, 0.5 + 0.1i}), 95.354878655591 + 121.786366253140i},
		{spiralsOutput(0.37), -4.924019571424 - 3.880925238234i},
		{spiralsOutput(12.81), 3.617325128700 - 13.323038854769i},
	} {
		if cmplx.Abs(c[0]-c[1]) > 1e-10 {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}

func TestCSSFDrawsHaveThePapersRangesAndNoise(t *testing.T) {
	ofTeacher := func(x []complex128) complex128 { return teacherOutput([5]complex128(x)) }
	ofSpirals := func(x []complex128) complex128 { return spiralsOutput(real(x[0])) }
	for i, c := range []struct {
		columns          []dataset.Column
		truth            func([]complex128) complex128
		rows             int
		low, high, noise float64
	}{
		{teacher().Train(1), ofTeacher, 500, 0, 1, 0.01},
		{teacher().Test(1), ofTeacher, 1000, 0, 1, 0},
		{spirals().Train(1), ofSpirals, 1000, 0, 10, 0.01},
		{spirals().Test(1), ofSpirals, 1000, 10, 13, 0},
	} {
		var errors []float64
		for row := range c.columns[0].Len() {
			var values []complex128
			for _, column := range c.columns {
				values = append(values, complex(column.Re[row], column.Im[row]))
			}
			e := values[len(values)-1] - c.truth(values[:len(values)-1])
			errors = append(errors, real(e), imag(e))
		}
		x, noise := c.columns[0].Re, stat.StdDev(errors, nil)
		if len(x) != c.rows || math.Abs(slices.Min(x)-c.low) > 0.05 || math.Abs(slices.Max(x)-c.high) > 0.05 || math.Abs(noise-c.noise) > c.noise/10 {
			t.Errorf("case %d: %d rows from %g to %g, with noise %g", i, len(x), slices.Min(x), slices.Max(x), noise)
		}
	}
}

func TestSamplesDependOnTheSeedAlone(t *testing.T) {
	for _, s := range []Sample{teacher(), spirals()} {
		if !cmp.Equal(s.Train(1), s.Train(1)) || s.Train(1)[0].Re[0] == s.Train(2)[0].Re[0] || s.Train(1)[0].Re[0] == s.Test(1)[0].Re[0] {
			t.Errorf("%s: draws should repeat for a seed, and differ between seeds and from the test set", s.Name)
		}
	}
}

func TestCSSFRunScoresEveryStair(t *testing.T) {
	e, o := spiralsExperiment(), &Options{Quick: true, Seed: 1, Logf: t.Logf}
	fit := e.options(cSSF13, o)
	fit.MaxUnits, fit.Settings["max-steps"] = new(2), "50"
	run, err := e.run(t.Context(), fit, o, "")
	if err != nil || len(run.Stairs) != 2 || len(run.Outputs) != len(e.probes) || !run.monotone() {
		t.Fatalf("stairs %+v, error %v", run.Stairs, err)
	}
	for _, s := range run.Stairs { // The test range is where the spirals are largest.
		if s.Searches == 0 || s.Train <= 0 || s.Test <= s.Train || s.Median <= 0 {
			t.Errorf("stair %+v", s)
		}
	}
}

// Runs with the paper's own counts and times must give back its totals and ratios.
func TestCSSFReportFromSavedRuns(t *testing.T) {
	o := Options{Dir: t.TempDir(), Resume: true}
	if err := os.Mkdir(filepath.Join(o.Dir, "runs"), 0o777); err != nil {
		t.Fatal(err)
	}
	for _, e := range []cssfExperiment{teacherExperiment(), spiralsExperiment()} {
		for method := range cssfMethods {
			run := cssfRun{Outputs: e.probes}
			for i := range e.units {
				run.Stairs = append(run.Stairs, cssfStair{
					Units: i + 1, Searches: e.searches[method][i], Seconds: float64(e.seconds[method][i]), Train: 1 / float64(i+1), Test: math.Abs(float64(i - 3)),
				})
			}
			if _, err := measured(&o, e.runName(method), func() (cssfRun, error) { return run, nil }); err != nil {
				t.Fatal(err)
			}
		}
	}
	text, err := Paper{"c-ssf", reproduceCSSF}.Reproduce(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	text = strings.Join(strings.Fields(text), " ")
	for _, want := range []string{
		"| total | 600 (600) | 600 (600) | 1108 (1108) | 791 (791) |",
		"| total | 1600 (1600) | 1600 (1600) | 7409 (7409) | 1509 (1509) |",
		"(1.23 times) | 1.23 times, up to J = 6 | yes",
		"(3.2 times) | 3.15 times", "(2.3 times) | 2.28 times",
		"at J = 4 | at J = 4 and 4 | yes", "12 or 13 | at J = 4 and 4 | no",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
	for _, name := range []string{"figure-3.svg", "figure-4.svg", "figure-5.svg"} {
		svg, err := os.ReadFile(filepath.Join(o.Dir, name))
		if err != nil || xml.Unmarshal(svg, new(struct{})) != nil || !strings.Contains(string(svg), "C-SSF 1.3") || !strings.Contains(text, name) {
			t.Errorf("%s is missing, malformed or not linked: %v", name, err)
		}
	}
}
