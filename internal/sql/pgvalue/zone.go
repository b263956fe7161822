package pgvalue

import (
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must work where the system has none

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// zoneList has the names in Go's copy of the IANA database, which has no way to list them.
//
//go:generate sh -c "unzip -Z1 $GOROOT/lib/time/zoneinfo.zip | LC_ALL=C sort > zones.txt"
//go:embed zones.txt
var zoneList string

// ZoneNames lists the IANA zones.
func ZoneNames() []string { return strings.Fields(zoneList) }

// namedZones loads each zone once, by its name in lower case.
var namedZones = sync.OnceValue(func() map[string]func() (*time.Location, error) {
	zones := make(map[string]func() (*time.Location, error))
	for _, name := range ZoneNames() {
		zones[strings.ToLower(name)] = sync.OnceValues(func() (*time.Location, error) { return time.LoadLocation(name) })
	}
	return zones
})

// abbreviations has the common ones with PostgreSQL's default meaning, in hours east of UTC.
var abbreviations = map[string]float64{
	"z": 0, "zulu": 0, "ut": 0, "utc": 0, "uct": 0, "gmt": 0, "wet": 0, "bst": 1,
	"cet": 1, "cest": 2, "met": 1, "mest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "msk": 3, "msd": 4,
	"wat": 1, "sast": 2, "eat": 3, "ist": 2, "idt": 3, "irt": 3.5, "aft": 4.5, "pkt": 5, "npt": 5.75, "bdt": 6, "mmt": 6.5,
	"ict": 7, "sgt": 8, "myt": 8, "hkt": 8, "pht": 8, "cct": 8, "jst": 9, "kst": 9,
	"awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
	"hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6, "cdt": -5,
	"est": -5, "edt": -4, "ast": -4, "adt": -3, "nst": -3.5, "ndt": -2.5,
	"cot": -5, "pet": -5, "bot": -4, "clst": -3, "art": -3, "uyt": -3, "brt": -3, "brst": -2,
}

// LoadZone reads a value of the TimeZone setting: an IANA name in any case, a number of hours or
// an INTERVAL '…' east of UTC, a POSIX zone such as GMT+01:00 (whose offset counts westwards, and
// which is how JDBC sends the JVM's GMT-01:00), or an abbreviation. Its String is what SHOW gives.
func LoadZone(name string) (*time.Location, error) {
	if load, ok := namedZones()[strings.ToLower(name)]; ok {
		return load()
	}
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) < maxZoneHours {
		return FixedZone(int(hours * 3600)), nil
	}
	if parts := intervalZone.FindStringSubmatch(name); parts != nil {
		value, _ := ParseText(schema.Of(schema.Interval), parts[1], nil) // text that is no interval is refused below
		span, ok := value.(schema.IntervalValue)
		if seconds := span.Microseconds / second; ok && span.Months == 0 && span.Days == 0 && max(seconds, -seconds) < maxZoneHours*3600 {
			return FixedZone(int(seconds)), nil
		}
	}
	zone, err := ConversionZone(name)
	if err == nil && offsetAt(0, zone)%60 != 0 {
		return nil, pgerr.New(pgerrcode.InvalidParameterValue, `the offset of time zone "%s" is not whole minutes`, name)
	}
	return zone, err
}

var intervalZone = regexp.MustCompile(`^(?i:interval)\s*'([^']*)'$`)

// FixedZone returns the zone that is so many seconds east of UTC, named as PostgreSQL names it.
func FixedZone(seconds int) *time.Location {
	east, west := appendOffset(nil, int64(seconds)), appendOffset(nil, int64(-seconds))
	if seconds == 0 {
		west[0] = '-'
	}
	return makeZone(fmt.Sprintf("<%s>%s", east, west), string(east), seconds, "")
}

// ConversionZone reads a zone as AT TIME ZONE, date_trunc and timestamp input do. Unlike in
// LoadZone, an abbreviation comes before a name, so CET has no summer time, and a bare number is
// a POSIX offset, which counts westwards.
func ConversionZone(name string) (*time.Location, error) {
	lower := strings.ToLower(name)
	if hours, ok := abbreviations[lower]; ok {
		return time.FixedZone(strings.ToUpper(name), int(hours*3600)), nil
	}
	if load, ok := namedZones()[lower]; ok {
		return load()
	}
	if zone := posixZone(strings.ToUpper(name)); zone != nil {
		return zone, nil
	}
	return nil, pgerr.New(pgerrcode.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// posixForm matches a name and an offset, and then perhaps summer time's name, offset and rules.
var posixForm = regexp.MustCompile(`^([A-Z]*|<[-+:\w]*>)([-+]?)(\d{1,3})(?::([0-5]?\d))?(?::([0-5]?\d))?` +
	`((?:[A-Z]{3,}|<[-+:\w]+>)(?:[-+]?[\d:]+)?(?:(?:,[JM]?[\d.]+(?:/[-+]?[\d:]+)?){2})?)?$`)

func posixZone(name string) *time.Location {
	if len(name) > maxTimeText {
		return nil
	}
	parts := posixForm.FindStringSubmatch(name)
	if parts == nil || digitsOf(parts[3]) >= maxZoneHours {
		return nil
	}
	offset := digitsOf(parts[3])*3600 + max(0, digitsOf(parts[4]))*60 + max(0, digitsOf(parts[5]))
	if parts[2] != "-" {
		offset = -offset
	}
	if parts[6] == "" {
		return makeZone(name, strings.Trim(parts[1], "<>"), offset, "")
	}
	return makeZone(name, parts[1], offset, name)
}

// makeZone returns a zone that has one offset, unless there are POSIX rules. Go takes rules, and an abbreviation that
// is not the name, only from a zone file (RFC 8536). So this makes the least one: twice a header and one local time
// type, without transitions, and the rules as the footer.
func makeZone(name, abbreviation string, offset int, rules string) *time.Location {
	block := appendLongs([]byte("TZif2"+strings.Repeat("\x00", 15)), 0, 0, 0, 0, 1, uint32(len(abbreviation)+1), uint32(offset))
	block = fmt.Appendf(block, "\x00\x00%s\x00", abbreviation)
	zone, _ := time.LoadLocationFromTZData(name, fmt.Appendf(nil, "%s%s\n%s\n", block, block, rules))
	return zone
}

func offsetAt(seconds int64, zone *time.Location) int64 {
	_, offset := time.Unix(seconds, 0).In(zone).Zone()
	return int64(offset)
}

// Instant returns when a zone's clocks show wall; both are microseconds since 1970. As in
// PostgreSQL, a time that the clocks skip takes the offset from before the change, and one that
// they repeat takes the offset from after it.
func Instant(wall int64, zone *time.Location) int64 {
	seconds, _ := floorDivide(wall, second)
	offset := offsetAt(seconds+secondsPerDay, zone)
	if offsetAt(seconds-offset, zone) != offset {
		offset = offsetAt(seconds-secondsPerDay, zone)
	}
	return wall - offset*second
}
