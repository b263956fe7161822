// Package pgerr defines the one error type that clients see.
package pgerr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/jackc/pgerrcode"
)

// Error is a failure with its SQLSTATE. Codes are the constants of pgerrcode.
type Error struct {
	Code    string
	Message string
	Detail  string
	Hint    string
	// Where names the place in the input, such as a COPY line.
	Where string
	// Position counts characters of the statement from 1; 0 means unknown.
	Position int

	cause error
}

// New formats an error. A %w verb keeps the cause for errors.Is.
func New(code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// WithHint returns a copy that says what to do about the error.
func (e *Error) WithHint(format string, args ...any) *Error {
	c := *e
	c.Hint = fmt.Sprintf(format, args...)
	return &c
}

// WithDetail returns a copy with secondary information.
func (e *Error) WithDetail(format string, args ...any) *Error {
	c := *e
	c.Detail = fmt.Sprintf(format, args...)
	return &c
}

// At returns a copy that points at a character of the statement.
func (e *Error) At(position int) *Error {
	c := *e
	c.Position = position
	return &c
}

// From turns any error into one for a client. Context added by wrapping stays in the message,
// and the SQLSTATE comes from the outermost Error, or else from the kind of the cause.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		c := *e
		c.Message = err.Error()
		return &c
	}
	return &Error{Code: classify(err), Message: err.Error(), cause: err}
}

func classify(err error) string {
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return pgerrcode.QueryCanceled
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return pgerrcode.DiskFull
	case errors.Is(err, fs.ErrNotExist):
		return pgerrcode.UndefinedFile
	case errors.Is(err, fs.ErrPermission):
		return pgerrcode.InsufficientPrivilege
	}
	if _, ok := errors.AsType[syscall.Errno](err); ok {
		return pgerrcode.IOError
	}
	return pgerrcode.InternalError
}

// Code returns the SQLSTATE of err, or "" for nil.
func Code(err error) string {
	if err == nil {
		return ""
	}
	return From(err).Code
}
