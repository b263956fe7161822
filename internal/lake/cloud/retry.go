package cloud

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/jackc/pgerrcode"
	"gocloud.dev/gcerrors"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

var (
	errStalled = errors.New("the storage service stopped answering")
	// errShort is a file that ends too soon, as opposed to a connection that does.
	errShort = errors.New("the file is too short")
)

// attempt is the context of one try. It is cancelled when the try stalls.
type attempt struct {
	context.Context
	watchdog *time.Timer
	patience time.Duration
}

// watch returns a reader that counts as progress of the attempt.
func (a *attempt) watch(body io.Reader) io.Reader { return watched{body, a} }

type watched struct {
	body io.Reader
	try  *attempt
}

func (w watched) Read(into []byte) (int, error) {
	w.try.watchdog.Reset(w.try.patience)
	return w.body.Read(into)
}

// retry runs request until it works, fails for good, or has been failing for too long.
func (o object) retry(ctx context.Context, verb string, request func(*attempt) error) error {
	var giveUp time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := o.try(ctx, request)
		if err == nil {
			return nil
		} else if giveUp.IsZero() {
			giveUp = time.Now().Add(o.store.retryFor)
		}
		if ctx.Err() == nil && (!isPassing(err) || time.Now().After(giveUp)) {
			return o.explain(verb, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
	}
}

func (o object) try(ctx context.Context, request func(*attempt) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(o.store.stallTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()
	err := request(&attempt{ctx, watchdog, o.store.stallTimeout})
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		return errStalled
	}
	return err
}

// isPassing reports whether the same request may work later.
func isPassing(err error) bool {
	switch status := httpStatus(err); {
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return true
	case status >= http.StatusMultipleChoices:
		return status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	case status != 0: // a good answer that broke off, or S3's error within one
		return true
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errStalled) || errors.Is(err, errRivalWriter)
}

// explain gives a failure the meaning that store.Store promises, and a SQLSTATE.
func (o object) explain(verb string, err error) error {
	failure := func(code string) *pgerr.Error { return pgerr.New(code, "%s %s: %v", verb, o.location, err) }
	switch status := httpStatus(err); {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return failure(pgerrcode.InsufficientPrivilege).WithHint(credentialsHint)
	case status == http.StatusMovedPermanently:
		return failure(pgerrcode.IOError).WithHint("The bucket is in another region. Set AWS_REGION for the server.")
	case status == http.StatusRequestedRangeNotSatisfiable, errors.Is(err, errShort):
		err = io.ErrUnexpectedEOF
	case errors.Is(err, fs.ErrExist):
	case isPassing(err) || gcerrors.Code(err) != gcerrors.NotFound:
		return failure(pgerrcode.IOError)
	case verb == "list" || verb == "write":
		return pgerr.New(pgerrcode.UndefinedFile, "%s %s: the bucket does not exist", verb, o.location).WithHint(credentialsHint)
	default:
		err = fs.ErrNotExist
	}
	return &fs.PathError{Op: verb, Path: o.location, Err: err}
}
