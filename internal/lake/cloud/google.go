package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"cloud.google.com/go/storage"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/pgsearch/pgsearch/internal/lake/store"
)

type googleBucket struct{ handle *storage.BucketHandle }

func openGoogle(ctx context.Context, name, token string) (bucket, error) {
	var options []option.ClientOption
	if token != "" {
		options = append(options, option.WithHTTPClient(&http.Client{Transport: &oauth2.Transport{
			Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), Base: plainClient.Transport,
		}}))
	}
	client, err := storage.NewClient(context.WithoutCancel(ctx), options...) // it keeps the context for renewing credentials
	if err != nil {
		return nil, err
	}
	client.SetRetry(storage.WithPolicy(storage.RetryNever))
	return googleBucket{client.Bucket(name)}, nil
}

func googleEntry(object *storage.ObjectAttrs) entry {
	if object.Prefix != "" {
		return entry{Info: store.Info{Name: object.Prefix, IsFolder: true}}
	}
	return entry{store.Info{Name: object.Name, Size: object.Size, Modified: object.Updated, Tag: object.Etag}, object.Metadata[writerKey]}
}

func (b googleBucket) stat(ctx context.Context, key string) (entry, error) {
	object, err := b.handle.Object(key).Attrs(ctx)
	if err != nil {
		return entry{}, googleError(err)
	}
	return googleEntry(object), nil
}

func (b googleBucket) read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, int64, error) {
	if length == 0 {
		length = -1
	}
	body, err := b.handle.Object(key).NewRangeReader(ctx, offset, length)
	if err != nil {
		return nil, 0, googleError(err)
	}
	return body, body.Attrs.Size, nil
}

func (b googleBucket) list(ctx context.Context, q query) (entries []entry, next string, err error) {
	var page []*storage.ObjectAttrs
	objects := b.handle.Objects(ctx, &storage.Query{Prefix: q.prefix, Delimiter: "/", StartOffset: q.from})
	next, err = iterator.NewPager(objects, q.pageSize, q.token).NextPage(&page)
	for _, object := range page {
		entries = append(entries, googleEntry(object))
	}
	return entries, next, googleError(err)
}

func (b googleBucket) put(ctx context.Context, key string, u upload) error {
	object := b.handle.Object(key)
	if u.mode == store.Exclusive {
		object = object.If(storage.Conditions{DoesNotExist: true})
	}
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	w := object.NewWriter(ctx)
	w.ChunkSize = 0 // one request, without a buffer
	w.ContentType, w.Metadata = contentType, map[string]string{writerKey: u.writer}
	if _, err := io.Copy(w, u.body()); err != nil {
		return googleError(err)
	}
	return googleError(w.Close())
}

func (b googleBucket) remove(ctx context.Context, key string) error {
	return googleError(b.handle.Object(key).Delete(ctx))
}

func googleError(err error) error {
	if errors.Is(err, storage.ErrObjectNotExist) || errors.Is(err, storage.ErrBucketNotExist) {
		return &statusError{status: http.StatusNotFound, message: err.Error()}
	}
	answer, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return err
	}
	isThrottled := slices.ContainsFunc(answer.Errors, func(item googleapi.ErrorItem) bool {
		return strings.HasSuffix(strings.ToLower(item.Reason), "ratelimitexceeded") // it may come as a 403
	})
	return &statusError{status: answer.Code, message: err.Error(), isPassing: isThrottled || answer.Code == http.StatusConflict}
}
