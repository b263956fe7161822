// Package cloud is the Store of S3, Google Cloud Storage and Azure Blob Storage. It stands apart
// from package store so that only the server links the three SDKs.
package cloud

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"gocloud.dev/blob"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// NewRouter returns a Store for paths and for URLs of object storage. It connects to a bucket when
// that is first used, with the credentials and endpoints that the environment gives the SDK.
func NewRouter() store.Store {
	remote := newObjects()
	return store.Router(func(location string) (store.Store, error) {
		if store.IsRemote(location) {
			return remote, nil
		}
		return store.Local{}, nil
	})
}

// objects is the Store of canonical URLs.
type objects struct {
	pageSize               int
	stallTimeout, retryFor time.Duration
	buckets                sync.Map // from scheme://name to *blob.Bucket
}

func newObjects() *objects {
	return &objects{pageSize: listPageSize, stallTimeout: stallTimeout, retryFor: retryFor}
}

// object is a key in an open bucket.
type object struct {
	store         *objects
	bucket        *blob.Bucket
	key, location string
}

func (s *objects) object(ctx context.Context, location string) (object, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	name, key, _ := strings.Cut(rest, "/")
	id := location[:len(scheme)+len("://")+len(name)]
	bucket, ok := s.buckets.Load(id)
	if !ok {
		opened, err := openBucket(ctx, scheme, name)
		if err != nil {
			return object{}, err
		}
		if bucket, ok = s.buckets.LoadOrStore(id, opened); ok {
			_ = opened.Close()
		}
	}
	return object{s, bucket.(*blob.Bucket), key, location}, nil
}

func (s *objects) Stat(ctx context.Context, location string) (store.Info, error) {
	o, err := s.object(ctx, location)
	if err != nil {
		return store.Info{}, err
	} else if o.key == "" {
		return store.Info{}, &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	}
	var found *blob.Attributes
	if err := o.retry(ctx, "stat", func(try *attempt) (err error) {
		found, err = o.bucket.Attributes(try, o.key)
		return err
	}); err != nil {
		return store.Info{}, err
	}
	return store.Info{Name: path.Base(o.key), Size: found.Size, Modified: found.ModTime, Tag: found.ETag}, nil
}

func (s *objects) List(ctx context.Context, folder string) ([]store.Info, error) {
	o, err := s.object(ctx, folder)
	if err != nil {
		return nil, err
	}
	options := &blob.ListOptions{Delimiter: "/"}
	if o.key != "" {
		options.Prefix = o.key + "/"
	}
	var infos []store.Info
	for token := blob.FirstPageToken; len(token) > 0; {
		var page []*blob.ListObject
		var next []byte
		if err := o.retry(ctx, "list", func(try *attempt) (err error) {
			page, next, err = o.bucket.ListPage(try, token, s.pageSize, options)
			return err
		}); err != nil {
			return nil, err
		}
		for _, entry := range page {
			// Consoles mark a folder with an empty object of its name.
			if name := strings.TrimSuffix(strings.TrimPrefix(entry.Key, options.Prefix), "/"); name != "" {
				infos = append(infos, store.Info{Name: name, Size: entry.Size, Modified: entry.ModTime, IsFolder: entry.IsDir})
			}
		}
		token = next
	}
	slices.SortStableFunc(infos, func(a, b store.Info) int { return strings.Compare(a.Name, b.Name) })
	return infos, nil
}

func (s *objects) Remove(ctx context.Context, location string) error {
	o, err := s.object(ctx, location)
	if err != nil {
		return err
	}
	err = o.retry(ctx, "remove", func(try *attempt) error { return o.bucket.Delete(try, o.key) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
