package logline

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// role is what a field can be to its entry.
type role uint8

const (
	timeRole role = iota + 1
	levelRole
	messageRole
)

// namesByRole has the names that logging libraries and exports use, the most telling first. Case, spaces and
// underscores between letters are ignored.
var namesByRole = map[role][]string{
	timeRole: {
		"@timestamp", "timestamp", "time", "ts", "eventtime", "@t", "_time", "datetime", "asctime", "timemillis", "timeunixnano",
		"__realtimetimestamp", "epoch", "date", "t", "timereported", "timegenerated", "timecreated", "timestamputc", "timelocal", "timeiso8601", "logtime",
	},
	levelRole: {
		"level", "severity", "log.level", "levelname", "loglevel", "lvl", "severitytext", "@l", "@level", "leveldisplayname",
		"levelno", "severitynumber", "priority", "s",
	},
	messageRole: {"message", "msg", "@message", "@m", "_msg", "log", "body", "textpayload", "shortmessage", "_raw"},
}

type ranked struct {
	role role
	rank int
}

var roles = func() map[string]ranked {
	byName := map[string]ranked{}
	for role, names := range namesByRole {
		for rank, name := range names {
			byName[name] = ranked{role, rank}
		}
	}
	return byName
}()

func roleOf(name string) ranked {
	var folded [24]byte
	if len(name) > len(folded) {
		return ranked{}
	}
	n := 0
	for i := range len(name) {
		switch c := name[i]; {
		case isCapital(c):
			folded[n], n = c|' ', n+1
		case c != ' ' && c != '_' || n == 0 || folded[n-1] == '_':
			folded[n], n = c, n+1
		}
	}
	return roles[string(folded[:n])]
}

// namedRole remembers the role of a name.
type namedRole struct {
	name string
	ranked
}

// roleAt is roleOf, and quick for records whose names are those of the record before.
func (p *Parser) roleAt(place int, name string) ranked {
	known := &p.lastRoles[place%len(p.lastRoles)]
	if known.name != name {
		*known = namedRole{name, roleOf(name)}
	}
	return known.ranked
}

// candidate is a field, by its place, that may have a role.
type candidate struct {
	ranked
	place int
}

// casting takes the time, level and message out of a record's fields.
type casting struct {
	*Parser
	entry  *Entry
	fields []Pair
	// taken has the places of the fields that say nothing more than the entry now does.
	taken      [3]int
	candidates []candidate
}

// cast returns the record's shape. The record has the entry's fields from first on. What the entry
// has already, from a wrapper, stays.
func (p *Parser) cast(e *Entry, first int, takesMessage bool) (found shape) {
	c := casting{Parser: p, entry: e, fields: e.Fields[first:], taken: [3]int{-1, -1, -1}, candidates: p.candidates[:0]}
	for place, f := range c.fields {
		if r := p.roleAt(place, f.Name); r.role != 0 {
			c.candidates = append(c.candidates, candidate{r, place})
		}
	}
	slices.SortStableFunc(c.candidates, func(a, b candidate) int { return a.rank - b.rank })
	p.candidates = c.candidates
	found.hasTime, found.hasLevel = c.castTime(), c.castLevel()
	if takesMessage {
		found.messageName = c.castMessage()
	}
	kept := e.Fields[:first]
	for place, f := range c.fields {
		if place != c.taken[0] && place != c.taken[1] && place != c.taken[2] {
			kept = append(kept, f)
		}
	}
	e.Fields = kept
	return found
}

func (c *casting) castTime() bool {
	var day, hour string
	hasUnreadable := false
	for _, option := range c.candidates {
		if option.role != timeRole {
			continue
		}
		f := c.fields[option.place]
		text, _ := scalarText(f)
		if at, isOnlyTime, ok := c.clock.readField(text); ok {
			if c.setTime(at) && isOnlyTime {
				c.taken[0] = option.place
			}
			return true
		}
		switch isText := !f.IsJSON && text != ""; {
		case isText && strings.Contains(text, ":"):
			hour = text
		case isText && day == "":
			day = text
		}
		hasUnreadable = hasUnreadable || option.rank <= 1 && text != ""
	}
	// A table may have the date and the time in two columns, and Elasticsearch takes a date alone.
	if hour == "" && hasUnreadable {
		hour = "00:00:00"
	}
	if day != "" && hour != "" {
		if at, isOnlyTime, _ := c.clock.readField(day + " " + hour); isOnlyTime {
			c.setTime(at)
			return true
		}
	}
	c.entry.IsFlawed = c.entry.IsFlawed || hasUnreadable
	return false
}

// setTime reports whether the entry now has that time, or nearly.
func (c *casting) setTime(at time.Time) bool {
	if c.entry.Time.IsZero() {
		c.entry.Time = at
	}
	return c.entry.Time.Sub(at).Abs() < time.Second
}

// castLevel prefers a name to a number, and leaves a number among the fields, since its scale may be another.
func (c *casting) castLevel() bool {
	level, place := "", -1
	for _, option := range c.candidates {
		f := c.fields[option.place]
		if option.role != levelRole || f.Value == "" || f.IsJSON && !isDigit(f.Value[0]) {
			continue
		}
		name, number := namesByRole[levelRole][option.rank], smallNumber(f.Value)
		if number >= 0 && level == "" {
			level = levelOfField(name, f, number)
		} else if number < 0 && (name != "priority" || isSeverity(f.Value)) && (name != "s" || c.isMongoDB()) {
			level, place = SpellLevel(f.Value), option.place
			break
		}
	}
	if level == "" {
		level = SpellLevel(c.nested("log", "level"))
	}
	if c.entry.Level == "" {
		c.entry.Level = level
	}
	if strings.EqualFold(c.entry.Level, level) {
		c.taken[1] = place
	}
	return level != ""
}

func levelOfField(name string, f Pair, number int) string {
	switch name {
	case "levelno":
		return levelOfPython(number)
	case "severitynumber":
		return LevelOfSeverity(number)
	case "priority", "s":
		if f.Name != "PRIORITY" || number >= len(severities) { // only the journal's is one
			return ""
		}
	}
	if level := levelOfNumber(number); level != "" {
		return level
	}
	return f.Value
}

func (c *casting) isMongoDB() bool {
	return slices.ContainsFunc(c.fields, func(f Pair) bool { return f.Name == "t" && strings.Contains(f.Value, "$date") })
}

// nested returns a string in a field that is an object.
func (c *casting) nested(name, member string) string {
	for _, f := range c.fields {
		if f.IsJSON && f.Name == name {
			return gjson.Get(f.Value, member).Str
		}
	}
	return ""
}

// castMessage returns the name of the field that gave it, if one did.
func (c *casting) castMessage() string {
	for _, option := range c.candidates {
		if f := c.fields[option.place]; option.role == messageRole && (!f.IsJSON || f.Value[0] == '[') {
			if text, ok := scalarText(f); ok {
				c.entry.Message, c.taken[2] = trimLineEnd(text), option.place
				return namesByRole[messageRole][option.rank]
			}
		}
	}
	return ""
}

// trimLineEnd drops the line end that container runtimes and shippers leave on a message.
func trimLineEnd(message string) string {
	if line, ok := strings.CutSuffix(message, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return message
}
