package db

import "github.com/pgsearch/pgsearch/internal/sql/pgcatalog"

// LastScans returns what pgsearch.last_scan shows. A front must keep back the counts of a concealed one.
func (c *Conn) LastScans() []pgcatalog.ScanSummary {
	return pgcatalog.ScansShownTo(c.settings.Actor(), c.lastScans)
}
