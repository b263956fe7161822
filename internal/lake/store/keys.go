package store

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// Keys are credentials that a catalog has handed out for a table's files. Only those of one service are set.
type Keys struct {
	AccessKeyID, SecretAccessKey, SessionToken, Region, Endpoint string
	AzureSAS, GoogleToken                                        string
	// Expires is zero if the catalog does not say.
	Expires time.Time
}

// IsEmpty reports whether the catalog has given none.
func (k Keys) IsEmpty() bool { return k.AccessKeyID == "" && k.AzureSAS == "" && k.GoogleToken == "" }

// renewalMargin is how long before their end keys and signed URLs are renewed, unless that is most of their life.
const renewalMargin = 5 * time.Minute

// RenewalTime returns when to renew what has just been handed out. It is zero if expires is.
func RenewalTime(expires time.Time) time.Time {
	if expires.IsZero() {
		return expires
	}
	return expires.Add(-min(time.Until(expires)/2, renewalMargin))
}

// Keyring has a table's present Keys. It is safe for concurrent use.
type Keyring struct {
	fetch    func(context.Context) (Keys, error)
	fetching *semaphore.Weighted
	held     atomic.Pointer[heldKeys]
}

type heldKeys struct {
	Keys
	renewAt time.Time
}

// NewKeyring returns one that fetches keys when they are first needed.
func NewKeyring(fetch func(context.Context) (Keys, error)) *Keyring {
	return &Keyring{fetch: fetch, fetching: semaphore.NewWeighted(1)}
}

// Offer takes keys that came unasked, if it has none yet.
func (r *Keyring) Offer(keys Keys) {
	r.held.CompareAndSwap(nil, &heldKeys{keys, RenewalTime(keys.Expires)})
}

// Get renews the keys shortly before they expire, or if they are those that storage has refused.
func (r *Keyring) Get(ctx context.Context, refused *Keys) (*Keys, error) {
	isGood := func(held *heldKeys) bool {
		return held != nil && &held.Keys != refused && (held.renewAt.IsZero() || time.Now().Before(held.renewAt))
	}
	if held := r.held.Load(); isGood(held) {
		return &held.Keys, nil
	} else if err := r.fetching.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.fetching.Release(1)
	held := r.held.Load()
	if isGood(held) {
		return &held.Keys, nil
	}
	keys, err := r.fetch(ctx)
	if err != nil {
		if held == nil || &held.Keys == refused || time.Now().After(held.Expires) {
			return nil, err
		}
		keys = held.Keys // they serve while the catalog is away
	}
	held = &heldKeys{keys, RenewalTime(keys.Expires)}
	r.held.Store(held)
	return &held.Keys, nil
}

// Signer returns the URL of a file. If storage has refused one, it must not be returned again without asking anew.
type Signer func(ctx context.Context, key, refused string) (url string, _ error)

// Delegate reaches files with the rights that others hand out.
type Delegate interface {
	// WithKeys serves canonical URLs of object storage.
	WithKeys(*Keyring) FS
	// BySignedURL can only read. Its locations are SCHEME://NAME/KEY.
	BySignedURL(Signer) FS
}
