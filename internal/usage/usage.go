// Package usage marks the errors that the user can cure by changing the command or its input.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Errorf is fmt.Errorf for bad usage or input, which ends a command with status 2.
func Errorf(format string, args ...any) error {
	return mistake{fmt.Errorf(format, args...)}
}

// Is reports whether err, or an error that it wraps, came from Errorf.
func Is(err error) bool {
	return errors.As(err, new(mistake))
}
