package delta

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// redefinition is a table's next metadata, and what its history calls the change.
type redefinition struct {
	metadata   *deltalog.Metadata
	operation  string
	parameters map[string]string
	// needsNoRows says that it is right only for an empty table.
	needsNoRows bool
}

// Alter implements lake.Writable. It leaves the protocol as it is, so it locks no other engine out.
func (t *Table) Alter(ctx context.Context, change lake.Alteration) error {
	writer, err := t.Begin(ctx)
	if err != nil {
		return err
	}
	x := writer.(*txn)
	defer x.Abort(ctx)
	l := x.base.layout
	switch {
	case change.Add != nil:
		x.redefines, err = l.withColumns(change.Add, change.IfAbsent, len(x.base.entries) > 0)
	case change.Refill != nil:
		x.redefines, err = l.withDefault(change.Refill.Name, change.Refill.Filler.Expression)
	case len(change.ClusterBy) > 0:
		x.redefines, err = l.withProperties(map[string]string{clusterByProperty: joinNames(change.ClusterBy)})
	case change.ClusterBy != nil:
		x.redefines, err = l.withoutProperties([]string{clusterByProperty}, true)
	case change.Unset != nil:
		x.redefines, err = l.withoutProperties(change.Unset, change.IfSet)
	default:
		x.redefines, err = l.withProperties(change.Set)
	}
	if err != nil || reflect.DeepEqual(x.redefines.metadata, l.metadata.Complete()) {
		return err
	}
	if keys := x.redefines.metadata.Configuration[lake.KeysProperty]; keys != "" && keys != l.property(lake.KeysProperty) {
		if x.redefines.needsNoRows = true; len(x.base.entries) > 0 {
			return unsupported("the keys of a table that has rows cannot be changed").WithHint("UNSET TBLPROPERTIES removes them all.")
		}
	}
	return x.Commit(ctx, lake.CommitOptions{})
}

func (l *layout) withProperties(given map[string]string) (*redefinition, error) {
	stored, needed, err := checkProperties(given)
	if err != nil {
		return nil, err
	}
	metadata := l.metadata.Complete()
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if _, err := removeProperty(metadata, key); err != nil {
			return nil, err
		}
	}
	for feature := range needed {
		if !l.supports(feature) {
			return nil, errLacksFeature(feature)
		}
	}
	maps.Copy(metadata.Configuration, stored)
	next, err := newLayout(l.protocol, metadata)
	if _, clusters := stored[clusterByProperty]; clusters && err == nil {
		_, err = next.clusterColumns()
	}
	if err == nil && next.retentionRule() != l.retentionRule() {
		_, err = next.retention()
	}
	if err == nil {
		_, err = lake.KeysOf(l.fields, stored)
	}
	text, _ := json.Marshal(stored) // it has nothing that can fail
	return &redefinition{metadata: metadata, operation: "SET TBLPROPERTIES", parameters: map[string]string{"properties": string(text)}}, err
}

func (l *layout) withoutProperties(keys []string, ifSet bool) (*redefinition, error) {
	metadata := l.metadata.Complete()
	for _, key := range keys {
		if wasSet, err := removeProperty(metadata, key); err != nil {
			return nil, err
		} else if !wasSet && !ifSet {
			return nil, pgerr.New(pgerrcode.UndefinedObject, "the table has no property %q", key)
		}
	}
	text, _ := json.Marshal(keys) // it has nothing that can fail
	return &redefinition{metadata: metadata, operation: "UNSET TBLPROPERTIES",
		parameters: map[string]string{"properties": string(text), "ifExists": strconv.FormatBool(ifSet)}}, nil
}

// removeProperty takes out a property, a known one in any spelling. It refuses those that cannot change
// by themselves: most features keep records in the schema or the log, which would have to follow.
func removeProperty(metadata *deltalog.Metadata, key string) (wasSet bool, _ error) {
	name, rule, known := findRule(key)
	if isDeltaProperty(key) && (!known || isProtocolProperty(name) || rule.feature != "" && rule.feature != appendOnly) {
		return false, unsupported("ALTER TABLE cannot change the property %q", key).
			WithHint("Give it in CREATE TABLE, or make the change with another engine.")
	}
	_, isOwn := findOwnProperty(key)
	ignoresCase, before := known || isOwn, len(metadata.Configuration)
	maps.DeleteFunc(metadata.Configuration, func(stored, _ string) bool {
		return stored == key || ignoresCase && strings.EqualFold(stored, key)
	})
	return len(metadata.Configuration) < before, nil
}
