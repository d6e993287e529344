// Command newel fits small neural networks to real- or complex-valued data, with no tuning.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/parallel"
)

type commandLine struct {
	Version kong.VersionFlag `help:"Print the version."`

	Fit       fitCmd       `cmd:"" help:"Fit a model to a data file, and save it."`
	Predict   predictCmd   `cmd:"" help:"Write a model's prediction for each row of a data file."`
	Eval      evalCmd      `cmd:"" help:"Score a model on data with known targets."`
	Show      showCmd      `cmd:"" help:"Describe a model and its staircase."`
	Export    exportCmd    `cmd:"" help:"Write a model as C, Go, Python, MATLAB, ONNX, SPICE or Excel formulas."`
	Update    updateCmd    `cmd:"" help:"Add rows or units to the state of an instant fit, and save its model."`
	Merge     mergeCmd     `cmd:"" help:"Join the states of shards that share a basis, and save their model."`
	Sample    sampleCmd    `cmd:"" help:"Write one of the papers' data sets as CSV."`
	Reproduce reproduceCmd `cmd:"" help:"Regenerate a paper's tables and figures."`
}

// An environment is what a command runs in. Results go to out, whose errors
// surface when it is flushed; progress and notes go to log.
type environment struct {
	ctx context.Context
	out *bufio.Writer
	log io.Writer
}

func (e *environment) printf(format string, args ...any) { _, _ = fmt.Fprintf(e.out, format, args...) }

func (e *environment) logf(format string, args ...any) { _, _ = fmt.Fprintf(e.log, format, args...) }

func (e *environment) note(notes ...string) {
	for _, note := range notes {
		e.logf("note: %s\n", note)
	}
}

// A usageError is a fault in the command line.
type usageError struct{ error }

func badUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	// This is never touched. It spares a small job the many collections of a tiny heap.
	ballast := make([]byte, 12<<20)
	// A closed pipe is then an error like any other, and files are cleaned up.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	env := &environment{ctx: ctx, out: bufio.NewWriterSize(os.Stdout, 1<<16), log: os.Stderr}

	err := run(env, os.Args[1:])
	runtime.KeepAlive(ballast)
	if flushed := env.out.Flush(); err == nil {
		err = flushed
	}
	if err == nil {
		return
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	env.logf("error: %v\n", err)
	if errors.As(err, new(usageError)) || errors.Is(err, newel.ErrOption) {
		env.logf("hint: newel --help lists the commands, and newel COMMAND --help their options\n")
		os.Exit(2)
	}
	os.Exit(1)
}

func run(env *environment, args []string) (err error) {
	defer parallel.Recover(&err)
	parser := kong.Must(new(commandLine), kong.Name("newel"), kong.Vars{"version": "newel " + newel.Version}, kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Description("Fit small neural networks to real- or complex-valued data, with no tuning."))
	command, err := parser.Parse(args)
	if err != nil {
		return usageError{err}
	}
	return command.Run(env)
}
