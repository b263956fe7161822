// Package db is the one way to the tables. A front, such as the PostgreSQL protocol, opens a Conn for a
// role and passes it statements; every privilege is checked behind that.
package db

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/semaphore"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/data/spool"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/auth/password"
	"github.com/pgsearch/pgsearch/internal/db/settings"
	"github.com/pgsearch/pgsearch/internal/lake/warehouse"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/duck"
	"github.com/pgsearch/pgsearch/internal/sql/pgcatalog"
	"github.com/pgsearch/pgsearch/internal/upkeep/indexer"
	"github.com/pgsearch/pgsearch/internal/upkeep/keeper"
	"github.com/pgsearch/pgsearch/scan"
)

// Config holds what all connections share.
type Config struct {
	Catalog   *catalog.Catalog
	Warehouse *warehouse.Warehouse
	Indexer   *indexer.Indexer
	Keeper    *keeper.Keeper
	Scanner   *scan.Scanner
	Engine    *duck.Engine
	Spool     *spool.Folder
	Logger    *slog.Logger

	// Product is the name and version that version() shows.
	Product string
	// ReadOnly refuses every statement that changes a table, an index or a role.
	ReadOnly bool
	// MaxConnections is the fronts' limit, for SHOW.
	MaxConnections int
	// RequirePassword asks for one even if no role has any.
	RequirePassword bool
	// CatalogTimeout, if set, is how long a shared catalog may go without a refresh before only superusers are served.
	CatalogTimeout time.Duration
	// SlowQuery is the time from which a statement is logged; 0 logs none.
	SlowQuery time.Duration
	// Observe is told of every statement that ran.
	Observe func(Report)
}

// DB is safe for concurrent use.
type DB struct {
	Config
	startTime time.Time
	queue     *queue
	// maxTemporaryBytes is the constant, unless a test lowers it.
	maxTemporaryBytes int64

	spanning  spanningCommits
	shared    *sharedCommits
	lostRows  atomic.Int64
	passwords *password.Checker
	// audit is nil if nothing is recorded.
	audit *auditor

	mutex  sync.Mutex
	conns  map[uint32]*Conn
	lastID uint32
}

// New returns a database with no connection.
func New(config Config) *DB {
	d := &DB{
		Config:            config,
		startTime:         time.Now(),
		maxTemporaryBytes: maxTemporaryBytes,
		queue:             newQueue(heavyQueriesPerCore * runtime.GOMAXPROCS(0)),
		spanning:          spanningCommits{turn: semaphore.NewWeighted(1)},
		conns:             make(map[uint32]*Conn),
		passwords:         password.NewChecker(verifiedLogins),
	}
	d.shared = newSharedCommits(d)
	d.Catalog.WatchRoles(d.disconnect)
	return d
}

// Close commits the rows that still wait for that, unless ctx ends first. The fronts must have stopped.
func (d *DB) Close(ctx context.Context) {
	d.audit.close(ctx)
	d.shared.close(ctx)
}

// LostRows counts those whose senders did not wait for a commit that then failed for good.
func (d *DB) LostRows() int64 { return d.lostRows.Load() }

// NoteLostRows is for a front that has to drop such rows itself.
func (d *DB) NoteLostRows(table string, rows int, cause error) {
	d.lostRows.Add(int64(rows))
	d.Logger.Error("lost rows whose senders did not wait for the commit", "table", table, "rows", rows, "error", cause)
}

// CheckPassword is for a front that is sent the password itself.
func (d *DB) CheckPassword(role, given string) error {
	if verifier, required := d.Verifier(role); required && !d.passwords.Matches(verifier, given) {
		return pgerr.New(pgerrcode.InvalidPassword, "password authentication failed for user %q", role)
	}
	return nil
}

// Verifier returns what a role's password is checked against, and whether logins need one.
func (d *DB) Verifier(name string) (verifier string, required bool) {
	role, _ := d.Catalog.Roles.Get(name)
	return role.Verifier, d.RequirePassword || auth.HasPassword(d.Catalog)
}

// NewProcessID returns a number that no connection has.
func (d *DB) NewProcessID() uint32 {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for {
		d.lastID = d.lastID%math.MaxInt32 + 1 // SQL shows it as an integer
		if d.conns[d.lastID] == nil {
			return d.lastID
		}
	}
}

// Connect opens a connection, which must be closed.
func (d *DB) Connect(login Login) (*Conn, error) {
	c, err := d.connect(login)
	if !login.ByServer {
		d.audit.record(login.Role, login.Address, auditRow{started: time.Now(), statement: loginStatement, err: err})
	}
	return c, err
}

func (d *DB) checkCatalogAge(role string) error {
	if age := d.Catalog.Age(); d.CatalogTimeout > 0 && age > d.CatalogTimeout && !auth.As(d.Catalog, role).IsSuperuser() {
		return pgerr.New(pgerrcode.CannotConnectNow, "this server has not reached the shared catalog for %s, so it serves only superusers", age.Round(time.Second))
	}
	return nil
}

func (d *DB) connect(login Login) (*Conn, error) {
	if err := cmp.Or(auth.CheckLogin(d.Catalog, login.Role, login.ByServer), d.checkCatalogAge(login.Role)); err != nil {
		return nil, err
	}
	if login.ProcessID == 0 {
		login.ProcessID = d.NewProcessID()
	}
	chosen := &settings.Holder{Login: auth.As(d.Catalog, login.Role)}
	if err := chosen.Start(settings.Server{ReadOnly: d.ReadOnly, OffersTLS: login.OffersTLS, MaxConnections: d.MaxConnections, Address: login.ServerAddress}, login.Settings); err != nil {
		return nil, err
	}
	c := &Conn{db: d, login: login, settings: chosen, statements: make(map[string]*Prepared), portals: make(map[string]*portal)}
	c.activity = pgcatalog.Activity{
		ProcessID: login.ProcessID, Role: login.Role, Database: cmp.Or(login.Database, login.Role), Client: login.Address,
		Server: login.ServerAddress, Connected: time.Now(), Signal: c.signal,
	}
	c.becomeIdle()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if err := auth.CheckLogin(d.Catalog, login.Role, login.ByServer); err != nil { // a DROP ROLE meanwhile did not find this connection
		return nil, err
	}
	d.conns[login.ProcessID] = c
	return c, nil
}

func (d *DB) disconnect(dropped string) {
	for _, c := range d.allConns() {
		if c.login.Role == dropped {
			c.terminate(pgerr.New(pgerrcode.AdminShutdown, "terminating connection because its role was dropped"))
		}
	}
}

func (d *DB) forget(c *Conn) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	delete(d.conns, c.login.ProcessID)
}

func (d *DB) allConns() []*Conn {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Collect(maps.Values(d.conns))
}

// EndIdleConns disconnects, until ctx ends, the clients that stay silent for too long.
func (d *DB) EndIdleConns(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-time.After(idleCheckInterval):
			for _, c := range d.allConns() {
				if reason := c.idleTooLong(now); reason != nil {
					c.terminate(reason)
				}
			}
		}
	}
}
