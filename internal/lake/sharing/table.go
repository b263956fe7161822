package sharing

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/rest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const (
	// listingLifetime bounds how long a table that was replaced by one of the same version goes unnoticed.
	listingLifetime = 5 * time.Minute
	// linkLifetime is how long a query can go on reading a file that the table has lost.
	linkLifetime = time.Hour
)

// table is a lake.Table whose files are known by their ids, and read through URLs that change.
type table struct {
	recipient     *Recipient
	address, name string

	// asking is held for each query, and guards the next three.
	asking    *semaphore.Weighted
	described *delta.Described
	snapshot  *lake.Snapshot
	listedAt  time.Time

	mutex sync.Mutex
	links map[string]link
}

// link is a file's URL, and how to get another.
type link struct {
	signedURL
	renewAt time.Time
	*origin
}

// origin is what the links of one answer share.
type origin struct {
	version      int64
	refreshToken string
	at           time.Time
}

func (r *Recipient) newTable(address string) *table {
	t := &table{recipient: r, address: address, name: hashed(address), asking: semaphore.NewWeighted(1), links: map[string]link{}}
	t.described = delta.NewDescribed(r.delegate.BySignedURL(t.sign), "share://"+t.name)
	return t
}

// Snapshot implements lake.Table.
func (t *table) Snapshot(ctx context.Context) (*lake.Snapshot, error) {
	version := int64(-1)
	err := t.recipient.service.Do(ctx, rest.Inquiry{URL: t.address + "/version"}, func(header http.Header, _ io.Reader) (err error) {
		version, err = versionOf(header)
		return err
	})
	if err != nil && rest.StatusOf(err) != http.StatusNotFound { // an early server lacks that call
		return nil, err
	} else if err := t.asking.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.asking.Release(1)
	if t.snapshot != nil && t.snapshot.Version == version && time.Since(t.listedAt) < listingLifetime {
		return t.snapshot, nil
	}
	listed, err := t.query(ctx, request{IncludeRefreshToken: true})
	if rest.StatusOf(err) == http.StatusNotFound {
		return nil, pgerr.New(pgerrcode.UndefinedTable, "the table is no longer shared: %w", fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	t.keepLinks(listed)
	t.listedAt = time.Now()
	t.snapshot, err = t.described.Snapshot(listed.version, listed.actions)
	return t.snapshot, err
}

func (t *table) keepLinks(listed *listing) {
	from := &origin{listed.version, listed.RefreshToken, time.Now()}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for key, signed := range listed.urls {
		t.links[key] = link{signed, store.RenewalTime(signed.expires), from}
	}
	maps.DeleteFunc(t.links, func(_ string, l link) bool { return time.Since(l.at) > linkLifetime })
}

func (t *table) linkOf(key, refused string) (_ link, isGood bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	l, isKnown := t.links[key]
	return l, isKnown && l.url != refused && (l.renewAt.IsZero() || time.Now().Before(l.renewAt))
}

// sign is the table's store.Signer.
func (t *table) sign(ctx context.Context, key, refused string) (string, error) {
	l, isGood := t.linkOf(key, refused)
	if !isGood {
		err := t.renew(ctx, key, refused)
		if l, isGood = t.linkOf(key, refused); !isGood && (l.url == refused || !time.Now().Before(l.expires)) {
			return "", errors.Join(errors.New("its URL has expired, and the sharing server gives no other"), err)
		}
	}
	// A provider must not have the server ask the machines beside it.
	if !strings.HasPrefix(l.url, "https://") && !strings.HasPrefix(t.address, "http://") {
		return "", errors.New("the sharing server gave a URL that is not HTTPS")
	}
	return l.url, nil
}

// renew asks for the answer that had a file again. A server may lack refresh tokens, and a share its history, so
// the last resort is the present version.
func (t *table) renew(ctx context.Context, key, refused string) (err error) {
	if err := t.asking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.asking.Release(1)
	l, isGood := t.linkOf(key, refused)
	if isGood || l.origin == nil {
		return nil
	}
	ways := []request{{Version: &l.version}, {IncludeRefreshToken: true}}
	if l.refreshToken != "" {
		ways = append([]request{{RefreshToken: l.refreshToken, IncludeRefreshToken: true}}, ways...)
	}
	for _, way := range ways {
		var listed *listing
		if listed, err = t.query(ctx, way); err == nil {
			if t.keepLinks(listed); listed.urls[key].url != "" {
				return nil
			}
		} else if !rest.IsRefusal(err) {
			return err
		}
	}
	return err
}
