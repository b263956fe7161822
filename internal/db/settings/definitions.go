package settings

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// definition describes a setting.
type definition struct {
	name, initial, unit string
	// check returns the canonical spelling of a value. A setting without one cannot be changed.
	check checker
	// reported settings are sent to the client at the start and whenever they change.
	reported bool
	// follows names the setting that gives this one its value anew in each transaction.
	follows     string
	description string
}

type checker func(s *Holder, value string) (string, error)

const noEffect = "Accepted for compatibility; it has no effect."

var isolationLevel = oneOf("read committed", "repeatable read", "serializable", "read uncommitted")

// definitionList has the settings that pgsearch honours, and those that clients set unasked.
// Clients choose their catalog queries by the version, which is that of the catalogs served.
var definitionList = []definition{
	{name: "application_name", check: anyText, reported: true, description: "The name shown in pg_stat_activity."},
	{name: "block_size", initial: "8192"},
	{name: "bytea_output", initial: "hex", check: oneOf("hex", "escape"), description: "How bytea is written as text."},
	{name: "check_function_bodies", initial: "on", check: boolean, description: noEffect},
	{name: "client_encoding", initial: "UTF8", check: clientEncoding, reported: true},
	{name: "client_min_messages", initial: "notice", check: oneOf(severities...), description: "The least severe notices that are sent."},
	{name: "DateStyle", initial: "ISO, MDY", check: dateStyle, reported: true, description: "How dates are written, and the order in which their numbers are read."},
	{name: "default_table_access_method", initial: "delta", check: oneOf("delta", "heap"), description: noEffect},
	{name: "default_tablespace", check: oneOf("", "pg_default"), description: noEffect},
	{name: "default_transaction_deferrable", initial: "off", check: boolean, description: noEffect},
	{name: "default_transaction_isolation", initial: "read committed", check: isolationLevel},
	{name: "default_transaction_read_only", initial: "off", check: boolean, reported: true},
	{name: "enable_bitmapscan", initial: "on", check: boolean, description: noEffect},
	{name: "enable_hashjoin", initial: "on", check: boolean, description: noEffect},
	{name: "enable_indexscan", initial: "on", check: boolean, description: noEffect},
	{name: "enable_mergejoin", initial: "on", check: boolean, description: noEffect},
	{name: "enable_nestloop", initial: "on", check: boolean, description: noEffect},
	{name: "enable_seqscan", initial: "on", check: boolean, description: noEffect},
	{name: "escape_string_warning", initial: "on", check: boolean, description: noEffect},
	{name: "extra_float_digits", initial: "1", check: extraFloatDigits, description: "Above 0, floats are written exactly."},
	{name: "idle_in_transaction_session_timeout", initial: "0", check: timeout, unit: "ms", description: "Ends a connection that is idle in a transaction."},
	{name: "idle_session_timeout", initial: "0", check: timeout, unit: "ms", description: "Ends a connection that is idle outside a transaction."},
	{name: "in_hot_standby", initial: "off", reported: true},
	{name: "integer_datetimes", initial: "on", reported: true},
	{name: "IntervalStyle", initial: "postgres", check: oneOf(intervalFormats...), reported: true, description: "How intervals are written."},
	{name: "is_superuser", reported: true},
	{name: "jit", initial: "off", check: boolean, description: noEffect},
	{name: "lc_collate", initial: "C.UTF-8"},
	{name: "lc_ctype", initial: "C.UTF-8"},
	{name: "lc_messages", initial: "C", check: anyText, description: noEffect},
	{name: "lc_monetary", initial: "C", check: anyText, description: noEffect},
	{name: "lc_numeric", initial: "C", check: anyText, description: noEffect},
	{name: "lc_time", initial: "C", check: anyText, description: noEffect},
	{name: "lock_timeout", initial: "0", check: timeout, unit: "ms", description: noEffect},
	{name: "max_connections", description: "The most clients at once."},
	{name: "max_identifier_length", initial: "63"},
	{name: "max_index_keys", initial: "32"},
	{name: "max_parallel_workers_per_gather", initial: "2", check: anyText, description: noEffect},
	{name: "password_encryption", initial: "scram-sha-256", check: only("scram-sha-256")},
	{name: "pgsearch.use_index", initial: "on", check: boolean, description: "Whether searches use indexes. The rows are the same."},
	{name: "pgsearch.vacuum_retention_check", initial: "on", check: boolean, description: "Whether VACUUM refuses a retention below the table's."},
	{name: "plan_cache_mode", initial: "auto", check: oneOf("auto", "force_generic_plan", "force_custom_plan"), description: noEffect},
	{name: "port", description: "The port that the client connected to."},
	{name: "quote_all_identifiers", initial: "off", check: boolean, description: noEffect},
	{name: "role", initial: auth.NoRole, check: role, description: "The role whose privileges apply."},
	{name: "row_security", initial: "on", check: boolean, description: "With off, a query that a rule would limit is an error."},
	{name: "search_path", initial: `"$user", public`, check: searchPath, description: "The schemas in which a bare name is sought."},
	{name: "seed", initial: unavailable, check: seed, description: "Does what setseed does."},
	{name: "server_encoding", initial: "UTF8", reported: true},
	{name: "server_version", initial: "15.18", reported: true},
	{name: "server_version_num", initial: "150018"},
	{name: "session_authorization", check: sessionUser, reported: true},
	{name: "ssl", description: "Whether the server offers TLS."},
	{name: "ssl_renegotiation_limit", initial: "0", check: anyText, description: noEffect},
	{name: "standard_conforming_strings", initial: "on", check: only("on"), reported: true},
	{name: "statement_timeout", initial: "0", check: timeout, unit: "ms", description: "Cancels a statement that runs longer."},
	{name: "synchronize_seqscans", initial: "on", check: boolean, description: noEffect},
	{name: "synchronous_commit", initial: "on", check: commitLevel, description: "With off, added rows join the next shared commit."},
	{name: "TimeZone", initial: "UTC", check: timeZone, reported: true, description: "The zone in which times are read and shown."},
	{name: "transaction_deferrable", follows: "default_transaction_deferrable", check: boolean, description: noEffect},
	{name: "transaction_isolation", follows: "default_transaction_isolation", check: isolationLevel},
	{name: "transaction_read_only", follows: "default_transaction_read_only", check: boolean},
	{name: "transaction_timeout", initial: "0", check: only("0"), description: noEffect},
	{name: "work_mem", initial: "4MB", check: anyText, description: noEffect},
	{name: "xmloption", initial: "content", check: oneOf("content", "document"), description: noEffect},
}

// definitions has definitionList by lower-case name.
var definitions = make(map[string]definition)

func init() {
	for _, d := range definitionList {
		definitions[strings.ToLower(d.name)] = d
	}
}

// invalid completes a checker's error. One without a SQLSTATE is a hint.
func (d definition) invalid(value string, err error) error {
	if _, complete := errors.AsType[*pgerr.Error](err); complete {
		return err
	}
	return pgerr.New(pgerrcode.InvalidParameterValue, "invalid value for parameter %q: %q", d.name, value).WithHint("It takes %s.", err)
}

func anyText(_ *Holder, value string) (string, error) { return value, nil }

func oneOf(allowed ...string) checker {
	return func(_ *Holder, value string) (string, error) {
		value = strings.ToLower(value)
		if !slices.Contains(allowed, value) {
			return "", errors.New("one of " + strings.Join(allowed, ", "))
		}
		return value, nil
	}
}

// only is for a setting whose other values PostgreSQL has and pgsearch does not.
func only(supported string) checker {
	return func(_ *Holder, value string) (string, error) {
		if !strings.EqualFold(value, supported) {
			return "", errOnly(value, supported)
		}
		return supported, nil
	}
}

func errOnly(value, supported string) error {
	return pgerr.New(pgerrcode.FeatureNotSupported, "the value %q is not supported for this setting", value).WithHint("Use %s.", supported)
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func boolean(_ *Holder, value string) (string, error) {
	on, err := pgvalue.ParseText(schema.Of(schema.Bool), value, nil)
	if err != nil {
		return "", errors.New("on or off")
	}
	return onOrOff(on.(bool)), nil
}

// commitLevel takes the levels of replication, or any other word, for on.
func commitLevel(s *Holder, value string) (string, error) {
	if spelled, err := boolean(s, value); err == nil {
		return spelled, nil
	}
	return value, nil
}

func clientEncoding(_ *Holder, value string) (string, error) {
	switch strings.ToUpper(strings.Trim(value, `'"`)) {
	case "UTF8", "UTF-8", "UNICODE":
		return "UTF8", nil
	case "SQL_ASCII": // bytes as they are
		return "SQL_ASCII", nil
	}
	return "", errOnly(value, "UTF8")
}

// unavailable is all that PostgreSQL shows of the seed.
const unavailable = "unavailable"

func seed(s *Holder, value string) (string, error) {
	if value == unavailable { // from RESET
		return value, nil
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return "", errors.New("a number from -1 to 1")
	}
	return unavailable, s.Random.Seed(number)
}

func role(s *Holder, name string) (string, error) { return name, s.Login.CheckSetRole(name) }

func searchPath(_ *Holder, value string) (string, error) {
	_, err := names.ParsePath(value)
	return value, err
}

func sessionUser(s *Holder, name string) (string, error) {
	if name != s.Login.Role {
		return "", pgerr.New(pgerrcode.FeatureNotSupported, "changing the session's user is not supported").WithHint("Use SET ROLE.")
	}
	return name, nil
}

var (
	timeoutPattern = regexp.MustCompile(`^\s*(\d+\.?\d*)\s*(us|ms|s|min|h|d)?\s*$`)
	timeoutUnits   = map[string]time.Duration{
		"us": time.Microsecond, "": time.Millisecond, "ms": time.Millisecond,
		"s": time.Second, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

func parseTimeout(value string) (time.Duration, error) {
	if value == "0" {
		return 0, nil
	}
	if parts := timeoutPattern.FindStringSubmatch(value); parts != nil {
		count, err := strconv.ParseFloat(parts[1], 64)
		if length := count * float64(timeoutUnits[parts[2]]); err == nil && length <= math.MaxInt32*float64(time.Millisecond) {
			return time.Duration(length).Round(time.Millisecond), nil
		}
	}
	return 0, errors.New("up to 24 days, in ms, s, min, h or d")
}

// timeout spells a duration as PostgreSQL shows it: in the largest unit that divides it.
func timeout(_ *Holder, value string) (string, error) {
	length, err := parseTimeout(value)
	for _, unit := range []string{"d", "h", "min", "s", "ms"} {
		if length > 0 && length%timeoutUnits[unit] == 0 {
			return fmt.Sprint(int64(length/timeoutUnits[unit]), unit), nil
		}
	}
	return "0", err
}
