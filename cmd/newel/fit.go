package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/atomicfile"
	"github.com/newel-ml/newel/report"
)

type fitCmd struct {
	Data    string `arg:"" help:"The data file, or - for standard input."`
	Targets string `arg:"" optional:"" help:"A second file, all of whose columns are targets."`
	Output  string `short:"o" placeholder:"MODEL" help:"Save the model here (default: a new file named after the data)."`

	Target   []string `group:"Columns" placeholder:"COL" help:"The columns to predict (default: the last, after pairs such as I,Q are joined)."`
	Inputs   []string `group:"Columns" placeholder:"COL" help:"The columns to predict from (default: the others)."`
	Ignore   []string `group:"Columns" placeholder:"COL" help:"Columns to leave out."`
	Group    string   `group:"Columns" placeholder:"COL" help:"Rows with the same value here are held out together."`
	Order    string   `group:"Columns" placeholder:"COL" help:"A column of times. Rows are held out in stretches of time."`
	Log      []string `group:"Columns" placeholder:"COL" help:"Work with the logarithms of these positive columns (default: where the data supports it)."`
	Classify bool     `group:"Columns" help:"The target is a label, even if it is a number."`

	weightsFlag

	signalFlags `group:"Signals"`

	Method   string            `group:"Method" placeholder:"NAME" help:"auto (the default), race, instant, ssf, reil, bfgs or bp."`
	Unit     string            `group:"Method" placeholder:"NAME" help:"tanh, sigmoid, exp, radial, gated, sine, kernel or pole (default: the method chooses)."`
	Passive  bool              `group:"Method" help:"Fit S-parameters by poles, with a gain of at most 1 at every frequency."`
	Set      map[string]string `group:"Method" placeholder:"KEY=VALUE" help:"Change one of the method's constants."`
	Ensemble int               `group:"Method" placeholder:"K" help:"Average this many networks into one wider one."`
	Ridge    *float64          `group:"Method" placeholder:"R" help:"Fix the weight decay (default: chosen from the data)."`
	NoScale  bool              `group:"Method" help:"Leave the columns unstandardised."`
	Seed     uint64            `group:"Method" placeholder:"S" help:"Seed for the random choices (default: 0)."`

	MaxUnits   *int          `group:"Size" placeholder:"J" help:"Grow no further than this."`
	Units      *int          `group:"Size" placeholder:"J" help:"Give exactly this size."`
	MaxParams  int           `group:"Size" placeholder:"P" help:"Grow no further than this many real parameters."`
	MaxError   toleranceFlag `group:"Size" placeholder:"E|P%" help:"Give the smallest model whose worst error is within this, such as 0.05 or 0.1%, or fail."`
	Time       time.Duration `group:"Size" placeholder:"30s" help:"Stop after this long, with the stairs finished so far."`
	Validation string        `group:"Size" placeholder:"DATA[,TARGETS]" help:"Choose the size on these rows."`

	State string `group:"Learning more later" placeholder:"FILE" help:"Save the fit's state here, for update and merge."`
	Basis string `group:"Learning more later" placeholder:"STATE" help:"Take the scaling, hidden layer, ridge and size from this state, but not its rows."`

	Test       string `group:"Results" placeholder:"DATA[,TARGETS]" help:"Score the model on these rows, which choose nothing."`
	JSON       bool   `group:"Results" help:"Print the result as one JSON object."`
	Trace      string `group:"Results" placeholder:"FILE" help:"List every search in this CSV file."`
	reportFlag `group:"Results"`
	Resume     bool `help:"Carry on from the checkpoint of the same command, stopped earlier."`
	reader
	notMissingFlag
}

func (c *fitCmd) Run(env *environment) error {
	defer c.close()
	adviseHugePages()
	path := c.Output
	if path == "" {
		path = freeName(c.defaultStem(), ".json")
	}
	if err := c.checkPaths(path); err != nil {
		return err
	}
	options := c.options()
	if c.Trace != "" && (options.Method == newel.Instant || options.Method == newel.REIL || c.State != "" || c.Basis != "") {
		return badUsage("--trace lists searches from several starts, and instant and reil make none")
	}
	signal, err := c.signalOptions(env.ctx)
	options.Signal = signal
	if err != nil {
		return err
	}
	data, err := c.open(env.ctx, c.Data, c.Targets)
	if err != nil {
		return err
	}
	if options.Validation, err = c.openPair(env.ctx, c.Validation); err != nil {
		return err
	}
	if c.Basis != "" {
		if options.Basis, err = loadState(c.Basis); err != nil {
			return err
		}
	}
	test, err := c.openPair(env.ctx, c.Test)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.checkOptions(), c.applyTo(&data, &options.Validation)); err != nil {
		return err
	}
	data.Weights = c.Weights
	c.weighIfAble(&options.Validation, &test)

	watcher := newWatcher(env, c, path)
	options.Monitor = watcher.monitor()
	if options.Resume, err = watcher.checkpoints.open(env, c.Resume); err != nil {
		return err
	}
	result, err := newel.Fit(env.ctx, data, options)
	watcher.erase()
	if errors.Is(err, newel.ErrMaxError) && c.Time == 0 { // there is nothing left to resume
		watcher.checkpoints.remove()
	}
	if err != nil && result != nil {
		return c.savePartial(env, result, path)
	} else if err != nil {
		return err
	}

	if path, err = saveModel(c.Output, c.defaultStem(), result.Model); err != nil {
		return err
	}
	if err := saveState(c.State, result.State); err != nil {
		return fmt.Errorf("the model is saved in %s, but not its state: %w", path, err)
	}
	watcher.checkpoints.remove()
	if err := watcher.writeTrace(); err != nil {
		return err
	}
	shown := report.Options{Train: data, OutOfFold: result.OutOfFold, Validation: options.Validation, Test: test, Threads: c.Threads}
	if err := c.writeReport(env, result.Model, shown); err != nil {
		return fmt.Errorf("the model is saved in %s, but its report could not be written: %w", path, err)
	}
	return presenter{c.JSON, c.Threads}.present(env, result, path, test, time.Since(watcher.began))
}

func (c *fitCmd) options() newel.Options {
	return newel.Options{
		Targets: c.Target, Inputs: c.Inputs, Ignore: c.Ignore, Group: c.Group, Order: c.Order, Classify: c.Classify, Log: c.Log,
		Method: newel.Method(c.Method), Unit: c.Unit, Passive: c.Passive, Settings: c.Set,
		MaxUnits: c.MaxUnits, Units: c.Units, MaxParams: c.MaxParams, MaxError: c.MaxError.Tolerance, Time: c.Time,
		Ensemble: c.Ensemble, Ridge: c.Ridge, NoScale: c.NoScale, Seed: c.Seed, Threads: c.Threads, KeepState: c.State != "",
	}
}

func (c *fitCmd) defaultStem() string {
	if name := stem(filepath.Base(c.Data)); name != "" && c.Data != "-" && !isStream(c.Data) {
		return name
	}
	return "model"
}

func (c *fitCmd) checkPaths(model string) error {
	if err := checkSaved(model, c.State); err != nil {
		return err
	}
	read := append(pairPaths(append(c.Refine, c.Validation, c.Test)...), c.Data, c.Targets, c.Basis)
	return checkOutputs([]string{model, c.State, c.Trace, c.Report}, read...)
}

func checkSaved(model, state string) error {
	if model == "-" || state == "-" {
		return badUsage("the model and the state are saved to files, since the result is printed; give a name in place of -")
	}
	return nil
}

// pairPaths returns the files that flags of the form DATA[,TARGETS] name.
func pairPaths(flags ...string) (paths []string) {
	for _, flag := range flags {
		data, targets := splitPair(flag)
		paths = append(paths, data, targets)
	}
	return paths
}

// saveModel writes a model to path or, if that is empty, to a new file named after stem.
func saveModel(path, stem string, model *newel.Model) (string, error) {
	if path == "" {
		return writeNewFile(stem, ".json", model.Save)
	}
	return path, atomicfile.Write(path, model.Save)
}

// savePartial keeps the stairs of an interrupted fit, beside where the model would have gone.
func (c *fitCmd) savePartial(env *environment, result *newel.Result, model string) error {
	if isStream(model) {
		model = c.defaultStem()
	}
	path, err := stem(model)+".partial.json", error(nil)
	if _, absent := os.Stat(path); absent == nil && c.Output == "" {
		path, err = writeNewFile(stem(model), ".partial.json", result.Model.Save)
	} else {
		err = atomicfile.Write(path, result.Model.Save)
	}
	if err != nil {
		return fmt.Errorf("interrupted, and the stairs so far could not be saved: %w", err)
	}
	env.note(fmt.Sprintf("the stairs up to %d units are saved in %s", result.Stairs[len(result.Stairs)-1].Units, path))
	return errors.New("interrupted; run the same command with --resume to carry on")
}
