// Package must ends a benchmark at its first error.
package must

import "log"

// Do ends the program unless err is nil.
func Do(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Get returns the value, or ends the program.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}
