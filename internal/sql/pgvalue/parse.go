package pgvalue

import (
	"encoding/hex"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgsearch/pgsearch/internal/data/jsonpath"
	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// ParseText reads a value of type t by PostgreSQL's rules, and holds it to t's range, scale or
// length.
func ParseText(t schema.Type, text string, style *Style) (any, error) {
	switch t.Kind {
	case schema.Bool:
		return parseBool(text)
	case schema.Int8, schema.Int16, schema.Int32, schema.Int64:
		return parseInteger(t, text)
	case schema.Float32, schema.Float64:
		return parseFloat(t, text)
	case schema.Decimal:
		return parseNumeric(t, text)
	case schema.Binary:
		return parseBytea(text)
	case schema.UUID:
		return parseUUID(text)
	case schema.Date, schema.Time, schema.Timestamp, schema.TimestampNTZ:
		return parseDateTime(t.Kind, text, style.complete())
	case schema.Interval:
		return parseInterval(text, style.complete().IntervalFormat)
	}
	if err := checkEncoding(text); err != nil {
		return nil, err
	}
	switch {
	case t.Kind == schema.JSON:
		return parseJSON(text, t.Alias != pgtype.JSONOID)
	case t.SQL().Kind == schema.List:
		return parseArray(t, text, style)
	case t.Nested():
		return nested.FromJSON(t, text)
	}
	return parseString(t, text)
}

func invalidText(typeName any, text string) *pgerr.Error {
	return pgerr.New(pgerrcode.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, typeName, text)
}

func checkEncoding(text string) error {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			text = text[i:]
			break
		}
	}
	return pgerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, text[0])
}

func parseString(t schema.Type, text string) (any, error) {
	switch t.Alias {
	case pgtype.NameOID:
		return cutToBytes(text, maxNameBytes), nil
	case pgtype.QCharOID:
		return cutToBytes(text, 1), nil
	case pgtype.InetOID:
		prefix, err := ParseInet(text)
		if err != nil {
			return nil, err
		}
		return FormatInet(prefix), nil
	case pgtype.JSONPathOID:
		path, err := jsonpath.Parse(text)
		if err != nil {
			return nil, err
		}
		return path.String(), nil
	}
	if t.Precision == 0 {
		return text, nil
	}
	excess := utf8.RuneCountInString(text) - t.Precision
	switch {
	case excess > len(text)-len(strings.TrimRight(text, " ")):
		return nil, pgerr.New(pgerrcode.StringDataRightTruncationDataException, "value too long for type %s(%d)", t, t.Precision)
	case excess > 0:
		return text[:len(text)-excess], nil
	case t.Alias == pgtype.BPCharOID:
		return text + strings.Repeat(" ", -excess), nil
	}
	return text, nil
}

func cutToBytes(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(limit, len(text))], "")
}

// ParseInet reads an address, with or without the length of its network.
func ParseInet(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, invalidText("inet", text)
	}
	return prefix, nil
}

// FormatInet spells an inet value, which shows no mask if it is a single address.
func FormatInet(prefix netip.Prefix) string {
	if prefix.IsSingleIP() {
		return prefix.Addr().String()
	}
	return prefix.String()
}

// parseBool accepts any unambiguous prefix of true, false, yes, no, on and off, and 0 and 1.
func parseBool(text string) (any, error) {
	if word := strings.ToLower(strings.Trim(text, spaces)); word != "" && word != "o" {
		for i, spelling := range [...]string{"false", "true", "no", "yes", "off", "on", "0", "1"} {
			if strings.HasPrefix(spelling, word) {
				return i%2 == 1, nil
			}
		}
	}
	return nil, invalidText("boolean", text)
}

var uuidForm = regexp.MustCompile(`^([[:xdigit:]]{4}-?){7}[[:xdigit:]]{4}$`)

func parseUUID(text string) (any, error) {
	digits := text
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		digits = text[1 : len(text)-1]
	}
	if !uuidForm.MatchString(digits) {
		return nil, invalidText("uuid", text)
	}
	raw, err := hex.DecodeString(strings.ReplaceAll(digits, "-", ""))
	return string(raw), err
}

// parseBytea reads \x and hexadecimal pairs, or else bytes with \\ and \ooo escapes.
func parseBytea(text string) (any, error) {
	var raw []byte
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		for pairs := range strings.FieldsSeq(digits) {
			var err error
			raw, err = hex.AppendDecode(raw, []byte(pairs))
			if err != nil {
				return nil, pgerr.New(pgerrcode.InvalidParameterValue, "invalid hexadecimal data: %s",
					strings.TrimPrefix(err.Error(), "encoding/hex: "))
			}
		}
		return string(raw), nil
	}
	for {
		plain, rest, found := strings.Cut(text, `\`)
		raw = append(raw, plain...)
		if !found {
			return string(raw), nil
		}
		if strings.HasPrefix(rest, `\`) {
			raw, text = append(raw, '\\'), rest[1:]
		} else if octal, err := strconv.ParseUint(rest[:min(3, len(rest))], 8, 8); err == nil && len(rest) >= 3 {
			raw, text = append(raw, byte(octal)), rest[3:]
		} else {
			return nil, pgerr.New(pgerrcode.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
}
