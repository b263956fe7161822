package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func malformed(format string, args ...any) error {
	return pgerr.New(pgerrcode.DataException, format, args...)
}

// asMalformed is for an error of decompression, unless that only passes on one of the connection or of a limit.
func asMalformed(err error) error {
	if _, isKnown := errors.AsType[*pgerr.Error](err); isKnown || err == nil {
		return err
	}
	return malformed("the body cannot be read: %v", err)
}

// arriving tells a body that broke off, which may be sent again, from one that is malformed.
type arriving struct{ io.Reader }

func (a arriving) Read(p []byte) (int, error) {
	n, err := a.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader's end is never wrapped
		err = pgerr.New(pgerrcode.ConnectionFailure, "the body did not arrive whole: %v", err)
	}
	return n, err
}

// bounded fails past maxBodyBytes, which it shares with others that have the same count.
type bounded struct {
	io.Reader
	count *int64
}

func (b bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if *b.count += int64(n); *b.count > maxBodyBytes {
		return 0, errTooLarge
	}
	return n, err
}

// open waits for the memory that the request is likely to need, and returns its body as it was sent.
func (x *exchange) open(in *Intake, isCompressed bool) (io.Reader, error) {
	size := x.request.ContentLength
	switch {
	case size > maxBodyBytes+grpcHeaderBytes:
		return nil, errTooLarge
	case size < 0:
		size = 1 << 20
	case isCompressed:
		size *= 8
	}
	if err := in.reserve(3*size + blockBytes); err != nil {
		return nil, err
	}
	_ = http.NewResponseController(x.writer).SetReadDeadline(time.Now().Add(bodyTimeout)) // the server's connections all can
	return arriving{x.request.Body}, nil
}

func (x *exchange) encoding() string {
	return strings.ToLower(strings.TrimSpace(x.request.Header.Get("Content-Encoding")))
}

// decoded undoes a Content-Encoding.
func decoded(in *Intake, raw io.Reader, encoding string) (content io.Reader, err error) {
	switch raw = (bounded{raw, new(int64)}); encoding {
	case "", "identity":
		return raw, nil
	case "gzip", "x-gzip":
		content, err = gzip.NewReader(raw)
	case "zstd":
		if err = in.use(maxWindowBytes); err == nil {
			content, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
		}
	case "deflate", "zlib": // HTTP means zlib by it, and Loki the bare stream
		buffered := bufio.NewReader(raw)
		if head, _ := buffered.Peek(2); len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
			content, err = zlib.NewReader(buffered)
		} else {
			content = flate.NewReader(buffered)
		}
	case "snappy":
		var block []byte
		if block, err = readAll(in, raw, 0); err == nil {
			block, err = unsnappy(in, block)
		}
		content = bytes.NewReader(block)
	default:
		return nil, pgerr.New(pgerrcode.FeatureNotSupported, "the encoding %.50q is not supported", encoding).WithHint("Use gzip or zstd.")
	}
	if err == io.EOF { //nolint:errorlint // as above
		return http.NoBody, nil
	}
	return bounded{content, new(int64)}, asMalformed(err)
}

func unsnappy(in *Intake, block []byte) ([]byte, error) {
	size, err := snappy.DecodedLen(block)
	if err == nil && size > maxBodyBytes {
		err = errTooLarge
	} else if err == nil {
		err = in.use(size)
	}
	if err != nil {
		return nil, asMalformed(err)
	}
	content, err := snappy.Decode(nil, block)
	return content, asMalformed(err)
}

func readAll(in *Intake, content io.Reader, likelyBytes int64) ([]byte, error) {
	var all []byte
	for size := int(max(likelyBytes+1, 4<<10)); ; size = min(2*size, maxBodyBytes+1) {
		if err := in.use(size - cap(all)); err != nil {
			return nil, err
		}
		all = append(make([]byte, 0, size), all...)
		for len(all) < size {
			n, err := content.Read(all[len(all):size])
			if all = all[:len(all)+n]; err == io.EOF {
				return all, nil
			} else if err != nil {
				return nil, asMalformed(err)
			}
		}
	}
}

// body returns the whole of it, with an encoding undone.
func (x *exchange) body(in *Intake, encoding string) ([]byte, error) {
	content, err := x.open(in, encoding != "")
	if err == nil {
		content, err = decoded(in, content, encoding)
	}
	if err != nil {
		return nil, err
	}
	return readAll(in, content, min(x.request.ContentLength, maxBodyBytes))
}
