package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/newel-ml/newel"
	"github.com/newel-ml/newel/internal/support/numeral"
)

// A watcher shows a fit as it goes. On a terminal it redraws the top of the
// staircase above a progress bar; in a log it gives a line for each new leader.
type watcher struct {
	env         *environment
	command     *fitCmd
	checkpoints checkpoints
	terminal    bool

	stairs []newel.Stair
	// logged is the last stair that had a line of its own.
	logged newel.Stair
	trace  [][]string
	// drawn counts the lines that the next redraw replaces.
	drawn                     int
	began, stepBegan, redrawn time.Time
}

func newWatcher(env *environment, command *fitCmd, model string) *watcher {
	file, ok := env.log.(*os.File)
	return &watcher{
		env: env, command: command, checkpoints: newCheckpoints(model), began: time.Now(),
		terminal: ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb",
		trace:    [][]string{{"units", "start", "steps", "loss", "stop"}},
	}
}

func (w *watcher) monitor() newel.Monitor {
	m := newel.Monitor{Start: w.start, Stair: w.stair}
	if w.terminal {
		m.Work = w.work
	}
	if w.command.Trace != "" {
		m.Search = func(a newel.Attempt) {
			w.trace = append(w.trace, []string{fmt.Sprint(a.Units), a.Start, fmt.Sprint(a.Steps), fmt.Sprint(a.Loss), a.Stop})
		}
	}
	return m
}

func (w *watcher) start(plan newel.Plan) {
	w.env.logf("Read %d rows of %s.\n  inputs:  %s\n  targets: %s\n",
		plan.Rows, w.command.Data, listFields(plan.Schema.Inputs), listFields(plan.Schema.Targets))
	w.env.note(plan.Notes...)
	w.env.logf("Fitting with %s.\n", plan.Method)
	w.stepBegan = time.Now()
}

func (w *watcher) stair(progress newel.Progress) error {
	w.stairs, w.stepBegan = progress.Stairs, time.Now()
	if w.terminal {
		w.redraw("")
	} else if top := leader(w.stairs); describeLeader(top) != describeLeader(w.logged) {
		w.logged = top
		w.env.logf("  %5.1f s  %s\n", time.Since(w.began).Seconds(), describeLeader(top))
	}
	if progress.Finished {
		return nil
	}
	return w.checkpoints.offer(progress.Checkpoint)
}

// describeLeader names a stair's family, since the lead passes between families, and the error by which it leads.
func describeLeader(s newel.Stair) string {
	name := describeSize(s.Units, s.Family)
	if s.Units > 0 {
		name += " (" + s.Family + ")"
	}
	switch {
	case s.HeldOutLogLoss > 0:
		return "leading: " + name + ", held-out log loss " + figure(s.HeldOutLogLoss)
	case s.HeldOutRelative > 0:
		return "leading: " + name + ", held-out relative error " + numeral.Percent(s.HeldOutRelative, 3)
	case !math.IsNaN(s.HeldOutMSE):
		return "leading: " + name + ", held-out MSE " + figure(s.HeldOutMSE)
	}
	return name + ", training MSE " + figure(s.TrainMSE)
}

// leader returns the stair with the lowest held-out error, or the top one if no rows are held out.
func leader(stairs []newel.Stair) newel.Stair {
	best := stairs[len(stairs)-1]
	for _, stair := range stairs {
		if heldOutError(stair) < heldOutError(best) {
			best = stair
		}
	}
	return best
}

func heldOutError(s newel.Stair) float64 {
	return cmp.Or(s.HeldOutLogLoss, s.HeldOutRelative, s.HeldOutMSE)
}

func (w *watcher) work(done, total int) {
	const width, interval = 24, 100 * time.Millisecond
	if time.Since(w.redrawn) < interval || done <= 0 || done > total {
		return
	}
	filled := width * done / total
	left := time.Since(w.stepBegan).Seconds() * float64(total-done) / float64(done)
	status := fmt.Sprintf("  [%s%s] about %.0f s left on this stair", strings.Repeat("#", filled), strings.Repeat("-", width-filled), left)
	if limit := w.command.Time; limit > 0 {
		status += fmt.Sprintf(", %.0f s in all", max(0, limit-time.Since(w.began)).Seconds())
	}
	w.redraw(status)
}

func (w *watcher) redraw(status string) {
	const mostStairs = 12 // lines that scroll off the screen could not be erased
	w.erase()
	text := status + "\n"
	if len(w.stairs) > 0 {
		text = stairTable(w.stairs[max(0, len(w.stairs)-mostStairs):], -1, 0, w.command.MaxError.Tolerance) + text
	}
	w.env.logf("%s", text)
	w.drawn, w.redrawn = strings.Count(text, "\n"), time.Now()
}

func (w *watcher) erase() {
	if w.drawn > 0 {
		w.env.logf("\x1b[%dA\x1b[J", w.drawn)
	}
	w.drawn = 0
}

func (w *watcher) writeTrace() error {
	if w.command.Trace == "" {
		return nil
	}
	return w.env.writeOutput(w.command.Trace, func(file io.Writer) error { return csv.NewWriter(file).WriteAll(w.trace) })
}
