// Package settings holds what SET changes and SHOW shows.
package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
	"github.com/pgsearch/pgsearch/sqlrewrite"
)

// Profile is one immutable state of a session's settings, so that rolling back is restoring a
// pointer. Keys are in lower case, and values have passed their definition's check.
type Profile struct {
	// startup is what RESET returns to, and local what ends with the transaction.
	startup, session, local map[string]string
	pgvalue.Style
}

func (c *Profile) lookup(key string) (value string, known bool) {
	for _, layer := range [...]map[string]string{c.local, c.session, c.startup} {
		if value, set := layer[key]; set {
			return value, true
		}
	}
	definition, known := definitions[key]
	if definition.follows != "" {
		return c.lookup(definition.follows)
	}
	return definition.initial, known
}

// Get returns the value of a setting, or "" if there is no such one.
func (c *Profile) Get(key string) string {
	value, _ := c.lookup(key)
	return value
}

// Duration returns the value of a timeout.
func (c *Profile) Duration(key string) time.Duration {
	timeout, _ := parseTimeout(c.Get(key)) // it was checked when it was set
	return timeout
}

// derive completes a changed copy.
func (c Profile) derive() *Profile {
	c.deriveStyle()
	return &c
}

// Initial returns the values that RESET returns to.
func (c *Profile) Initial() *Profile { return Profile{startup: c.startup, Style: c.Style}.derive() }

func (c *Profile) with(key, value string, local bool) *Profile {
	changed := *c
	changed.local = maps.Clone(c.local)
	delete(changed.local, key)
	layer := &changed.session
	if local {
		layer = &changed.local
	}
	values := make(map[string]string, len(*layer)+1)
	maps.Copy(values, *layer)
	values[key] = value
	*layer = values
	return changed.derive()
}

// Show returns a setting's own spelling of its name, and its value.
func (c *Profile) Show(given string) (name, value string, err error) {
	key := strings.ToLower(given)
	value, known := c.lookup(key)
	if !known {
		return "", "", errUnknownSetting(given)
	}
	return cmp.Or(definitions[key].name, given), value, nil
}

// SearchPath returns the schemas of search_path.
func (c *Profile) SearchPath() []sqlrewrite.Identifier {
	path, _ := names.ParsePath(c.Get("search_path")) // it was checked when it was set
	return path
}

var severities = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}

// Wants reports whether the client gets notices of a severity.
func (c *Profile) Wants(severity string) bool {
	return slices.Index(severities, severity) >= slices.Index(severities, c.Get("client_min_messages"))
}

// Report passes on those settings that clients follow, where they differ from earlier ones, which may be nil.
func (c *Profile) Report(earlier *Profile, report func(name, value string)) {
	if c == earlier {
		return
	}
	for _, definition := range definitionList {
		key := strings.ToLower(definition.name)
		if value := c.Get(key); definition.reported && (earlier == nil || earlier.Get(key) != value) {
			report(definition.name, value)
		}
	}
}

// Describe returns the rows of SHOW ALL.
func (c *Profile) Describe() (rows [][]any) {
	for _, d := range definitionList {
		rows = append(rows, []any{d.name, c.Get(strings.ToLower(d.name)), d.description})
	}
	return rows
}

// List passes on the rows of pg_settings, by column name.
func (c *Profile) List(add func(row map[string]any)) {
	initial := c.Initial()
	for _, d := range definitionList {
		key := strings.ToLower(d.name)
		value, reset := c.Get(key), initial.Get(key)
		row := map[string]any{
			"name": d.name, "short_desc": d.description, "vartype": "string", "pending_restart": false,
			"category": "Client Connection Defaults", "context": "user", "source": "default",
		}
		if _, err := strconv.Atoi(cmp.Or(d.initial, reset)); err == nil {
			row["vartype"] = "integer"
		} else if value == "on" || value == "off" {
			row["vartype"] = "bool"
		}
		if d.check == nil {
			row["category"], row["context"] = "Preset Options", "internal"
		} else if value != reset {
			row["source"] = "session"
		}
		if d.unit == "ms" {
			row["unit"] = d.unit
			value, reset = fmt.Sprint(c.Duration(key).Milliseconds()), fmt.Sprint(initial.Duration(key).Milliseconds())
		}
		row["setting"], row["boot_val"], row["reset_val"] = value, reset, reset
		add(row)
	}
}
