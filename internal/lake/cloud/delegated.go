package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// NewDelegate returns what reads the tables of catalogs that hand out their own credentials or URLs.
func NewDelegate(observe Observer) store.Delegate { return delegate{observe} }

type delegate struct{ observe Observer }

func (d delegate) objectsOf(open func(ctx context.Context, scheme, name string) (bucket, error)) store.FS {
	s := newObjects()
	s.observe, s.open = d.observe, open
	return s
}

func (d delegate) WithKeys(ring *store.Keyring) store.FS {
	return d.objectsOf(func(_ context.Context, scheme, name string) (bucket, error) {
		return &keyedBucket{scheme: scheme, name: name, ring: ring}, nil
	})
}

func (d delegate) BySignedURL(sign store.Signer) store.FS {
	return d.objectsOf(func(context.Context, string, string) (bucket, error) { return signedBucket{sign: sign}, nil })
}

// mayBeExpired reports whether new credentials could help. S3 answers 400 to a token that is too old.
func mayBeExpired(err error) bool {
	status := httpStatus(err)
	return status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden
}

type readOnly struct{}

func (readOnly) put(context.Context, string, upload) error { return errors.ErrUnsupported }

func (readOnly) remove(context.Context, string) error { return errors.ErrUnsupported }

// keyedBucket sends each request with the keys of that moment.
type keyedBucket struct {
	readOnly
	scheme, name string
	ring         *store.Keyring

	mutex  sync.Mutex
	keys   *store.Keys
	opened bucket
}

func (b *keyedBucket) with(ctx context.Context, request func(bucket) error) error {
	for refused := (*store.Keys)(nil); ; {
		keys, err := b.ring.Get(ctx, refused)
		if err != nil {
			return err
		}
		opened, err := b.openWith(ctx, keys)
		if err == nil {
			err = request(opened)
		}
		if !mayBeExpired(err) || refused != nil {
			return err
		}
		refused = keys
	}
}

func (b *keyedBucket) openWith(ctx context.Context, keys *store.Keys) (bucket, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.keys == nil || *b.keys != *keys {
		opened, err := openWithKeys(ctx, b.scheme, b.name, *keys)
		if err != nil {
			return nil, err
		}
		b.keys, b.opened = keys, opened
	}
	return b.opened, nil
}

func (b *keyedBucket) stat(ctx context.Context, key string) (found entry, _ error) {
	err := b.with(ctx, func(opened bucket) (err error) {
		found, err = opened.stat(ctx, key)
		return err
	})
	return found, err
}

func (b *keyedBucket) read(ctx context.Context, key string, offset, length int64) (body io.ReadCloser, size int64, _ error) {
	err := b.with(ctx, func(opened bucket) (err error) {
		body, size, err = opened.read(ctx, key, offset, length)
		return err
	})
	return body, size, err
}

func (b *keyedBucket) list(ctx context.Context, q query) (entries []entry, next string, _ error) {
	err := b.with(ctx, func(opened bucket) (err error) {
		entries, next, err = opened.list(ctx, q)
		return err
	})
	return entries, next, err
}

type signedBucket struct {
	readOnly
	sign store.Signer
}

func (signedBucket) stat(context.Context, string) (entry, error) {
	return entry{}, errors.ErrUnsupported
}

func (signedBucket) list(context.Context, query) ([]entry, string, error) {
	return nil, "", errors.ErrUnsupported
}

func (b signedBucket) read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, int64, error) {
	for refused := ""; ; {
		address, err := b.sign(ctx, key, refused)
		if err != nil {
			return nil, 0, err
		}
		body, size, err := readURL(ctx, address, offset, length)
		if !mayBeExpired(err) || refused != "" {
			return body, size, err
		}
		refused = address
	}
}

func readURL(ctx context.Context, address string, offset, length int64) (io.ReadCloser, int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, err
	} else if length > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	}
	answer, err := plainClient.Do(request)
	switch {
	case err != nil:
		return nil, 0, err
	case answer.StatusCode == http.StatusPartialContent:
		return answer.Body, wholeSize(new(answer.Header.Get("Content-Range")), &answer.ContentLength), nil
	case answer.StatusCode == http.StatusOK: // all of it
		if _, err = io.CopyN(io.Discard, answer.Body, offset); err == nil {
			return answer.Body, max(answer.ContentLength, offset+length), nil
		}
	}
	_ = answer.Body.Close()
	return nil, 0, cmp.Or(err, error(&statusError{status: answer.StatusCode, message: "its signed URL was answered with " + answer.Status}))
}
