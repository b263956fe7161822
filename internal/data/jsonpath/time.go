package jsonpath

import (
	"cmp"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Time is a date, a time of day or both. A time of day may have an offset.
type Time struct {
	HasDate, HasClock, HasOffset bool
	// Wall counts microseconds since 1970, or without a date since midnight. Offset is in microseconds east of UTC.
	Wall, Offset int64
}

func (t Time) typeName() string {
	name := "time"
	if !t.HasClock {
		return "date"
	} else if t.HasDate {
		name = "timestamp"
	}
	if t.HasOffset {
		return name + " with time zone"
	}
	return name + " without time zone"
}

func (t Time) item() item {
	layout := time.DateOnly + "T15:04:05.999999"
	if !t.HasClock {
		layout = time.DateOnly
	} else if !t.HasDate {
		_, layout, _ = strings.Cut(layout, "T")
	}
	if t.HasOffset {
		layout += "-07:00"
	}
	shown := time.UnixMicro(t.Wall - t.Offset).In(time.FixedZone("", int(t.Offset/1e6)))
	return item{quote(shown.Format(layout)), &t}
}

func (r *run) datetime(n *node, x item) (item, error) {
	if !x.isString() {
		return x, pgerr.New(pgerrcode.InvalidArgumentForSQLJSONDatetimeFunction, "jsonpath item method .datetime() can only be applied to a string")
	}
	text := rawjson.Unquote(x.text)
	if n.args != nil {
		t, err := r.ReadTime(text, rawjson.Unquote(n.args[0].text))
		return t.item(), err
	}
	t, err := r.ReadTime(text, isoTemplate(text))
	if err != nil {
		err = pgerr.New(pgerrcode.InvalidArgumentForSQLJSONDatetimeFunction, "datetime format is not recognized: %s", x.text).
			WithHint("Use a datetime template argument to specify the input data format.")
	}
	return t.item(), err
}

// isoTemplate returns the one of ISO 8601's forms that a text may have.
func isoTemplate(text string) (template string) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, ":") {
		return "YYYY-MM-DD"
	} else if end := strings.IndexAny(text, " T"); end >= 0 && end < strings.Index(text, ":") {
		template, text = `YYYY-MM-DD"`+text[end:end+1]+`"`, text[end+1:]
	}
	if template += "HH24:MI:SS"; strings.Contains(text, ".") {
		template += ".US"
	}
	if sign := strings.IndexAny(text, "+- "); sign >= 0 && strings.Contains(text[sign:], ":") {
		template += "TZH:TZM"
	} else if sign >= 0 {
		template += "TZH"
	}
	return template
}

// compareTimes takes two that both have a date, or neither. Times of day are equal only if their offsets are.
func (r *run) compareTimes(a, b Time) (int, error) {
	if a.HasOffset != b.HasOffset {
		local, placed := &a, b
		if a.HasOffset {
			local, placed = &b, a
		}
		if r.Offset == nil {
			return 0, pgerr.New(pgerrcode.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage", local.typeName(), placed.typeName()).
				WithHint("Use *_tz() function for time zone support.")
		}
		local.Offset = r.Offset(*local)
	}
	order := cmp.Compare(a.Wall-a.Offset, b.Wall-b.Offset)
	if order == 0 && !a.HasDate {
		return cmp.Compare(b.Offset, a.Offset), nil
	}
	return order, nil
}
