package parallel

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
)

// A Fault is a panic as an error, with the place where it happened.
type Fault struct {
	cause any
	place string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("a fault in Newel, or in a function that it was given: %v, in %s; please report it, with the data and the options", f.cause, f.place)
}

// asFault must be called while the panic is being recovered, so that its stack is still there.
func asFault(cause any) *Fault {
	if fault, passedOn := cause.(*Fault); passedOn {
		return fault
	}
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return &Fault{cause, fmt.Sprintf("%s, line %d", frame.Function, frame.Line)}
		}
	}
}

// Recover turns a panic into an error. It must be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = asFault(cause)
	}
}

// A Relay carries the first panic in some workers to the goroutine that waits for them, which can recover it.
type Relay struct{ first atomic.Pointer[Fault] }

// Run calls a task, unless one has panicked.
func (r *Relay) Run(task func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.first.CompareAndSwap(nil, asFault(cause))
		}
	}()
	if r.first.Load() == nil {
		task()
	}
}

// Raise panics if a task did.
func (r *Relay) Raise() {
	if fault := r.first.Load(); fault != nil {
		panic(fault)
	}
}
