package logline

import (
	"strings"
	"time"
)

var facilities = [...]string{
	"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp", "ntp", "audit", "alert", "clock",
	"local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
}

// cutPriority reads <PRI>, which is the facility times 8 plus the severity.
func cutPriority(line string) (priority int, rest string, ok bool) {
	if !strings.HasPrefix(line, "<") {
		return 0, line, false
	}
	n := countWhile(line[1:min(len(line), 4)], isDigit)
	priority = digits(line[1:], n)
	rest, ok = strings.CutPrefix(line[1+n:], ">")
	return priority, rest, ok && n > 0 && priority < 8*len(facilities)
}

// ParseSyslog fills an empty entry from a message of RFC 5424 or RFC 3164. Its header goes into the fields
// host, app, pid, msgid and facility, and the rest is parsed as any record is.
func (p *Parser) ParseSyslog(message string, e *Entry) {
	message = trimLineEnd(message)
	priority, rest, ok := cutPriority(message)
	if !ok {
		e.IsFlawed = true
		p.Parse(message, e)
		return
	}
	e.Level = severities[priority%8]
	e.Add("facility", facilities[priority/8])
	if modern, isModern := strings.CutPrefix(rest, "1 "); !isModern {
		rest = p.cutOldHeader(rest, e)
	} else if rest, ok = cutHeader(modern, e); !ok {
		e.IsFlawed, e.Fields, rest = true, e.Fields[:1], modern
	}
	if p.Parse(rest, e); p.noFields {
		e.Message = message
	}
}

// cutHeader reads TIME HOST APP PROCID MSGID STRUCTURED-DATA, of which each may be a dash.
func cutHeader(text string, e *Entry) (rest string, ok bool) {
	parts := strings.SplitN(text, " ", 6)
	if len(parts) < 6 {
		return "", false
	}
	if parts[0] != "-" {
		at, err := time.Parse(time.RFC3339Nano, parts[0])
		if e.Time = at; err != nil || at.Year() <= 1 || at.Year() >= 9999 {
			e.Time, e.IsFlawed = time.Time{}, true
			e.Add("time", parts[0])
		}
	}
	for i, name := range []string{"host", "app", "pid", "msgid"} {
		if parts[1+i] != "-" {
			e.Add(name, parts[1+i])
		}
	}
	if rest, ok = strings.CutPrefix(parts[5], "-"); !ok {
		for ok = strings.HasPrefix(rest, "["); ok && strings.HasPrefix(rest, "["); {
			rest, ok = cutElement(rest[1:], e)
		}
	}
	return strings.TrimPrefix(strings.TrimPrefix(rest, " "), "\ufeff"), ok && (rest == "" || rest[0] == ' ')
}

var parameterEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\]`, `]`)

// cutElement reads `id name="value" …]` into a field that is an object.
func cutElement(text string, e *Entry) (rest string, ok bool) {
	id := text[:countWhile(text, func(c byte) bool { return c != ' ' && c != ']' })]
	var parameters Entry
	for rest = text[len(id):]; strings.HasPrefix(rest, " "); {
		name, value, _ := strings.Cut(rest[1:], "=")
		if !strings.HasPrefix(value, `"`) {
			return "", false
		} else if value, rest, ok = cutQuoted(value); !ok {
			return "", false
		}
		parameters.Fields = append(parameters.Fields, Pair{Name: name, Value: parameterEscapes.Replace(value)})
	}
	parameters.SeparateFields()
	e.Fields = append(e.Fields, Pair{Name: id, Value: string(AppendObject(nil, parameters.Fields)), IsJSON: true})
	return strings.CutPrefix(rest, "]")
}

// cutOldHeader reads TIME HOST TAG[PID]: as far as they are there. Many senders leave out the host.
func (p *Parser) cutOldHeader(text string, e *Entry) (rest string) {
	rest = text
	// The word after the time is the host, even if it looks like a zone or a year.
	stamp := text[:min(len(text), len(time.Stamp))]
	if !strings.HasPrefix(text[len(stamp):], " ") || !isLetter(stamp[0]) {
		stamp = text
	}
	at, hasTime := p.clock.find(stamp)
	if hasTime = hasTime && at.start == 0 && at.end > 0; hasTime {
		e.Time, rest = at.time, strings.TrimLeft(text[at.end:], " ")
	}
	if host, after, _ := strings.Cut(rest, " "); hasTime && after != "" && !strings.HasSuffix(host, ":") && !strings.ContainsAny(host, `[{"=`) {
		e.Add("host", host)
		rest = after
	}
	tag := rest[:countWhile(rest, func(c byte) bool { return isKeyByte(c) || c == '(' || c == ')' })]
	after, pid := rest[len(tag):], ""
	if inner, ok := strings.CutPrefix(after, "["); ok {
		pid = inner[:countWhile(inner, isDigit)]
		after = strings.TrimPrefix(inner[len(pid):], "]")
	}
	if after, ok := strings.CutPrefix(after, ":"); ok && tag != "" && !strings.HasPrefix(after, "//") && (hasTime || strings.HasPrefix(after, " ")) {
		e.Add("app", tag)
		e.Add("pid", pid)
		return strings.TrimPrefix(after, " ")
	}
	return rest
}
