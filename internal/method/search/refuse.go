package search

import (
	"errors"
	"fmt"
)

// ErrOption marks a fault in what was asked for, not in the data.
var ErrOption = errors.New("bad option")

type refusal string

func (r refusal) Error() string { return string(r) }

func (refusal) Unwrap() error { return ErrOption }

// Refuse returns an error that is ErrOption.
func Refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }
