package cloud

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// bucket is one service's requests. It sends keys as they are, and each request once: the caller
// must know of every try to tell whether a write may have been stored. An answer that is not a
// success is a *statusError.
type bucket interface {
	stat(ctx context.Context, key string) (entry, error)
	// read starts on a part of an object, and returns the size of all of it. A length of 0 is all.
	read(ctx context.Context, key string, offset, length int64) (body io.ReadCloser, size int64, _ error)
	// list returns one page, and a token for the next if there is one.
	list(ctx context.Context, q query) (entries []entry, next string, _ error)
	put(ctx context.Context, key string, u upload) error
	remove(ctx context.Context, key string) error
}

// entry is an object or a folder. Its Name is the whole key, and a listed folder's ends in a slash.
type entry struct {
	store.Info
	// writer is the metadata under writerKey. S3 leaves it out of listings.
	writer string
}

// query asks for the objects and folders whose keys go on from prefix without another slash.
type query struct {
	prefix string
	// from, if set, lets the service skip the keys up to it.
	from     string
	token    string
	pageSize int
}

type upload struct {
	content io.ReaderAt
	size    int64
	writer  string
	mode    store.Mode
}

func (u upload) body() *io.SectionReader { return io.NewSectionReader(u.content, 0, u.size) }

const (
	// writerKey names the metadata that tells our own object from a rival's.
	writerKey   = "pgsearchwriter"
	contentType = "application/octet-stream"
)

func openBucket(ctx context.Context, scheme, name string) (bucket, error) {
	return openWithKeys(ctx, scheme, name, store.Keys{})
}

// openWithKeys takes the credentials of the environment if it is given none.
func openWithKeys(ctx context.Context, scheme, name string, keys store.Keys) (b bucket, err error) {
	switch scheme {
	case "s3":
		b, err = openS3(ctx, name, keys)
	case "gs":
		b, err = openGoogle(ctx, name, keys.GoogleToken)
	default:
		b, err = openAzure(name, keys.AzureSAS)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), error(pgerr.New(pgerrcode.IOError, "cannot connect to %s://%s: %v", scheme, name, err).WithHint(credentialsHint)))
	}
	return withFormerKeys(b, scheme), nil
}

const credentialsHint = "The server takes credentials, region and endpoint from its environment: AWS_ACCESS_KEY_ID, AWS_PROFILE, " +
	"AWS_REGION and AWS_ENDPOINT_URL; GOOGLE_APPLICATION_CREDENTIALS; AZURE_STORAGE_ACCOUNT and AZURE_STORAGE_KEY."

func keepConnections(t *http.Transport) {
	t.MaxIdleConns, t.MaxIdleConnsPerHost = maxIdleConnections, maxIdleConnections
}

// plainClient keeps connections for all buckets that bring no client of their own.
var plainClient = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	keepConnections(transport)
	transport.DisableCompression = true // it would unpack an object that is stored with a Content-Encoding
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}()

// wholeSize returns the size of the object that an answer holds a part of.
func wholeSize(contentRange *string, contentLength *int64) int64 {
	_, total, _ := strings.Cut(valueOf(contentRange), "/")
	if size, err := strconv.ParseInt(total, 10, 64); err == nil {
		return size
	}
	return valueOf(contentLength)
}

// valueOf and optional convert between zero values and the nil pointers of the SDKs.
func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
