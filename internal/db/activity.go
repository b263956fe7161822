package db

import (
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgcatalog"
)

// maxShownBytes is how much of a statement the log and pg_stat_activity show.
const maxShownBytes = 2048

func shorten(statement string) string {
	if len(statement) <= maxShownBytes {
		return statement
	}
	return strings.ToValidUTF8(statement[:maxShownBytes], "") + "…"
}

func (c *Conn) becomeActive(query string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	a := &c.activity
	a.State, a.Query = "active", shorten(query)
	a.TransactionStarted, a.QueryStarted, a.StateSince = c.txn.start, c.statementStart, c.statementStart
}

// becomeIdle ends every call from the client.
func (c *Conn) becomeIdle() {
	state := "idle"
	if c.txn.failed {
		state = "idle in transaction (aborted)"
	} else if c.txn.explicit {
		state = "idle in transaction"
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.activity.State, c.activity.TransactionStarted, c.activity.StateSince = state, c.txn.start, time.Now()
	c.holding = c.txn.write != nil || len(c.txn.changed) > 0 || c.countOpenPortals() > 0
}

func (d *DB) activities() (all []pgcatalog.Activity) {
	for _, c := range d.allConns() {
		c.mutex.Lock()
		a := c.activity
		c.mutex.Unlock()
		a.Application = c.Settings().Get("application_name")
		all = append(all, a)
	}
	return all
}

// idleTooLong returns the reason to disconnect the session, if there is one.
func (c *Conn) idleTooLong(now time.Time) *pgerr.Error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	a, current := &c.activity, c.Settings()
	exceeds := func(limit time.Duration) bool { return limit > 0 && now.Sub(a.StateSince) > limit }
	switch {
	case a.State == "active":
	case a.State == "idle" && exceeds(current.Duration("idle_session_timeout")):
		return pgerr.New(pgerrcode.IdleSessionTimeout, "terminating connection due to idle-session timeout")
	case a.State != "idle" && exceeds(current.Duration("idle_in_transaction_session_timeout")):
		return pgerr.New(pgerrcode.IdleInTransactionSessionTimeout, "terminating connection due to idle-in-transaction timeout")
	case c.holding && exceeds(maxIdleHolding):
		return pgerr.New(pgerrcode.IdleInTransactionSessionTimeout,
			"terminating connection, which kept a cursor or uncommitted rows for %s without a message", maxIdleHolding)
	}
	return nil
}
