package delta

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// propertyRule says what a property may be set to.
type propertyRule struct {
	allowed string
	valid   func(value string) bool
	// feature, if set, is needed unless the value is false or none.
	feature string
}

func oneOf(feature string, values ...string) propertyRule {
	return propertyRule{strings.Join(values, " or "), func(value string) bool { return slices.Contains(values, value) }, feature}
}

func switches(feature string) propertyRule { return oneOf(feature, "true", "false") }

func between(low, high int) propertyRule {
	return propertyRule{allowed: fmt.Sprintf("a whole number from %d to %d", low, high), valid: func(value string) bool {
		n, err := strconv.Atoi(value)
		return err == nil && low <= n && n <= high
	}}
}

var intervalRule = propertyRule{allowed: "an interval such as 'interval 7 days'", valid: func(value string) bool {
	_, ok := parseInterval(value)
	return ok
}}

// propertyRules has the properties under "delta." that a new table may have.
var propertyRules = map[string]propertyRule{
	appendOnlyProperty:            switches(appendOnly),
	changeDataFeedProperty:        switches(changeDataFeed),
	commitTimestampsProperty:      switches(inCommitTimestamp),
	rowTrackingProperty:           switches(rowTracking),
	"delta.enableDeletionVectors": switches(deletionVectors),
	"delta.enableTypeWidening":    switches(typeWidening),
	mappingProperty:               oneOf(columnMapping, noMapping, mappingByName, mappingByID),

	checkpointIntervalProperty: between(1, math.MaxInt32),
	statsColumnsProperty:       between(-1, math.MaxInt32),
	fileRetentionProperty:      intervalRule,
	logRetentionProperty:       intervalRule,
	statsAsJSONProperty:        switches(""),
	statsAsStructProperty:      switches(""),
	logCleanupProperty:         switches(""),
	fileSizeProperty: {allowed: "a size such as '128mb'", valid: func(value string) bool {
		_, ok := parseSize(value)
		return ok
	}},

	// These are for other engines.
	"delta.autoOptimize.autoCompact":   oneOf("", "true", "false", "auto", "legacy"),
	"delta.autoOptimize.optimizeWrite": switches(""),
	// These are not stored: the protocol follows from the features.
	"delta.minReaderVersion": between(1, featuresReaderVersion),
	"delta.minWriterVersion": between(1, featuresWriterVersion),
}

// checkProperties returns the properties to store, and the features that they need. Keys outside
// "delta." are the user's own.
func checkProperties(given map[string]string) (stored map[string]string, needed map[string]bool, err error) {
	stored, needed = map[string]string{}, map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if name, isOwn := findOwnProperty(key); isOwn {
			stored[name] = given[key] // the others are checked against the schema
			if _, valid := parseSwitch(given[key]); name == lake.UpkeepProperty && !valid {
				return nil, nil, pgerr.New(pgerrcode.InvalidParameterValue, "the table property %s must be on or off, not %q", name, given[key])
			}
			continue
		} else if !isDeltaProperty(key) {
			stored[key] = given[key]
			continue
		}
		name, rule, known := findRule(key)
		value := strings.ToLower(strings.TrimSpace(given[key]))
		switch {
		case !known:
			return nil, nil, pgerr.New(pgerrcode.InvalidParameterValue, "the table property %q is unknown or not supported", key).
				WithHint("Supported are %s.", strings.Join(slices.Sorted(maps.Keys(propertyRules)), ", "))
		case !rule.valid(value):
			return nil, nil, pgerr.New(pgerrcode.InvalidParameterValue, "the table property %s must be %s, not %q", name, rule.allowed, given[key])
		case rule.feature != "" && value != "false" && value != noMapping:
			needed[rule.feature] = true
		}
		if !isProtocolProperty(name) {
			stored[name] = value
		}
	}
	return stored, needed, nil
}

func findOwnProperty(key string) (name string, ok bool) {
	for _, name := range []string{clusterByProperty, lake.UpkeepProperty, retentionProperty, retentionColumnProperty} {
		if strings.EqualFold(name, key) {
			return name, true
		}
	}
	return "", false
}

// featurePrefix starts a property that puts a feature into the protocol without turning it on.
const featurePrefix = "delta.feature."

func isDeltaProperty(key string) bool { return strings.HasPrefix(strings.ToLower(key), "delta.") }

func isProtocolProperty(name string) bool {
	return strings.HasPrefix(name, "delta.min") || strings.HasPrefix(name, featurePrefix)
}

func findRule(key string) (name string, rule propertyRule, ok bool) {
	for name, rule := range propertyRules {
		if strings.EqualFold(name, key) {
			return name, rule, true
		}
	}
	for feature := range features {
		if strings.EqualFold(featurePrefix+feature, key) && feature != clustering {
			return featurePrefix + feature, oneOf(feature, "supported"), true
		}
	}
	return "", propertyRule{}, false
}
