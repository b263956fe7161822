package pgcatalog

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/settings"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

func init() {
	defineFact(func(c *System) any { return c.actor().Role }, "current_user() name", "current_role() name", "user() name")
	defineFact(func(c *System) any { return c.Own.Role }, "session_user() name")
	defineFact(func(c *System) any { return c.Own.Database }, "current_database() name", "current_catalog() name")
	defineFact(func(c *System) any { return int64(c.Own.ProcessID) }, "pg_backend_pid() int4")
	defineFact(func(c *System) any { return instant(c.ServerStarted) }, "pg_postmaster_start_time() timestamptz")
	defineFact(func(c *System) any {
		return fmt.Sprintf("PostgreSQL %s (%s) on %s-%s, 64-bit", c.Settings.Load().Get("server_version"), c.Product, runtime.GOARCH, runtime.GOOS)
	}, "version() text")
	defineConstant(false, "pg_is_in_recovery() bool")
	defineConstant("", "pg_advisory_unlock_all() void") // no lock can be taken
	defineConstant("UTF8", "pg_client_encoding() name", "getdatabaseencoding() name")
	define("pg_encoding_to_char(int4) name", func(_ *System, args []any) (any, error) {
		return map[int64]string{0: "SQL_ASCII", utf8Encoding: "UTF8"}[args[0].(int64)], nil
	})
	define("pg_char_to_encoding(name) int4", func(_ *System, args []any) (any, error) {
		if strings.EqualFold(args[0].(string), "UTF8") {
			return utf8Encoding, nil
		}
		return int64(-1), nil
	})

	generators["pg_settings"] = infallible(func(r *reading) { r.Settings.Load().List(func(values map[string]any) { r.add(values) }) })
	define("current_setting(text) text", currentSetting).Volatile = true
	define("current_setting(text, bool) text", currentSetting).Volatile = true
	setConfig := define("set_config(text, text, bool) text", setConfig)
	setConfig.Volatile, setConfig.SeesNulls = true, true

	generators["pg_timezone_names"] = infallible(func(r *reading) {
		for _, zone := range timeZones() {
			values := zone.([]any)
			r.add(row{"name": values[0], "abbrev": values[1], "utc_offset": values[2], "is_dst": values[3]})
		}
	})
	define("pg_timezone_names() record", func(*System, []any) (any, error) { return timeZones(), nil }).
		returnsRows("name:text abbrev:text utc_offset:interval is_dst:bool")
}

func currentSetting(c *System, args []any) (any, error) {
	_, value, err := c.Settings.Load().Show(args[0].(string))
	if len(args) > 1 && args[1].(bool) && pgerr.Code(err) == pgerrcode.UndefinedObject {
		return nil, nil
	}
	return value, err
}

func setConfig(c *System, args []any) (any, error) {
	name, named := args[0].(string)
	if !named {
		return nil, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "SET requires parameter name")
	}
	key := strings.ToLower(name)
	value, given := args[1].(string)
	if !given {
		value = c.Settings.Load().Initial().Get(key)
	}
	err := c.Settings.SetText(key, value, args[2] == true)
	return c.Settings.Load().Get(key), err
}

func (c *System) foreseeStyle(args []any) pgvalue.Style {
	c.foreseen.CompareAndSwap(nil, c.Settings.Load())
	name, _ := args[0].(string)
	if value, given := args[1].(string); given && settings.IsOfStyle(strings.ToLower(name)) {
		_ = c.foreseen.SetText(strings.ToLower(name), value, true) // the call itself will fail
	}
	return c.foreseen.Load().Style
}

func timeZones() (rows []any) {
	for _, name := range pgvalue.ZoneNames() {
		if zone, err := pgvalue.LoadZone(name); err == nil {
			now := time.Now().In(zone)
			abbreviation, offset := now.Zone()
			rows = append(rows, []any{name, abbreviation, schema.IntervalValue{Microseconds: int64(offset) * 1e6}, now.IsDST()})
		}
	}
	return rows
}
