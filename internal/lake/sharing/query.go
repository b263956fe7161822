package sharing

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/lake/rest"
)

const (
	capabilitiesHeader = "Delta-Sharing-Capabilities"
	capabilities       = "responseformat=delta,parquet;readerfeatures=deletionvectors,columnmapping,timestampntz,typewidening,varianttype;includeendstreamaction=true"
	// queryTimeout allows for a server that signs a million URLs.
	queryTimeout = 5 * time.Minute
	// maxFiles bounds a listing, each of whose URLs takes a kilobyte or two.
	maxFiles = 2_000_000
)

// request is the body of a query.
type request struct {
	Version             *int64 `json:"version,omitempty"`
	IncludeRefreshToken bool   `json:"includeRefreshToken,omitempty"`
	RefreshToken        string `json:"refreshToken,omitempty"`
	PageToken           string `json:"pageToken,omitempty"`
}

// line is one of an answer, in either format. That of Parquet has the actions' own fields, and Delta's wraps them.
type line struct {
	Protocol *struct {
		deltalog.Protocol
		DeltaProtocol *deltalog.Protocol
	}
	MetaData *struct {
		deltalog.Metadata
		DeltaMetadata *deltalog.Metadata
	}
	File *struct {
		deltalog.Add
		URL, ID, DeletionVectorFileID string
		ExpirationTimestamp           int64
		DeltaSingleAction             deltalog.Action
	}
	EndStreamAction *ending
}

type ending struct{ RefreshToken, NextPageToken, ErrorMessage string }

// listing is an answer, with each file named by its id.
type listing struct {
	version int64
	actions []deltalog.Action
	urls    map[string]signedURL
	ending
}

type signedURL struct {
	url     string
	expires time.Time
}

func versionOf(header http.Header) (int64, error) {
	version, err := strconv.ParseInt(header.Get("Delta-Table-Version"), 10, 64)
	if err != nil {
		return 0, errors.New("its answer lacks the header Delta-Table-Version")
	}
	return version, nil
}

func (t *table) query(ctx context.Context, r request) (*listing, error) {
	all := &listing{urls: map[string]signedURL{}}
	for {
		before := len(all.actions)
		if err := t.recipient.service.Do(ctx, rest.Inquiry{
			Method: http.MethodPost, URL: t.address + "/query", Header: http.Header{capabilitiesHeader: {capabilities}}, Body: r, Timeout: queryTimeout,
		}, func(header http.Header, body io.Reader) error {
			all.actions = all.actions[:before] // those of a try that failed
			return t.readPage(all, header, body)
		}); err != nil {
			return nil, err
		}
		if r.PageToken = all.NextPageToken; r.PageToken == "" {
			return all, nil
		}
	}
}

func (t *table) readPage(into *listing, header http.Header, body io.Reader) (err error) {
	if into.version, err = versionOf(header); err != nil {
		return err
	}
	// Without its last line, an answer that was cut short would pass for a smaller table.
	isWhole := !strings.Contains(strings.ToLower(header.Get(capabilitiesHeader)), "includeendstreamaction=true")
	into.NextPageToken = ""
	for lines := json.NewDecoder(body); len(into.actions) < maxFiles; {
		var next line
		switch err := lines.Decode(&next); {
		case errors.Is(err, io.EOF) && isWhole:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("its answer was cut short")
		case err != nil:
			return err
		case next.EndStreamAction == nil:
			if err := t.add(into, next); err != nil {
				return err
			}
		case next.EndStreamAction.ErrorMessage != "":
			return errors.New(next.EndStreamAction.ErrorMessage)
		default:
			into.ending, isWhole = *next.EndStreamAction, true
		}
	}
	return errors.New("the table has too many files")
}

func (t *table) add(into *listing, l line) error {
	var action deltalog.Action
	switch {
	case l.Protocol != nil:
		action.Protocol = cmp.Or(l.Protocol.DeltaProtocol, &l.Protocol.Protocol)
	case l.MetaData != nil:
		action.Metadata = cmp.Or(l.MetaData.DeltaMetadata, &l.MetaData.Metadata)
		action.Metadata.ID += "@" + t.name // so that no provider's table passes for another in an index
	case l.File != nil:
		add := *cmp.Or(l.File.DeltaSingleAction.Add, &l.File.Add)
		name := func(id, address string) string {
			key := hashed(id)
			into.urls[key] = signedURL{address, rest.Instant(l.File.ExpirationTimestamp)}
			return key
		}
		address := cmp.Or(l.File.URL, add.Path)
		if l.File.ID == "" || address == "" {
			return errors.New("it lists a file without an id or a URL")
		}
		add.Path, add.ModificationTime = name(l.File.ID, address), 0
		if vector := add.DeletionVector; vector != nil && vector.StorageType == "p" {
			unsigned, _, _ := strings.Cut(vector.PathOrInlineDv, "?")
			vector.PathOrInlineDv = name("vector "+cmp.Or(l.File.DeletionVectorFileID, unsigned), vector.PathOrInlineDv)
		}
		action.Add = &add
	}
	into.actions = append(into.actions, action)
	return nil
}

// hashed returns a name that is safe in a path.
func hashed(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
