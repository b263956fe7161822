package logline

import (
	"cmp"
	"strings"
	"time"
)

// Options says what is known of a log besides its text.
type Options struct {
	// Zone is for times that name none.
	Zone *time.Location
	// Written is when the log ended. Zero means now.
	Written time.Time
	Order   DateOrder
	// NoFields says that fields will be dropped, so a record that has some must stay whole as the message.
	NoFields bool

	// The rest are for a Stream.

	// Join adds the lines of a stack trace to the entry that they continue.
	Join bool
	// IsTable says that the file is named like CSV.
	IsTable bool
	// Reread, if set, passes the whole text to visit until that returns false. It settles the order of dates.
	Reread func(visit func(text string) bool)
	// FirstLine leaves out the entries that start before it.
	FirstLine int64
}

// Parser reads records of one log, one at a time.
type Parser struct {
	clock      clock
	noFields   bool
	candidates []candidate
	lastRoles  [32]namedRole
}

// NewParser returns one for records that come framed, as in a sender's request.
func NewParser(o Options) *Parser {
	return &Parser{noFields: o.NoFields, clock: clock{
		calendar: calendar{written: o.Written, orders: cmp.Or(o.Order, anyOrder)}, zones: newZones(o.Zone),
	}}
}

// shape is what a record itself turned out to have.
type shape struct {
	isJSON, isPlain, hasTime, hasLevel bool
	// timeStart is where a plain line has its time.
	timeStart   int
	messageName string
}

// Parse completes an entry from a record, which is text as AsText leaves it. A time, a level and fields that the entry
// has from its sender stay, and the time remains zero if there is none.
func (p *Parser) Parse(record string, e *Entry) {
	p.parse(trimLineEnd(record), e, true)
	e.SeparateFields()
}

func (p *Parser) parse(record string, e *Entry, mayWrap bool) shape {
	first := len(e.Fields)
	var isJSON bool
	if e.Fields, isJSON = appendMembers(e.Fields, record); isJSON {
		return p.parseMembers(record, e, first, mayWrap)
	}
	return p.parseText(record, e)
}

// parseMembers takes a record whose members are the entry's fields from first on.
func (p *Parser) parseMembers(record string, e *Entry, first int, mayWrap bool) shape {
	// A variant keeps a repeated key only once, so such a line stays whole as the message.
	isWhole := hasRepeats(e.Fields[first:])
	if isWhole {
		e.Fields = e.Fields[:first+len(lastOfEach(e.Fields[first:]))]
	}
	e.Message = record
	found := p.cast(e, first, !isWhole)
	found.isJSON = true
	// A shipper that does not parse puts the whole line under one of these.
	if mayWrap && !found.hasLevel && (found.messageName == "log" || found.messageName == "message" || found.messageName == "_raw") {
		wasFlawed := e.IsFlawed
		found.hasTime = p.parse(e.Message, e, false).hasTime || found.hasTime
		e.IsFlawed = wasFlawed
	}
	if p.noFields && len(e.Fields) > first {
		e.Message = record
	}
	return found
}

// parseText keeps the whole line as the message.
func (p *Parser) parseText(line string, e *Entry) (found shape) {
	e.Message, line = line, withoutColours(line)
	e.IsFlawed = e.IsFlawed || strings.HasPrefix(line, `{"`)
	first := len(e.Fields)
	var isLogfmt bool
	if e.Fields, isLogfmt = appendPairs(e.Fields, line); isLogfmt {
		message := e.Message
		found = p.cast(e, first, true)
		e.Message = message
	} else if severity, _, ok := cutPriority(line); ok {
		e.Level, found.hasLevel = cmp.Or(e.Level, severities[severity%8]), true
	} else if e.Fields, found.hasLevel = appendAccess(e.Fields, line); !found.hasLevel { // a request has no level
		found.isPlain = true
	}
	if !found.hasTime {
		at, ok := p.clock.find(line)
		if found.hasTime, found.timeStart = ok, at.start; ok && e.Time.IsZero() {
			e.Time = at.time
		}
	}
	if !found.hasLevel && e.Level == "" {
		if isLogfmt { // only what stands before the first quote is not some field's text
			line, _, _ = strings.Cut(line, `"`)
		}
		e.Level = findLevel(line)
	}
	return found
}
