package server

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/db"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/front/ingest"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/parquet"
	"github.com/pgsearch/pgsearch/internal/lake/sharing"
	"github.com/pgsearch/pgsearch/internal/lake/store"
	"github.com/pgsearch/pgsearch/internal/lake/unity"
)

// catalogInterval is how often a shared catalog is looked at.
const catalogInterval = time.Second

func (s *Server) openCatalog(ctx context.Context) (*catalog.Catalog, error) {
	c := &s.config
	opened, err := catalog.Open(c.State)
	if err != nil {
		return nil, err
	}
	s.onClose(opened.Close)
	if c.Catalog != "" {
		if err := s.joinCatalog(ctx, opened); err != nil {
			return nil, fmt.Errorf("--catalog: %w", err)
		}
	} else if location := opened.CopyOf(); location != "" {
		c.Logger.Warn("the state folder is a copy of a shared catalog, whose changes will not arrive without --catalog", "catalog", location)
	}
	return opened, auth.EnsureFirstRole(opened, c.Password, c.ResetPassword)
}

func (s *Server) joinCatalog(ctx context.Context, own *catalog.Catalog) error {
	c := &s.config
	if !store.IsRemote(c.Catalog) { // it holds password verifiers
		if err := os.MkdirAll(c.Catalog, 0o700); err != nil {
			return err
		}
	}
	if err := own.Join(ctx, c.Store, c.Catalog); err != nil {
		return err
	}
	s.inBackground(func(ctx context.Context) {
		for wasFailing := false; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(catalogInterval):
			}
			err := own.Refresh(ctx)
			if isFailing := err != nil && ctx.Err() == nil; isFailing && !wasFailing {
				c.Logger.Error("cannot refresh the shared catalog, and will serve only superusers if that lasts", "after", c.CatalogTimeout, "error", err)
			} else if wasFailing && err == nil {
				c.Logger.Info("the shared catalog can be read again")
			}
			wasFailing = err != nil
		}
	})
	return nil
}

func (s *Server) startAudit(ctx context.Context, database *db.DB) error {
	if s.config.AuditTable == "" {
		return nil
	}
	table, err := ingest.ParseTable(s.config.AuditTable)
	if err != nil {
		return err
	}
	return database.StartAudit(ctx, table)
}

func (c *Config) tableSources(delegate store.Delegate, footers *parquet.Cache) (sources []lake.TableSource, _ error) {
	if c.Unity.URL != "" {
		sources = append(sources, unity.New(c.Unity, c.Store, delegate, footers))
	}
	for _, profile := range c.Shares {
		share, err := sharing.Open(profile, delegate)
		if err != nil {
			return nil, fmt.Errorf("--share: %w", err)
		}
		sources = append(sources, share)
	}
	return sources, nil
}
