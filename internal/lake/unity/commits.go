package unity

import (
	"context"
	"net/http"
	"net/url"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/rest"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// ratified asks for the commits of a catalog-managed table.
func (t *table) ratified(ctx context.Context, info tableInfo) (delta.Ratified, error) {
	m := t.catalog
	var loaded struct {
		Metadata struct {
			ID string `json:"table-uuid"`
		}
		Commits []struct {
			Version int64
			File    string `json:"file-name"`
		}
		Newest *int64 `json:"latest-table-version"`
	}
	address := m.base + "/delta/v1/catalogs/" + url.PathEscape(m.name) + "/schemas/" + url.PathEscape(t.schema) + "/tables/" + url.PathEscape(t.name)
	switch _, err := m.service.JSON(ctx, rest.Inquiry{URL: address}, &loaded); {
	case rest.StatusOf(err) == http.StatusNotFound:
		return m.ratifiedInPreview(ctx, info)
	case err != nil:
		return delta.Ratified{}, err
	case loaded.Metadata.ID != info.ID:
		t.checked.Clear()
		return delta.Ratified{}, pgerr.New(pgerrcode.SerializationFailure, "it has just been replaced in Unity Catalog")
	case loaded.Newest == nil:
		return delta.Ratified{}, pgerr.New(pgerrcode.FeatureNotSupported, "its commits are managed by another catalog than this one")
	}
	said := delta.Ratified{Newest: *loaded.Newest, Staged: map[int64]string{}}
	for _, commit := range loaded.Commits {
		said.Staged[commit.Version] = commit.File
	}
	return said, nil
}

// ratifiedInPreview uses the call of earlier servers, which gives the first few commits from a version on.
func (m *Metastore) ratifiedInPreview(ctx context.Context, info tableInfo) (delta.Ratified, error) {
	said := delta.Ratified{Staged: map[int64]string{}}
	for next := int64(0); ; {
		var listed struct {
			Commits []struct {
				Version int64
				File    string `json:"file_name"`
			}
			Newest int64 `json:"latest_table_version"`
		}
		if _, err := m.service.JSON(ctx, rest.Inquiry{
			URL: m.base + "/delta/preview/commits", Body: map[string]any{"table_id": info.ID, "table_uri": info.Location, "start_version": next},
		}, &listed); err != nil {
			return said, err
		}
		asked := next
		for _, commit := range listed.Commits {
			said.Staged[commit.Version], next = commit.File, max(next, commit.Version+1)
		}
		if said.Newest = max(listed.Newest, 0); next == asked || next > said.Newest {
			return said, nil
		}
	}
}
