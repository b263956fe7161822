package unity

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/folder"
	"github.com/pgsearch/pgsearch/internal/lake/rest"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

const (
	deltaFormat, parquetFormat = "DELTA", "PARQUET"
	// infoLifetime is how long a new filter, mask or location in the catalog may go unseen.
	infoLifetime = 2 * time.Second
)

// tableInfo is what the catalog says of a table. The filter and the masks are Databricks' additions.
type tableInfo struct {
	Name     string
	ID       string `json:"table_id"`
	Type     string `json:"table_type"`
	Format   string `json:"data_source_format"`
	Location string `json:"storage_location"`
	Filter   *rule  `json:"row_filter"`
	Columns  []struct {
		Name string
		Mask *rule
	}
}

type rule struct {
	Function string `json:"function_name"`
}

func (i tableInfo) checkReadable() error {
	refuse := func(format string, args ...any) error {
		return pgerr.New(pgerrcode.FeatureNotSupported, "Unity Catalog has the "+format+", which only its own engines apply", args...).
			WithHint("Give the server a table without it, and set the rule in pgsearch.")
	}
	if i.Filter != nil {
		return refuse("row filter %s on it", i.Filter.Function)
	}
	for _, column := range i.Columns {
		if column.Mask != nil {
			return refuse("mask %s on its column %q", column.Mask.Function, column.Name)
		}
	}
	if i.Location == "" || i.Format != deltaFormat && i.Format != parquetFormat {
		return pgerr.New(pgerrcode.FeatureNotSupported, "it is a %s, and only the Delta and Parquet tables of Unity Catalog can be read", strings.TrimSpace(i.Format+" "+i.Type))
	}
	return nil
}

// table is whichever the catalog has under a name. It is a lake.Versioned.
type table struct {
	catalog      *Metastore
	schema, name string
	checked      lake.Lazy[checked]
	// opened is guarded by the loading of checked.
	opened *opened
}

type checked struct {
	*opened
	at time.Time
}

// opened is one table, by its id.
type opened struct {
	info  tableInfo
	plain lake.Table
	// managed takes the place of plain once that has refused to be read without the catalog.
	managed   *delta.Table
	tell      func(delta.Ratified)
	isManaged atomic.Bool
}

func (t *table) current(ctx context.Context) (*opened, error) {
	t.checked.ClearIf(func(c checked) bool { return time.Since(c.at) > infoLifetime })
	found, err := t.checked.Get(ctx, func() (checked, error) {
		m, started := t.catalog, time.Now()
		var info tableInfo
		_, err := m.service.JSON(ctx, rest.Inquiry{URL: m.base + "/tables/" + url.PathEscape(m.name+"."+t.schema+"."+t.name)}, &info)
		if rest.StatusOf(err) == http.StatusNotFound {
			return checked{}, pgerr.New(pgerrcode.UndefinedTable, "Unity Catalog has no such table: %w", fs.ErrNotExist)
		} else if err = cmp.Or(err, info.checkReadable()); err != nil {
			return checked{}, err
		}
		if o := t.opened; o == nil || o.info.ID != info.ID || o.info.Location != info.Location {
			t.opened, err = m.open(ctx, info)
		}
		return checked{t.opened, started}, err
	})
	return found.opened, err
}

func (m *Metastore) open(ctx context.Context, info tableInfo) (*opened, error) {
	root, err := store.Canonical(info.Location)
	if err != nil {
		return nil, err
	}
	files := m.files
	if store.IsRemote(root) {
		ring := store.NewKeyring(func(ctx context.Context) (store.Keys, error) { return m.keysFor(ctx, info.ID) })
		// A refusal stands: the server's own credentials would pass by the catalog's rules.
		if keys, err := ring.Get(ctx, nil); err != nil {
			return nil, err
		} else if !keys.IsEmpty() {
			files = m.delegate.WithKeys(ring)
		}
	}
	files = store.Confine(files, func() []string { return []string{root} })
	if info.Format == parquetFormat {
		return &opened{info: info, plain: folder.Open(files, m.footers, root)}, nil
	}
	o := &opened{info: info, plain: delta.Open(files, m.footers, root)}
	o.managed, o.tell = delta.OpenManaged(files, m.footers, root)
	return o, nil
}

func (m *Metastore) keysFor(ctx context.Context, id string) (store.Keys, error) {
	var given struct {
		AWS struct {
			ID     string `json:"access_key_id"`
			Secret string `json:"secret_access_key"`
			Token  string `json:"session_token"`
		} `json:"aws_temp_credentials"`
		Azure struct {
			Token string `json:"sas_token"`
		} `json:"azure_user_delegation_sas"`
		Google struct {
			Token string `json:"oauth_token"`
		} `json:"gcp_oauth_token"`
		Expires int64 `json:"expiration_time"`
	}
	_, err := m.service.JSON(ctx, rest.Inquiry{
		Method: http.MethodPost, URL: m.base + "/temporary-table-credentials", Body: map[string]string{"table_id": id, "operation": "READ"},
	}, &given)
	return store.Keys{
		AccessKeyID: given.AWS.ID, SecretAccessKey: given.AWS.Secret, SessionToken: given.AWS.Token,
		AzureSAS: given.Azure.Token, GoogleToken: given.Google.Token, Expires: rest.Instant(given.Expires),
	}, err
}

// newest returns the table to read, and its present state.
func (t *table) newest(ctx context.Context) (lake.Table, *lake.Snapshot, error) {
	o, err := t.current(ctx)
	if err != nil {
		return nil, nil, err
	}
	var refusal error
	if !o.isManaged.Load() {
		snapshot, err := o.plain.Snapshot(ctx)
		// The published part of a log may have a gap, where only the catalog has a commit.
		if o.managed != nil && o.info.Type == "MANAGED" && pgerr.Code(err) == pgerrcode.DataCorrupted {
			refusal = err
		} else if !errors.Is(err, delta.ErrCatalogManaged) {
			return o.plain, snapshot, err
		}
	}
	said, err := t.ratified(ctx, o.info)
	if err != nil {
		return nil, nil, cmp.Or(refusal, err)
	}
	o.isManaged.Store(true)
	o.tell(said)
	snapshot, err := o.managed.Snapshot(ctx)
	if err == nil && snapshot.Version < said.Newest {
		return nil, nil, pgerr.New(pgerrcode.DataCorrupted, "Unity Catalog has ratified version %d, and the log ends at %d", said.Newest, snapshot.Version)
	}
	return o.managed, snapshot, err
}

// Snapshot implements lake.Table.
func (t *table) Snapshot(ctx context.Context) (*lake.Snapshot, error) {
	_, snapshot, err := t.newest(ctx)
	return snapshot, err
}

func (t *table) versioned(ctx context.Context) (lake.Versioned, error) {
	opened, _, err := t.newest(ctx)
	versioned, ok := opened.(lake.Versioned)
	if err == nil && !ok {
		err = pgerr.New(pgerrcode.FeatureNotSupported, "a folder of Parquet files has no versions")
	}
	return versioned, err
}

// Pin implements lake.Versioned. A version that is held asks the catalog too, so that a new rule there closes it.
func (t *table) Pin(ctx context.Context, version string) (*lake.Pinned, error) {
	before, _ := t.current(ctx) // the next call meets the error
	versioned, err := t.versioned(ctx)
	if err != nil {
		return nil, err
	}
	pinned, err := versioned.Pin(ctx, version)
	if err != nil {
		return nil, err
	}
	return &lake.Pinned{Snapshot: pinned.Snapshot, Holds: func(ctx context.Context) (bool, error) {
		if now, err := t.current(ctx); err != nil || now != before {
			return false, err
		}
		return pinned.Holds(ctx)
	}}, nil
}

// History implements lake.Versioned.
func (t *table) History(ctx context.Context, limit int) (lake.History, error) {
	versioned, err := t.versioned(ctx)
	if err != nil {
		return nil, err
	}
	return versioned.History(ctx, limit)
}

// VersionAt implements lake.Versioned.
func (t *table) VersionAt(ctx context.Context, at time.Time) (string, error) {
	versioned, err := t.versioned(ctx)
	if err != nil {
		return "", err
	}
	return versioned.VersionAt(ctx, at)
}

// Detail implements lake.Detailed.
func (t *table) Detail(ctx context.Context) (lake.Detail, error) {
	opened, _, err := t.newest(ctx)
	if err != nil {
		return lake.Detail{}, err
	}
	return lake.DetailOf(ctx, opened)
}

// Additions implements lake.Versioned.
func (t *table) Additions(ctx context.Context, after, until int64) (*lake.Snapshot, []lake.Addition, error) {
	versioned, err := t.versioned(ctx)
	if err != nil {
		return nil, nil, err
	}
	return versioned.Additions(ctx, after, until)
}
