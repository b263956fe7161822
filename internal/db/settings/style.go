package settings

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// These spell pgvalue's constants.
var (
	dateFormats     = []string{pgvalue.ISODates: "ISO", pgvalue.SQLDates: "SQL", pgvalue.PostgresDates: "Postgres", pgvalue.GermanDates: "German"}
	dateOrders      = []string{pgvalue.MDY: "MDY", pgvalue.DMY: "DMY", pgvalue.YMD: "YMD"}
	intervalFormats = []string{
		pgvalue.PostgresIntervals: "postgres", pgvalue.VerboseIntervals: "postgres_verbose",
		pgvalue.StandardIntervals: "sql_standard", pgvalue.ISOIntervals: "iso_8601",
	}
)

var orderSynonyms = map[string]string{"US": "MDY", "NONEURO": "MDY", "NONEUROPEAN": "MDY", "EURO": "DMY", "EUROPEAN": "DMY"}

// dateStyle takes a format, an order or both. What is left out stays as it is, except that German implies DMY.
func dateStyle(s *Holder, value string) (string, error) {
	var format, order string
	kept := s.Load()
	for word := range strings.FieldsSeq(strings.NewReplacer(",", " ", `"`, "").Replace(strings.ToUpper(value))) {
		part, names := &order, dateOrders
		if word == "DEFAULT" {
			kept = kept.Initial()
			continue
		} else if synonym, ok := orderSynonyms[word]; ok {
			word = synonym
		} else if !slices.Contains(dateOrders, word) {
			part, names = &format, dateFormats
		}
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) })
		if i < 0 || *part != "" && *part != names[i] {
			return "", errors.New("one of ISO, SQL, Postgres and German, one of MDY, DMY and YMD, or one of each")
		}
		*part = names[i]
	}
	if order == "" && format == "German" {
		order = "DMY"
	}
	return cmp.Or(format, dateFormats[kept.DateFormat]) + ", " + cmp.Or(order, dateOrders[kept.DateOrder]), nil
}

func timeZone(_ *Holder, value string) (string, error) {
	zone, err := pgvalue.LoadZone(value)
	if err != nil {
		return "", err
	}
	return zone.String(), nil
}

func extraFloatDigits(_ *Holder, value string) (string, error) {
	digits, err := strconv.Atoi(strings.TrimSpace(value))
	if err != nil || digits < -15 || digits > 3 {
		return "", errors.New("a number from -15 to 3")
	}
	return strconv.Itoa(digits), nil
}

// timeNotation takes the canonical spellings. Any other stands for the default.
func timeNotation(dateStyle, intervalStyle string) pgvalue.Notation {
	format, order, _ := strings.Cut(dateStyle, ", ")
	return pgvalue.Notation{
		DateFormat:     pgvalue.DateFormat(max(0, slices.Index(dateFormats, format))),
		DateOrder:      pgvalue.FieldOrder(max(0, slices.Index(dateOrders, order))),
		IntervalFormat: pgvalue.IntervalFormat(max(0, slices.Index(intervalFormats, intervalStyle))),
	}
}

// IsOfStyle reports whether a setting is one of those that make up a Profile's Style.
func IsOfStyle(key string) bool {
	return slices.Contains([]string{"timezone", "datestyle", "intervalstyle", "bytea_output", "extra_float_digits"}, key)
}

func (c *Profile) deriveStyle() {
	if name := c.Get("timezone"); c.Zone == nil || c.Zone.String() != name {
		c.Zone, _ = pgvalue.LoadZone(name) // it was checked when it was set
	}
	c.Notation = timeNotation(c.Get("datestyle"), c.Get("intervalstyle"))
	c.EscapeBytea = c.Get("bytea_output") == "escape"
	if extra, _ := strconv.Atoi(c.Get("extra_float_digits")); extra <= 0 {
		c.RoundFloats, c.DroppedDigits = true, -extra
	}
}

// ForLiterals returns the settings that SQL must be stored with, if its literals are to keep their meaning.
func (c *Profile) ForLiterals() catalog.LiteralSettings {
	return catalog.LiteralSettings{TimeZone: c.Get("timezone"), DateStyle: c.Get("datestyle"), IntervalStyle: c.Get("intervalstyle")}
}

// LiteralStyle is the inverse of ForLiterals. SQL that was stored without a zone is read in the present one.
func (c *Profile) LiteralStyle(stored catalog.LiteralSettings) *pgvalue.Style {
	style := &pgvalue.Style{Zone: c.Zone, Notation: timeNotation(stored.DateStyle, stored.IntervalStyle)}
	if stored.TimeZone != "" {
		if zone, err := pgvalue.LoadZone(stored.TimeZone); err == nil {
			style.Zone = zone
		}
	}
	return style
}
