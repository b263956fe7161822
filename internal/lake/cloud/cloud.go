// Package cloud is the Store of S3, Google Cloud Storage and Azure Blob Storage. It stands apart
// from package store so that only the server links the three SDKs.
package cloud

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// NewRouter returns an FS for paths and for URLs of object storage. It connects to a bucket when
// that is first used, with the credentials and endpoints that the environment gives the SDK.
func NewRouter() store.FS { return NewObservedRouter(ignoreTraffic) }

// Observer is told of each try at an operation on object storage: read, stat, list, write or remove.
// The bytes are those of objects, without headers and listings.
type Observer func(operation, location string, t store.Traffic)

func ignoreTraffic(string, string, store.Traffic) {}

// NewObservedRouter is NewRouter with an Observer.
func NewObservedRouter(observe Observer) store.FS {
	remote := newObjects()
	remote.observe = observe
	return store.Router(func(location string) (store.FS, error) {
		if store.IsRemote(location) {
			return remote, nil
		}
		return store.Local{}, nil
	})
}

// objects is the Store of canonical URLs.
type objects struct {
	pageSize               int
	maxUnderWay            int64
	stallTimeout, retryFor time.Duration
	observe                Observer
	open                   func(ctx context.Context, scheme, name string) (bucket, error)
	buckets                sync.Map // from scheme://name to *connection
}

func newObjects() *objects {
	return &objects{pageSize: listPageSize, maxUnderWay: maxUnderWay, stallTimeout: stallTimeout, retryFor: retryFor, observe: ignoreTraffic, open: openBucket}
}

// connection is an open bucket, and what is known of it.
type connection struct {
	bucket
	url               string
	honoursConditions lake.Lazy[bool]
	// underWay has a unit for each try. A bucket that stalls holds up no other.
	underWay *semaphore.Weighted
}

// object is a key in an open bucket.
type object struct {
	store         *objects
	bucket        *connection
	key, location string
}

func (s *objects) object(ctx context.Context, location string) (object, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	name, key, _ := strings.Cut(rest, "/")
	url := location[:len(scheme)+len("://")+len(name)]
	known, ok := s.buckets.Load(url)
	if !ok {
		opened, err := s.open(ctx, scheme, name)
		if err != nil {
			return object{}, err
		}
		known, _ = s.buckets.LoadOrStore(url, &connection{bucket: opened, url: url, underWay: semaphore.NewWeighted(s.maxUnderWay)})
	}
	return object{s, known.(*connection), key, location}, nil
}

func (s *objects) Stat(ctx context.Context, location string) (store.Info, error) {
	o, err := s.object(ctx, location)
	if err != nil {
		return store.Info{}, err
	} else if o.key == "" {
		return store.Info{}, &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	}
	var found entry
	if err := o.retry(ctx, "stat", func(try *attempt) (err error) {
		found, err = o.bucket.stat(try, o.key)
		return err
	}); err != nil {
		return store.Info{}, err
	}
	found.Name = path.Base(o.key)
	return found.Info, nil
}

func (s *objects) Remove(ctx context.Context, location string) error {
	o, err := s.object(ctx, location)
	if err != nil || o.key == "" { // which would be the bucket itself
		return err
	}
	return o.remove(ctx)
}

func (o object) remove(ctx context.Context) error {
	err := o.retry(ctx, "remove", func(try *attempt) error { return o.bucket.remove(try, o.key) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
