package pgcatalog

import (
	"net"
	"slices"
	"time"

	"github.com/pgsearch/pgsearch/internal/db/auth"
)

// Activity is a row of pg_stat_activity. A zero time shows as NULL.
type Activity struct {
	ProcessID                   uint32
	Role, Database, Application string
	Client, Server              net.Addr
	// State is "active", "idle", "idle in transaction" or "idle in transaction (aborted)".
	State string
	// Query is the running or last statement, with any password taken out.
	Query                                                   string
	Connected, TransactionStarted, QueryStarted, StateSince time.Time
	// Signal cancels the connection's statement, or ends the connection.
	Signal func(terminate bool)
}

func init() {
	generators["pg_stat_activity"] = infallible((*reading).activity)
	generators["pg_stat_database"] = infallible(func(r *reading) {
		r.add(row{"datid": r.databaseOID(), "datname": r.Own.Database, "numbackends": len(r.Connections())})
	})
	define("pg_cancel_backend(int4) bool", signal(false)).Volatile = true
	define("pg_terminate_backend(int4) bool", signal(true)).Volatile = true
	define("pg_terminate_backend(int4, int8) bool", signal(true)).Volatile = true
	defineConstant([]any{}, "pg_blocking_pids(int4) _int4", "pg_safe_snapshot_blocking_pids(int4) _int4") // there are no locks to wait for
	defineFact(func(c *System) any { return c.Own.Query }, "current_query() text")
	defineFact(func(c *System) any { host, _ := splitAddress(c.Own.Client); return host }, "inet_client_addr() inet")
	defineFact(func(c *System) any { _, port := splitAddress(c.Own.Client); return port }, "inet_client_port() int4")
	defineFact(func(c *System) any { host, _ := splitAddress(c.Own.Server); return host }, "inet_server_addr() inet")
	defineFact(func(c *System) any { _, port := splitAddress(c.Own.Server); return port }, "inet_server_port() int4")
}

// activity hides other roles' statements, which would tell what their tables hold.
func (r *reading) activity() {
	for _, a := range r.Connections() {
		values := row{
			"datid": int64(r.Catalog.OID("database", a.Database)), "datname": a.Database, "pid": int64(a.ProcessID),
			"usesysid": r.roleOID(a.Role), "usename": a.Role, "application_name": a.Application, "query": "<insufficient privilege>",
		}
		if r.actor().CheckOver(auth.Oversee, a.Role) == nil {
			values["client_addr"], values["client_port"] = splitAddress(a.Client)
			values["state"], values["query"], values["backend_type"] = a.State, a.Query, "client backend"
			values["backend_start"], values["xact_start"] = instant(a.Connected), instant(a.TransactionStarted)
			values["query_start"], values["state_change"] = instant(a.QueryStarted), instant(a.StateSince)
			if a.State != "active" {
				values["wait_event_type"], values["wait_event"] = "Client", "ClientRead"
			}
		}
		r.add(values)
	}
}

func splitAddress(address net.Addr) (host, port any) {
	if tcp, ok := address.(*net.TCPAddr); ok {
		return tcp.IP.String(), int64(tcp.Port)
	}
	return nil, nil
}

func instant(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

func signal(terminate bool) func(*System, []any) (any, error) {
	return func(c *System, args []any) (any, error) {
		all := c.Connections()
		i := slices.IndexFunc(all, func(a Activity) bool { return int64(a.ProcessID) == args[0] })
		if i < 0 {
			return false, nil
		}
		if err := c.actor().CheckOver(auth.Oversee, all[i].Role); err != nil {
			return nil, err
		}
		all[i].Signal(terminate)
		return true, nil
	}
}
