// Package testkit has what several packages' tests share: models that use
// everything a model file can hold, and a way to run outside programs.
package testkit

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Python returns the interpreter that tests use.
func Python() string { return cmp.Or(os.Getenv("NEWEL_PYTHON"), "python3") }

// Need skips the test unless a command succeeds. Under CI=true it fails instead.
func Need(t testing.TB, command ...string) {
	t.Helper()
	err := exec.CommandContext(t.Context(), command[0], command[1:]...).Run()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("%q: %v", command, err)
	} else if err != nil {
		t.Skipf("%q: %v", command, err)
	}
}

// Long marks a test of several seconds. It runs only under CI=true, so that the others stay quick.
func Long(t *testing.T) {
	t.Helper()
	if os.Getenv("CI") != "true" {
		t.Skip("it takes long; set CI=true to run it")
	}
	t.Parallel()
}

// Run runs a command in a folder, and returns its standard output.
func Run(t testing.TB, dir string, command ...string) string {
	t.Helper()
	var log strings.Builder
	c := exec.CommandContext(t.Context(), command[0], command[1:]...)
	c.Dir, c.Stderr = dir, &log
	out, err := c.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, log.String())
	}
	return string(out)
}
