package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"capture": captureCommand,
	// status CODE COMMAND... runs a command that must exit with the code.
	"status": func(ts *testscript.TestScript, _ bool, args []string) {
		var exit *exec.ExitError
		if err := ts.Exec(args[1], args[2:]...); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
			ts.Fatalf("got %v, want exit status %s", err, args[0])
		}
	},
	// await FILE waits for a command in the background to write it.
	"await": func(ts *testscript.TestScript, _ bool, args []string) {
		for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
				return
			}
		}
		ts.Fatalf("%s never appeared", args[0])
	},
	// curve FILE ROWS writes y = tanh(2a - b) + ab/2 on scattered points, with a little noise.
	"curve": func(ts *testscript.TestScript, _ bool, args []string) {
		rows, err := strconv.Atoi(args[1])
		ts.Check(err)
		var text strings.Builder
		text.WriteString("a,b,y\n")
		for i := range rows {
			t := float64(i + rows)
			a, b := math.Sin(1.7*t), math.Cos(2.9*t)
			fmt.Fprintf(&text, "%g,%g,%g\n", a, b, math.Tanh(2*a-b)+a*b/2+0.01*math.Sin(t*t))
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text.String()), 0o644))
	},
}
