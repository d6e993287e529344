package export_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/newel-ml/newel/export"
	"github.com/newel-ml/newel/internal/support/testkit"
)

// A trial is a folder with an export of every case, and each one's inputs in NAME.txt.
// A program that uses them prints lines of "NAME WHAT VALUE...", which check compares with the library.
type trial struct {
	*testing.T
	dir          string
	cases        []testkit.Case
	hasIntervals bool
}

func newTrial(t *testing.T, target export.Target, float bool, pattern string) trial {
	r := trial{t, t.TempDir(), append(testkit.Cases(t), testkit.Signals(t)...), target != export.MATLAB && target != export.ONNX}
	if float { // these are beyond its range
		r.cases = slices.DeleteFunc(r.cases, func(c testkit.Case) bool { return c.Name == "tails" || c.Name == "poles" })
	}
	for _, c := range r.cases {
		var code, rows strings.Builder
		if err := export.Write(&code, c.Model, target, export.Options{Name: c.Name, Float: float}); err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		for row := range slices.Chunk(c.X, c.Model.InputWidth()) {
			fmt.Fprintln(&rows, strings.Trim(fmt.Sprint(row), "[]"))
		}
		r.write(strings.ReplaceAll(pattern, "NAME", c.Name), code.String())
		r.write(c.Name+".txt", rows.String())
	}
	return r
}

func (r trial) write(name, text string) {
	path := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		r.Fatal(err)
	}
}

// driver copies a program from testdata. A line of it that has NAME is repeated for each case,
// one that has TABLE for each that is not a signal, one that has SIGNAL for each that is,
// and one that has BOUNDED for each that has intervals.
func (r trial) driver(from, to string) {
	text, err := os.ReadFile(filepath.Join("testdata", from))
	if err != nil {
		r.Fatal(err)
	}
	var program strings.Builder
	for line := range strings.Lines(string(text)) {
		if !regexp.MustCompile("NAME|TABLE|SIGNAL|BOUNDED").MatchString(line) {
			program.WriteString(line)
			continue
		}
		for _, c := range r.cases {
			word := "NAME"
			if !strings.Contains(line, word) {
				word = map[bool]string{false: "TABLE", true: "SIGNAL"}[isSignal(c)]
			}
			if !strings.Contains(line, word) && boundsOf(c) != nil {
				word = "BOUNDED"
			}
			if strings.Contains(line, word) {
				program.WriteString(strings.NewReplacer("UPPER"+word, strings.ToUpper(c.Name), word, c.Name).Replace(line))
			}
		}
	}
	r.write(to, program.String())
}

func isSignal(c testkit.Case) bool {
	_, err := c.Model.Filter()
	return err == nil
}

// boundsOf returns a case's intervals at the probability that the drivers ask for, or nil if it has none.
func boundsOf(c testkit.Case) []float64 {
	bounds := make([]float64, len(c.X)/c.Model.InputWidth()*2*len(c.Model.Spec().Targets))
	if c.Model.Intervals(bounds, c.X, 0.9) != nil {
		return nil
	}
	return bounds
}

func (r trial) run(command ...string) string { return testkit.Run(r, r.dir, command...) }

// check compares predictions, labels and, if asked, derivatives.
func (r trial) check(output string, tolerance float64, derivatives bool) {
	printed := map[string][]string{}
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 2 {
			key := words[0] + " " + words[1]
			printed[key] = append(printed[key], words[2:]...)
		}
	}
	for _, c := range r.cases {
		out := c.Model.OutputWidth()
		y, dy := make([]float64, len(c.X)/c.Model.InputWidth()*out), make([]float64, len(c.X)*out)
		if c.Model.Predict(y, c.X) != nil || !isSignal(c) && c.Model.Derivative(dy, c.X) != nil {
			r.Fatalf("%s: the library refuses the rows", c.Name)
		}
		r.compare(c.Name+" y", printed, y, tolerance)
		if bounds := boundsOf(c); bounds != nil && r.hasIntervals {
			r.compare(c.Name+" bounds", printed, bounds, tolerance)
		}
		if derivatives && !isSignal(c) {
			r.compare(c.Name+" dy", printed, dy, tolerance)
		}
		if classes := c.Model.Spec().Classes(); c.Name == "classes" {
			var want []string
			for scores := range slices.Chunk(y, out) {
				want = append(want, hex.EncodeToString([]byte(classes[slices.Index(scores, slices.Max(scores))])))
			}
			r.compareTexts("classes labels", printed, want)
		}
	}
	var hostile []string
	for _, text := range testkit.Hostile() {
		hostile = append(hostile, hex.EncodeToString([]byte(text)))
	}
	r.compareTexts("classes all", printed, hostile)
	r.compareTexts("classes unseen", printed, []string{"refused"})
}

func (r trial) compare(key string, printed map[string][]string, want []float64, tolerance float64) {
	if len(printed[key]) != len(want) {
		r.Errorf("%s: got %d values, want %d", key, len(printed[key]), len(want))
		return
	}
	worst := 0.0
	for i, text := range printed[key] {
		got, err := strconv.ParseFloat(text, 64)
		if worst = max(worst, math.Abs(got-want[i])/max(1, math.Abs(want[i]))); err != nil || !(worst <= tolerance) {
			r.Errorf("%s: value %d is %s, want %g", key, i, text, want[i])
			return
		}
	}
	r.Logf("%s: within %.1e", key, worst)
}

func (r trial) compareTexts(key string, printed map[string][]string, want []string) {
	if !slices.Equal(printed[key], want) {
		r.Errorf("%s: got %q, want %q", key, printed[key], want)
	}
}

const double, single = 1e-10, 1e-4

func inBothPrecisions(t *testing.T, test func(t *testing.T, float bool, tolerance float64)) {
	t.Run("double", func(t *testing.T) { test(t, false, double) })
	t.Run("float", func(t *testing.T) { test(t, true, single) })
}

func TestC(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "gcc", "--version")
	inBothPrecisions(t, func(t *testing.T, float bool, tolerance float64) {
		r := newTrial(t, export.C, float, "NAME.c")
		r.driver("main.c", "main.c")
		command := []string{"gcc", "-std=c99", "-O1", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wdouble-promotion", "-Wshadow",
			"-Wmissing-prototypes", "-DREAL=" + map[bool]string{false: "double", true: "float"}[float], "-o", "main", "main.c"}
		for _, c := range r.cases {
			command = append(command, c.Name+".c")
		}
		r.run(append(command, "-lm")...)
		r.check(r.run("./main"), tolerance, false)
		r.run(append(command, "-O2", "-ffast-math", "-lm")...)
		if !strings.Contains(r.run("./main"), "classes unseen refused") {
			t.Error("under -ffast-math, an unseen category gets a class")
		}
	})
}

func TestGo(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "go", "version")
	r := newTrial(t, export.Go, false, "NAME/model.go")
	r.write("go.mod", "module trial\n\ngo 1.18\n")
	r.driver("main.go.txt", "main.go")
	r.check(r.run("go", "run", "."), double, false)
}

func TestPython(t *testing.T) {
	t.Parallel()
	testkit.Need(t, testkit.Python(), "-c", "import numpy")
	r := newTrial(t, export.Python, false, "NAME.py")
	r.driver("run_python.py", "main.py")
	r.check(r.run(testkit.Python(), "-W", "error", "main.py"), double, true)
}

func TestMATLAB(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "octave", "--version")
	r := newTrial(t, export.MATLAB, false, "NAME.m")
	r.driver("main.m", "main.m")
	r.check(r.run("octave", "--no-gui", "--norc", "--no-history", "--quiet", "main.m"), double, true)
}

func TestONNX(t *testing.T) {
	t.Parallel()
	testkit.Need(t, testkit.Python(), "-c", "import onnxruntime")
	inBothPrecisions(t, func(t *testing.T, float bool, tolerance float64) {
		r := newTrial(t, export.ONNX, float, "NAME.onnx")
		r.driver("run_onnx.py", "main.py")
		r.check(r.run(testkit.Python(), "main.py"), tolerance, false)
	})
}
