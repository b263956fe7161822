package pgvalue

import (
	"time"

	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// Style is what a session's settings say about the text of values. Nil, like the zero value, means
// PostgreSQL's defaults in UTC.
type Style struct {
	// Zone is that in which instants are written, and read if they name none.
	Zone *time.Location
	Notation
}

// Notation is DateStyle, IntervalStyle, bytea_output and extra_float_digits.
type Notation struct {
	DateFormat     DateFormat
	DateOrder      FieldOrder
	IntervalFormat IntervalFormat
	EscapeBytea    bool
	// RoundFloats cuts floats to the digits that their type is sure of, less DroppedDigits.
	RoundFloats   bool
	DroppedDigits int
}

// DateFormat is how dates and timestamps are written.
type DateFormat uint8

// The formats, with the date 2024-03-10.
const (
	ISODates      DateFormat = iota // 2024-03-10
	SQLDates                        // 03/10/2024
	PostgresDates                   // 03-10-2024, and Sun Mar 10 01:00:00 2024
	GermanDates                     // 10.03.2024
)

// FieldOrder settles what 01/02/03 means. In SQLDates and PostgresDates, DMY also puts the day first.
type FieldOrder uint8

// The orders.
const (
	MDY FieldOrder = iota
	DMY
	YMD
)

// IntervalFormat is how intervals are written.
type IntervalFormat uint8

// The formats, with a day and two hours.
const (
	PostgresIntervals IntervalFormat = iota // 1 day 02:00:00
	VerboseIntervals                        // @ 1 day 2 hours
	StandardIntervals                       // 1 2:00:00, and in input a lone leading minus holds for every part
	ISOIntervals                            // P1DT2H
)

// complete returns a copy that has a zone.
func (s *Style) complete() (style Style) {
	if s != nil {
		style = *s
	}
	if style.Zone == nil {
		style.Zone = time.UTC
	}
	return style
}

// ReadsOtherwise reports whether text is a time or an interval that the default notation would not read the same.
func (n Notation) ReadsOtherwise(text string) bool {
	for _, t := range []schema.Type{schema.Of(schema.Date), schema.Of(schema.Interval)} {
		ours, err := ParseText(t, text, &Style{Notation: n})
		if usual, _ := ParseText(t, text, nil); err == nil && ours != usual {
			return true
		}
	}
	return false
}
