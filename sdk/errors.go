package sdk

import (
	"errors"
	"fmt"
)

// NotYet says that the action is waiting for something. The agent is asked again within seconds, for as long as it
// takes, and no retry is used. The message is shown to the operator.
func NotYet(format string, a ...any) error {
	return notYetError{fmt.Errorf(format, a...)}
}

// Fatal marks an error that trying again cannot mend, or would make worse, such as a refused login. Any other error is
// retried. Fatal(nil) is nil.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

// IsNotYet reports whether err is, or wraps, an error from [NotYet].
func IsNotYet(err error) bool { return errors.As(err, new(notYetError)) }

// IsFatal reports whether err is, or wraps, an error from [Fatal].
func IsFatal(err error) bool { return errors.As(err, new(fatalError)) }

type notYetError struct{ error }

func (e notYetError) Unwrap() error { return e.error }

type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }
