package pgfunc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/jsonpath"
	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// JSONPath is held as its normal text.
var JSONPath = schema.Type{Kind: schema.String, Alias: pgtype.JSONPathOID}

func init() {
	for suffix, withZone := range map[string]bool{"": false, "_tz": true} {
		define := func(name string, returns schema.Type, run func(pathCall) (any, error)) Function {
			return onPath("jsonb_path_"+name+suffix, takes(JSONB, JSONPath, JSONB, Bool), returns, withZone, run).
				withArgNames("target", "path", "vars", "silent").withDefaults("{}", false)
		}
		register(
			define("exists", Bool, pathCall.exists).that(FindsPath),
			define("match", Bool, pathCall.match).that(MatchesPath),
			define("query", JSONB, pathCall.rows).returningSet(),
			define("query_array", JSONB, pathCall.array),
			define("query_first", JSONB, pathCall.first),
		)
	}
	finds := onPath("@?", takes(JSONB, JSONPath), Bool, false, pathCall.exists).that(FindsPath)
	matches := onPath("@@", takes(JSONB, JSONPath), Bool, false, pathCall.match).that(MatchesPath)
	register(finds, finds.named("jsonb_path_exists_opr"), matches, matches.named("jsonb_path_match_opr"))
}

// pathCall is a call of a function that takes a document, a path and, unless it is an operator, variables and "silent".
type pathCall struct {
	env    *Env
	path   *jsonpath.Path
	input  jsonpath.Target
	silent bool
}

func onPath(name string, args []schema.Type, returns schema.Type, withZone bool, run func(pathCall) (any, error)) Function {
	with := func(parse func(text string) (*jsonpath.Path, error)) callFunc {
		return func(env *Env, _ []schema.Type, args []any) (_ any, err error) {
			c := pathCall{env: env, silent: argOr(args, 3, true), input: jsonpath.Target{
				Document: args[0].(string), Variables: argOr(args, 2, ""), ReadTime: readPathTime,
			}}
			if len(args) > 2 && rawjson.Start(c.input.Variables) != '{' {
				return nil, invalidArgument(`"vars" argument is not an object`)
			} else if c.path, err = parse(args[1].(string)); err != nil {
				return nil, err
			}
			if withZone {
				c.input.Offset = c.offset
			}
			return run(c)
		}
	}
	f := inGo(name, args, returns, with(jsonpath.Parse))
	f.Specialize = func(_ *Env, args []Operand) (Function, error) {
		text, isConstant := args[1].Value.(string)
		if !isConstant {
			return Function{}, nil
		}
		path, err := jsonpath.Parse(text)
		return Function{Call: with(func(string) (*jsonpath.Path, error) { return path, nil })}, err
	}
	return f
}

// reported returns an error unless the call passes over it.
func (c pathCall) reported(err error) error {
	if c.silent && jsonpath.IsSuppressible(err) {
		return nil
	}
	return err
}

func (c pathCall) items() ([]string, error) {
	items, err := c.path.Query(c.env.Context, c.input)
	return items, c.reported(err)
}

func (c pathCall) exists() (any, error) {
	found, err := c.path.Exists(c.env.Context, c.input)
	if err != nil {
		return nil, c.reported(err)
	}
	return found, nil
}

func (c pathCall) match() (any, error) {
	switch items, err := c.items(); {
	case err != nil || slices.Equal(items, []string{"null"}):
		return nil, err
	case len(items) == 1 && rawjson.TypeName(items[0]) == "boolean":
		return items[0] == "true", nil
	}
	return nil, c.reported(pgerr.New(pgerrcode.SingletonSQLJSONItemRequired, "single boolean result is expected"))
}

func (c pathCall) first() (any, error) {
	items, err := c.items()
	if len(items) == 0 {
		return nil, err
	}
	return items[0], err
}

// all is items for a result that has a copy of each. Since they may hold each other, that can be far larger than the document.
func (c pathCall) all() ([]string, error) {
	items, err := c.items()
	size := 0
	for _, item := range items {
		size += len(item)
	}
	return items, cmp.Or(err, checkResultItems(len(items)), CheckResultBytes(int64(size)))
}

func (c pathCall) rows() (any, error) {
	items, err := c.all()
	rows := make([]any, len(items))
	for i, item := range items {
		rows[i] = item
	}
	return rows, err
}

func (c pathCall) array() (any, error) {
	items, err := c.all()
	if err != nil {
		return nil, err
	}
	return "[" + strings.Join(items, normalJSON.comma) + "]", nil
}

// offset takes a time of day to be today's.
func (c pathCall) offset(t jsonpath.Time) int64 {
	if !t.HasDate {
		t.Wall += c.env.TransactionStart.UnixMicro() / dayMicros * dayMicros
	}
	return t.Wall - pgvalue.Instant(t.Wall, c.env.Zone)
}

// readPathTime reads by the SQL standard's rules, in which the text must fit the template exactly. The patterns decide the type.
func readPathTime(text, template string) (t jsonpath.Time, err error) {
	parts, err := timeSyntax.parse(template)
	r := &templateReader{text: text, rest: text, strict: true}
	for i := 0; i < len(parts) && err == nil; i++ {
		var fits bool
		switch part := parts[i]; {
		case part.pattern == "FX":
		case part.pattern != "":
			field := numberPatterns[part.pattern].field
			t.HasOffset = t.HasOffset || field >= zoneHourField
			if field >= hourField || slices.Contains([]string{"AM", "PM", "A.M.", "P.M."}, part.pattern) {
				t.HasClock = t.HasClock || field < zoneHourField
			} else {
				t.HasDate = true
			}
			err = r.readPattern(part, parts[i+1:])
		case !part.quoted && !strings.ContainsAny(part.text, "-./,':; "):
			err = fmt.Errorf(`%w: "%s"`, jsonpath.ErrTemplate, part.text)
		default:
			if r.rest, fits = strings.CutPrefix(r.rest, part.text); !fits {
				err = badTimeText(`unmatched format character "%s"`, part.text)
			}
		}
	}
	switch {
	case err != nil:
		return t, err
	case strings.TrimSpace(r.rest) != "":
		return t, badTimeText("trailing characters remain in input string after datetime format")
	case !t.HasClock && (t.HasOffset || !t.HasDate):
		return t, badTimeText("datetime format is zoned but not timed, or neither dated nor timed")
	case !t.HasDate:
		r.fields[yearField] = 1970
	}
	instant, err := r.instant(time.UTC)
	t.Offset = r.zoneSign * (r.fields[zoneHourField]*hourMicros + r.fields[zoneMinuteField]*minuteMicros)
	t.Wall = instant + t.Offset
	return t, err
}
