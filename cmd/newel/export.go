package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/newel-ml/newel/export"
)

type exportCmd struct {
	modelArgs
	To     string `placeholder:"TARGET" help:"c, go, python, matlab, onnx, spice or excel (default: by the output's extension)."`
	Name   string `placeholder:"NAME" help:"The prefix in C, the package in Go, the function in MATLAB, the subcircuit in SPICE (default: the output's name, or model)."`
	Float  bool   `help:"Use single precision, in C or ONNX."`
	Output string `short:"o" placeholder:"FILE" help:"Write here, not to standard output."`
}

func (c *exportCmd) Run(env *environment) error {
	target, err := c.target()
	if err != nil {
		return err
	}
	if err := checkOutputs([]string{c.Output}, c.Model); err != nil {
		return err
	}
	model, err := c.load()
	if err != nil {
		return err
	}
	options := export.Options{Name: c.Name, Float: c.Float}
	if name := stem(filepath.Base(c.Output)); c.Name == "" && !isStream(c.Output) && target.CheckName(name) == nil {
		options.Name = name
	}
	return env.writeOutput(c.Output, func(w io.Writer) error { return export.Write(w, model, target, options) })
}

func (c *exportCmd) target() (export.Target, error) {
	target := export.Target(strings.ToLower(c.To))
	if target == "" {
		byExtension := map[string]export.Target{
			".c": export.C, ".go": export.Go, ".py": export.Python, ".m": export.MATLAB, ".onnx": export.ONNX, ".xlsx": export.Excel,
			".cir": export.SPICE, ".sp": export.SPICE, ".spice": export.SPICE, ".sub": export.SPICE, ".lib": export.SPICE,
		}
		target = byExtension[filepath.Ext(c.Output)]
	}
	switch {
	case target == "":
		return "", badUsage("say what to export to, with --to c, go, python, matlab, onnx, spice or excel")
	case (target == export.ONNX || target == export.Excel) && c.Output == "" && term.IsTerminal(int(os.Stdout.Fd())):
		return "", badUsage("that format is binary; name a file for it with -o")
	}
	return target, nil
}
