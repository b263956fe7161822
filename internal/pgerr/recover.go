package pgerr

import (
	"log/slog"
	"runtime/debug"

	"github.com/jackc/pgerrcode"
)

// Recover turns a panic into an error in *err, so that a bug fails one statement and not the
// server. Defer it at the top of every goroutine and C callback that works for a statement.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
		*err = New(pgerrcode.InternalError, "internal error: %v", cause).
			WithHint("This is a bug in pgsearch. The server's log has the details.")
	}
}
