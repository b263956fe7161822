package delta

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// ownPrefix starts the properties that are pgsearch's own. They direct upkeep, and bind no writer.
const ownPrefix = "pgsearch."

// The table properties that pgsearch acts on.
const (
	appendOnlyProperty         = "delta.appendOnly"
	changeDataFeedProperty     = "delta.enableChangeDataFeed"
	checkpointIntervalProperty = "delta.checkpointInterval"
	clusterByProperty          = lake.ClusterByProperty
	commitTimestampsProperty   = "delta.enableInCommitTimestamps"
	fileRetentionProperty      = "delta.deletedFileRetentionDuration"
	fileSizeProperty           = "delta.targetFileSize"
	firstStampProperty         = "delta.inCommitTimestampEnablementTimestamp"
	firstStampedProperty       = "delta.inCommitTimestampEnablementVersion"
	logCleanupProperty         = "delta.enableExpiredLogCleanup"
	logRetentionProperty       = "delta.logRetentionDuration"
	mappingProperty            = "delta.columnMapping.mode"
	maxColumnIDProperty        = "delta.columnMapping.maxColumnId"
	retentionProperty          = ownPrefix + "retention"
	retentionColumnProperty    = ownPrefix + "retentionColumn"
	rowIDColumnProperty        = "delta.rowTracking.materializedRowIdColumnName"
	rowTrackingProperty        = "delta.enableRowTracking"
	rowVersionColumnProperty   = "delta.rowTracking.materializedRowCommitVersionColumnName"
	statsAsJSONProperty        = "delta.checkpoint.writeStatsAsJson"
	statsAsStructProperty      = "delta.checkpoint.writeStatsAsStruct"
	statsColumnsProperty       = "delta.dataSkippingNumIndexedCols"
)

// Delta's defaults.
const (
	defaultFileRetention = 7 * 24 * time.Hour
	defaultLogRetention  = 30 * 24 * time.Hour
	defaultStatsColumns  = 32
)

// formerNames has the names under which older writers turn on the same thing.
var formerNames = map[string]string{
	changeDataFeedProperty:   "delta.enableChangeDataCapture",
	commitTimestampsProperty: "delta.enableInCommitTimestamps-preview",
}

func (l *layout) property(name string) string { return l.metadata.Configuration[name] }

func (l *layout) isSet(property, value string) bool {
	return strings.EqualFold(l.property(property), value)
}

// enabled reports whether a feature is both allowed by the protocol and turned on.
func (l *layout) enabled(feature, property string) bool {
	former, renamed := formerNames[property]
	return l.supports(feature) && (l.isSet(property, "true") || renamed && l.isSet(former, "true"))
}

// integer returns a property that only tunes, so that a wrong value may count as none.
func (l *layout) integer(property string, otherwise int) int {
	if n, err := strconv.Atoi(l.property(property)); err == nil {
		return n
	}
	return otherwise
}

func (l *layout) fileSize() int64 {
	if size, ok := parseSize(l.property(fileSizeProperty)); ok {
		return max(size, minFileSize)
	}
	return defaultFileSize
}

func (l *layout) duration(property string, otherwise time.Duration) (time.Duration, error) {
	text, isSet := l.metadata.Configuration[property]
	if !isSet {
		return otherwise, nil
	}
	duration, ok := parseInterval(text)
	if !ok {
		return 0, pgerr.New(pgerrcode.InvalidParameterValue, "the table property %s is %q, which is not an interval", property, text)
	}
	return duration, nil
}

// parseSize reads a size as Spark does, for which "1mb" is 2^20 bytes.
func parseSize(text string) (int64, bool) {
	text = strings.TrimSuffix(strings.ToLower(text), "b")
	if strings.LastIndexAny(text, "kmg") == len(text)-1 {
		text += "i"
	}
	size, err := humanize.ParseBytes(text)
	return int64(size), err == nil && size > 0 && size <= math.MaxInt64
}

var intervalUnits = map[string]time.Duration{
	"nanosecond": time.Nanosecond, "microsecond": time.Microsecond, "millisecond": time.Millisecond,
	"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour,
}

// parseInterval reads a duration such as "interval 1 week 12 hours". One that is too long to hold
// becomes the longest.
func parseInterval(text string) (total time.Duration, ok bool) {
	words := strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval"))
	for ; len(words) >= 2; words = words[2:] {
		count, err := strconv.ParseUint(words[0], 10, 63)
		unit := intervalUnits[strings.TrimSuffix(words[1], "s")]
		if err != nil || unit == 0 {
			return 0, false
		}
		fitting := int64((math.MaxInt64 - total) / unit)
		total += time.Duration(min(int64(count), fitting)) * unit
		ok = true
	}
	return total, ok && len(words) == 0
}
