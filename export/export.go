// Package export writes a model as code that runs without Newel.
//
// A model is first lowered to a network of real numbers: tables of weights, and
// for each kind of block the arithmetic of its formula. Each target then spells that out.
package export

import (
	"cmp"
	"io"
	"regexp"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/method/search"
)

// A Target is a language or a format.
type Target string

// The targets. docs/export.md describes what each provides.
const (
	C      Target = "c"
	Go     Target = "go"
	Python Target = "python"
	MATLAB Target = "matlab"
	ONNX   Target = "onnx"
	SPICE  Target = "spice"
	Excel  Target = "excel"
)

// Options adjust an export.
type Options struct {
	// Name is the prefix in C, the package in Go, the function in MATLAB, the graph in ONNX and the subcircuit in SPICE. The default is "model".
	Name string
	// Float uses single precision, in C or ONNX.
	Float bool
}

// Write exports the stair in use. A fault in the target or the options wraps [newel.ErrOption].
func Write(w io.Writer, model *newel.Model, target Target, options Options) error {
	write, ok := map[Target]func(io.Writer, *network) error{
		C: writeC, Go: writeGo, Python: writePython, MATLAB: writeMATLAB, ONNX: writeONNX, SPICE: writeSPICE,
		Excel: func(w io.Writer, n *network) error { return writeExcel(w, n, model) },
	}[target]
	if !ok {
		return search.Refuse("cannot export to %q: choose from c, go, python, matlab, onnx, spice and excel", target)
	}
	options.Name = cmp.Or(options.Name, "model")
	if err := target.CheckName(options.Name); err != nil {
		return err
	}
	if options.Float && target != C && target != ONNX {
		return search.Refuse("only c and onnx have single precision")
	}
	n, err := lower(model.Spec(), options)
	if err == nil && options.Float {
		err = n.checkFloat()
	}
	if err != nil {
		return err
	}
	if target == C || target == Go || target == Python {
		n.Interval = n.lowerInterval()
	}
	return write(w, n)
}

// CheckName reports why a name cannot be used in the target.
func (t Target) CheckName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,47}$`).MatchString(name) {
		return search.Refuse("the name %q should be a letter and then up to 47 letters, digits or underscores", name)
	}
	if t == Go && reservedInGo(name) || t == MATLAB && reservedInMATLAB(name) {
		return search.Refuse("the name %q already has a meaning in %s; choose another", name, t)
	}
	return nil
}
