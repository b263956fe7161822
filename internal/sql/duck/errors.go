package duck

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// DuckDB carries an error as text alone. These marks let ours pass through it.
const (
	failureMark = "pgsearch failure "
	raiseMark   = "pgsearch raised "
)

var errOutOfMemory = pgerr.New(pgerrcode.OutOfMemory, "out of memory").
	WithHint("Narrow the query, or start the server with a higher --memory-limit.")

// ErrSharedMemory says that memory ran out while other queries were running. The query may succeed alone.
var ErrSharedMemory = errOutOfMemory.WithDetail("Other queries were using part of the memory.")

// report keeps a callback's error, and returns the text that stands for it inside DuckDB.
func (r *Rows) report(err error) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.failures = append(r.failures, err)
	return failureMark + strconv.Itoa(len(r.failures)-1)
}

// translate turns DuckDB's text into the error for a client.
func (r *Rows) translate(text string) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	err := r.parseError(text)
	if !errors.Is(err, errOutOfMemory) {
		return err
	}
	r.engine.lastShortage.Store(new(time.Now()))
	if !r.alone || r.database.started.Load() != r.number {
		return ErrSharedMemory
	}
	return err
}

// parseError takes text of the form "Kind Error: message".
func (r *Rows) parseError(text string) error {
	kind, message, _ := strings.Cut(text, " Error: ")
	message, _, _ = strings.Cut(message, "\n\nLINE ") // what follows quotes the rewritten SQL
	if raised, ok := strings.CutPrefix(message, raiseMark); ok && len(raised) >= 5 {
		return pgerr.New(raised[:5], "%s", raised[5:])
	}
	if number, ok := strings.CutPrefix(message, failureMark); ok {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if i, err := strconv.Atoi(number); err == nil && i < len(r.failures) {
			return r.failures[i]
		}
	}
	if kind == "Out of Memory" || message == "std::bad_alloc" {
		return errOutOfMemory
	}
	for _, known := range knownErrors {
		if found := known.pattern.FindStringSubmatchIndex(text); found != nil {
			return pgerr.New(known.code, "%s", known.pattern.ExpandString(nil, known.message, text, found))
		}
	}
	// The text may quote rewritten SQL, so only the log gets it.
	slog.Warn("the SQL engine failed a query", "error", kind+": "+message)
	switch kind {
	case "Binder", "Catalog", "Parser", "Not implemented":
		return pgerr.New(pgerrcode.FeatureNotSupported, "this form of query is not supported")
	case "Invalid Input":
		return pgerr.New(pgerrcode.InvalidParameterValue, "a function was given a value that it cannot take")
	}
	return pgerr.New(pgerrcode.InternalError, "the query failed").WithHint("The server's log has the details.")
}

type knownError struct {
	pattern       *regexp.Regexp
	code, message string
}

func known(pattern, code, message string) knownError {
	return knownError{pattern: regexp.MustCompile(pattern), code: code, message: message}
}

// knownErrors is tried in order.
var knownErrors = []knownError{
	known(`^IO Error.*No space left`, pgerrcode.DiskFull, "no space is left for the query's temporary files"),
	known(`^IO Error`, pgerrcode.IOError, "could not use the query's temporary files"),
	known(`^(Parser|Binder) Error.*(?i:expression depth|tree depth|recursion depth)`, pgerrcode.StatementTooComplex, "the statement is too complex"),
	known(`^Binder.*GROUP BY clause`, pgerrcode.GroupingError,
		"a column must appear in the GROUP BY clause or be used in an aggregate function"),
	known(`^Invalid Input Error: More than one row`, pgerrcode.CardinalityViolation,
		"more than one row returned by a subquery used as an expression"),
	known(`^[\w ]+Error: (?i:division|modulo|divide) by zero`, pgerrcode.DivisionByZero, "division by zero"),
	known(`^[\w ]+Error: cannot take (logarithm of [\w ]+)`, pgerrcode.InvalidArgumentForLogarithm, "cannot take $1"),
	known(`^[\w ]+Error: cannot take square root`, pgerrcode.InvalidArgumentForPowerFunction,
		"cannot take square root of a negative number"),
	known(`^Conversion Error: Could not convert string ['"](.*)['"] to `, pgerrcode.InvalidTextRepresentation, `invalid input syntax: "$1"`),
	known(`^(Conversion|Out of Range) Error.*(?i:date|time|interval)`, pgerrcode.DatetimeFieldOverflow, "date or time out of range"),
	known(`^(Conversion|Out of Range) Error.*(destination type|of|to) INT16\b`, pgerrcode.NumericValueOutOfRange, "smallint out of range"),
	known(`^(Conversion|Out of Range) Error.*(destination type|of|to) INT32\b`, pgerrcode.NumericValueOutOfRange, "integer out of range"),
	known(`^(Conversion|Out of Range) Error.*(destination type|of|to) INT64\b`, pgerrcode.NumericValueOutOfRange, "bigint out of range"),
	known(`^(Conversion|Out of Range|Decimal) Error`, pgerrcode.NumericValueOutOfRange, "value out of range"),
	known(`^Invalid Input Error: Argument for ntile`, pgerrcode.InvalidArgumentForNtileFunction,
		"argument of ntile must be greater than zero"),
	known(`^Invalid Input Error: Malformed JSON`, pgerrcode.InvalidTextRepresentation, "invalid input syntax for type json"),
}
