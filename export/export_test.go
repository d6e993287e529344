package export_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/export"
	"github.com/newel-ml/newel/internal/model/network"
	"github.com/newel-ml/newel/internal/support/testkit"
	"github.com/newel-ml/newel/spec"
)

func TestBadOptionsAreRefused(t *testing.T) {
	model := testkit.Load(t, testkit.Layer(network.Tanh, false, 2, 2))
	for _, c := range []struct {
		target  export.Target
		options export.Options
	}{
		{"fortran", export.Options{}}, {export.Python, export.Options{Float: true}},
		{export.C, export.Options{Name: "a(); int b"}}, {export.C, export.Options{Name: "1st"}}, {export.C, export.Options{Name: "a\n"}},
		{export.Go, export.Options{Name: "func"}}, {export.MATLAB, export.Options{Name: "tanh"}},
	} {
		var out strings.Builder
		if err := export.Write(&out, model, c.target, c.options); !errors.Is(err, newel.ErrOption) || out.Len() > 0 {
			t.Errorf("%v: wrote %d bytes, with error %v", c, out.Len(), err)
		}
	}
}

func TestFloatIsRefusedWhereItWouldRuinTheModel(t *testing.T) {
	for name, spoil := range map[string]func(*spec.Model){
		"out of range": func(m *spec.Model) { m.Stairs[0].Out[1] = 1e40 },
		"weights that cancel": func(m *spec.Model) {
			m.Bases[2].Weights = m.Bases[1].Weights
			m.Stairs[0].Out[1], m.Stairs[0].Out[2] = 1e9+10, -1e9
		},
		"a distant input": func(m *spec.Model) {
			m.Inputs[0].Low[0], m.Inputs[0].High[0], m.Features[0].Center[0] = 1e9, 1e9+20, 1e9+10
			m.Stairs[0].TrainMSE[0] = 1e-6
		},
	} {
		m := testkit.Layer(network.Tanh, false, 2, 2)
		spoil(m)
		err := export.Write(io.Discard, testkit.Load(t, m), export.C, export.Options{Float: true})
		if err == nil || !strings.Contains(err.Error(), "double precision") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFloatIsJudgedByItsArithmeticInKernelModels(t *testing.T) {
	// These weights are exact in single precision, so only the sum loses anything.
	cancelling := func(m *spec.Model) {
		m.Bases[len(m.Bases)-1] = m.Bases[1]
		m.Stairs[0].Out[1], m.Stairs[0].Out[len(m.Bases)-1] = 0x1p30, -0x1p30
	}
	for name, c := range map[string]struct {
		spoil func(*spec.Model)
		want  string
	}{
		"sound":               {func(*spec.Model) {}, ""},
		"a wide logarithm":    {func(m *spec.Model) { m.Inputs[0].High[0] = 1e25 }, ""},
		"too wide a one":      {func(m *spec.Model) { m.Inputs[0].High[0] = 1e31 }, "training range is beyond"},
		"a huge target":       {func(m *spec.Model) { m.Outputs[0].Center[0] = 100 }, "would go beyond"},
		"weights that cancel": {cancelling, "would move"},
		"and a tiny target": {func(m *spec.Model) {
			cancelling(m)
			m.Outputs[0].Center[0] = -30
		}, "would move"},
		"and centres far from a random row": {func(m *spec.Model) {
			for _, basis := range m.Bases[1:] {
				basis.Weights[0] += 1000
			}
			cancelling(m)
		}, "would move"},
	} {
		m := testkit.Kernels(3, 4, spec.Exp)
		m.Stairs[0].TrainMSE[0] = 0
		c.spoil(m)
		err := export.Write(io.Discard, testkit.Load(t, m), export.C, export.Options{Float: true})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestEveryExportStatesItsInputs(t *testing.T) {
	model := testkit.Load(t, testkit.Layer(network.Tanh, false, 2, 2))
	for target, want := range map[export.Target]string{export.C: "1", export.Go: "1", export.Python: "1", export.MATLAB: "2", export.ONNX: "1"} {
		var out strings.Builder
		if err := export.Write(&out, model, target, export.Options{}); err != nil || !strings.Contains(out.String(), want+`: "col2", -1 to 2`) {
			t.Errorf("%s does not give the place and range of col2 (error: %v)", target, err)
		}
	}
}
