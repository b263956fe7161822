package duck

import (
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	capi "github.com/duckdb/duckdb-go-bindings"
)

//go:embed macros.sql
var macros string

// maxIdleConnections bounds the connections kept for reuse. A new one costs about a millisecond.
const maxIdleConnections = 64

// database is one in-memory DuckDB, with a memory limit that its queries share.
type database struct {
	handle capi.Database
	idle   chan *connection
	// active counts the open results, and started all that there have been.
	active  atomic.Int64
	started atomic.Uint64
	// callBytes is what the open results have been charged for their calls.
	callBytes atomic.Int64

	registering sync.Mutex
	admin       *connection
	registered  sync.Map // names of the scalar functions that exist
}

func (d *database) open(config Config, spill string) (err error) {
	settings := map[string]string{
		"threads":                      strconv.Itoa(config.Threads),
		"temp_directory":               spill,
		"default_null_order":           "nulls_last_on_asc_first_on_desc",
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		// Otherwise one query's internal error would fail every later query.
		"disable_database_invalidation": "true",
	}
	if config.MemoryLimit > 0 {
		settings["memory_limit"] = fmt.Sprintf("%dB", config.MemoryLimit)
	}
	var options capi.Config
	if capi.CreateConfig(&options) != capi.StateSuccess {
		return errors.New("out of memory")
	}
	defer capi.DestroyConfig(&options)
	for name, value := range settings {
		if capi.SetConfig(options, name, value) != capi.StateSuccess {
			return fmt.Errorf("%s cannot be %q", name, value)
		}
	}
	var message string
	if capi.OpenExt("", &d.handle, options, &message) != capi.StateSuccess {
		return errors.New(message)
	}
	d.idle = make(chan *connection, maxIdleConnections)
	if d.admin, err = d.connect(); err != nil {
		return err
	}
	if err := registerTableFunction(d.admin); err != nil {
		return err
	}
	return d.admin.exec(macros + `;
		SET GLOBAL TimeZone = 'UTC';
		SET enable_external_access = false;
		SET allowed_configs = ['max_streaming_buffer_size'];
		SET lock_configuration = true`)
}

func (d *database) close() {
	for len(d.idle) > 0 {
		capi.Disconnect(&(<-d.idle).handle)
	}
	if d.admin != nil {
		capi.Disconnect(&d.admin.handle)
	}
	capi.Close(&d.handle)
}

// connection is a DuckDB connection. It streams one result at a time, so each open result has its own.
type connection struct{ handle capi.Connection }

func (d *database) connect() (*connection, error) {
	c := new(connection)
	if capi.Connect(d.handle, &c.handle) != capi.StateSuccess {
		return nil, errors.New("the SQL engine refused a connection")
	}
	if err := c.exec(fmt.Sprintf("SET max_streaming_buffer_size = '%dB'", resultBufferBytes)); err != nil {
		capi.Disconnect(&c.handle)
		return nil, err
	}
	return c, nil
}

func (d *database) acquire() (*connection, error) {
	select {
	case c := <-d.idle:
		return c, nil
	default:
		return d.connect()
	}
}

func (d *database) release(c *connection) {
	select {
	case d.idle <- c:
	default:
		capi.Disconnect(&c.handle)
	}
}

func (c *connection) exec(sql string) error {
	var result capi.Result
	defer capi.DestroyResult(&result)
	switch {
	case capi.Query(c.handle, sql, &result) == capi.StateSuccess:
		return nil
	case capi.ResultErrorType(&result) == capi.ErrorTypeOutOfMemory: // these statements need next to none
		return ErrSharedMemory
	}
	return errors.New(capi.ResultError(&result))
}
