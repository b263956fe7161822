// Package pgvalue reads and writes values in PostgreSQL's text and binary forms, as PostgreSQL 15 does.
//
// What a client sees is a type's OID. How a value is held is its vector's Kind, which may differ:
// a numeric can be held as bytes, and a struct shows as jsonb.
package pgvalue

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/numeric"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// Types that pgtype has no constant for.
const (
	int2VectorOID = 22
	oidVectorOID  = 30
)

// jsonbVersion starts every binary jsonb.
const jsonbVersion = 1

// Encoder appends a row that is not NULL to dst. It is safe for concurrent use.
type Encoder func(dst []byte, v *schema.Vector, row int) ([]byte, error)

// NewEncoder returns the encoder of a column that clients see as the type shown.
func NewEncoder(shown schema.Type, binary bool, style *Style) Encoder {
	shown = shown.SQL()
	switch {
	case shown.Kind == schema.List:
		return newArrayEncoder(shown, binary, style)
	case binary:
		return newBinaryEncoder(shown)
	}
	switch s := style.complete(); shown.OID() {
	case pgtype.BoolOID:
		return encodeBool
	case pgtype.ByteaOID:
		if s.EscapeBytea {
			return encodeEscapedBytea
		}
		return encodeBytea
	case pgtype.UUIDOID:
		return encodeUUID
	case pgtype.Float4OID:
		return s.floatEncoder(32, 6)
	case pgtype.Float8OID:
		return s.floatEncoder(64, 15)
	case pgtype.NumericOID:
		return encodeNumber
	case pgtype.DateOID:
		return newDateEncoder(s.Notation)
	case pgtype.TimeOID:
		return encodeTime
	case pgtype.TimestampOID:
		return newTimestampEncoder(Style{Notation: s.Notation})
	case pgtype.TimestamptzOID:
		return newTimestampEncoder(s)
	case pgtype.IntervalOID:
		return newIntervalEncoder(s.IntervalFormat)
	case pgtype.JSONOID, pgtype.JSONBOID:
		return encodeJSON
	}
	if isInteger(shown.Kind) {
		return encodeNumber
	}
	return encodeText
}

// Format returns the text form of a value that is not nil.
func Format(t schema.Type, value any, style *Style) (string, error) {
	if text, ok := value.(string); ok && isInteger(t.Kind) {
		return text, nil // a reg* type, already named
	}
	text, err := NewEncoder(t, false, style)(nil, holding(t, value), 0)
	return string(text), err
}

// holding returns a vector of one value. Numerics of no declared scale are packed, so each keeps its own.
func holding(t schema.Type, value any) *schema.Vector {
	isOpen := func(t schema.Type) bool { return t.Kind == schema.Decimal && t.Precision == 0 }
	if isOpen(t) {
		t, value = schema.Of(schema.Binary), packed(value)
	} else if t.Kind == schema.List && isOpen(t.Element()) {
		t, value = schema.ListOf(schema.Of(schema.Binary)), packed(value)
	}
	v := schema.NewVector(t)
	v.Append(value)
	return v
}

func packed(value any) any {
	switch value := value.(type) {
	case decimal.Decimal:
		return string(new(numeric.Number).SetDecimal(value).AppendPacked(nil))
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = packed(item)
		}
		return items
	}
	return value
}

func isInteger(kind schema.Kind) bool { return kind >= schema.Int8 && kind <= schema.Int64 }

func encodeBool(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	if v.Ints[row] != 0 {
		return append(dst, 't'), nil
	}
	return append(dst, 'f'), nil
}

// encodeText shows NUL as U+FFFD. PostgreSQL's text cannot hold NUL, so clients written in C
// would drop the rest of the value.
func encodeText(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	text := v.Bytes(row)
	for {
		nul := bytes.IndexByte(text, 0)
		if nul < 0 {
			return append(dst, text...), nil
		}
		dst = append(append(dst, text[:nul]...), "\uFFFD"...)
		text = text[nul+1:]
	}
}

func encodeJSON(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	if v.Type.Nested() {
		return nested.AppendJSON(dst, v, row)
	}
	return append(dst, v.Bytes(row)...), nil
}

func encodeBytea(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	return hex.AppendEncode(append(dst, `\x`...), v.Bytes(row)), nil
}

func encodeEscapedBytea(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	for _, c := range v.Bytes(row) {
		switch {
		case c == '\\':
			dst = append(dst, c, c)
		case c < ' ' || c > '~':
			dst = append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		default:
			dst = append(dst, c)
		}
	}
	return dst, nil
}

// floatEncoder is for floats of size bits, which are sure of so many digits.
func (n Notation) floatEncoder(size, sureDigits int) Encoder {
	shortest := newFloatEncoder(size)
	if !n.RoundFloats {
		return shortest
	}
	return func(dst []byte, v *schema.Vector, row int) ([]byte, error) {
		if f := floatAt(v, row); !math.IsInf(f, 0) {
			return fmt.Appendf(dst, "%.*g", max(1, sureDigits-n.DroppedDigits), f), nil
		}
		return shortest(dst, v, row)
	}
}

func encodeUUID(dst []byte, v *schema.Vector, row int) ([]byte, error) {
	raw := v.Bytes(row)
	if len(raw) != 16 {
		return dst, pgerr.New(pgerrcode.DataCorrupted, "a uuid has %d bytes instead of 16", len(raw))
	}
	for _, group := range [...][]byte{raw[:4], raw[4:6], raw[6:8], raw[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, raw[10:]), nil
}
