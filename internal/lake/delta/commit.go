package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta/deltalog"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// rowTrackingDomain keeps the highest row id that has been given out.
const rowTrackingDomain = "delta.rowTracking"

// commitInfo is what a commit says about itself.
type commitInfo struct {
	InCommitTimestamp   int64             `json:"inCommitTimestamp,omitempty"`
	Timestamp           int64             `json:"timestamp"`
	Operation           string            `json:"operation"`
	OperationParameters map[string]string `json:"operationParameters"`
	ReadVersion         *int64            `json:"readVersion,omitempty"`
	IsBlindAppend       bool              `json:"isBlindAppend"`
	Tags                map[string]string `json:"tags,omitempty"`
	EngineInfo          string            `json:"engineInfo"`
	// InEmptyFolder says of a new table that its folder was checked to hold no one else's files.
	InEmptyFolder bool `json:"inEmptyFolder,omitempty"`
	// TxnID makes the commit's text unlike any other's.
	TxnID string `json:"txnId"`
}

// describe returns the first action of a commit. previousTime is the last in-commit timestamp.
func (l *layout) describe(info commitInfo, previousTime int64) deltalog.Action {
	info.Timestamp, info.EngineInfo, info.TxnID = time.Now().UnixMilli(), "pgsearch", uuid.NewString()
	if info.OperationParameters == nil {
		info.OperationParameters = map[string]string{}
	}
	if l.enabled(inCommitTimestamp, commitTimestampsProperty) {
		info.InCommitTimestamp = max(info.Timestamp, previousTime+1)
	}
	if l.enabled(rowTracking, rowTrackingProperty) {
		info.Tags = map[string]string{"delta.rowTracking.preserved": "true"}
	}
	text, _ := json.Marshal(info) // it has nothing that can fail
	return deltalog.Action{CommitInfo: text}
}

// proposal is a transaction's changes, on their way into the log.
type proposal struct {
	*txn
	lake.CommitOptions
	adds, removes []liveFile
	// outcome tells how the commit went that took the proposal along.
	outcome chan error
}

func (p *proposal) isBlindAppend() bool {
	return len(p.dropped) == 0 && !p.WasRead && p.redefines == nil
}

// isShareable reports whether the proposal is right at any place among other appends.
func (p *proposal) isShareable() bool {
	return p.isBlindAppend() && p.Check == nil && p.Counters == nil
}

func (x *txn) Commit(ctx context.Context, options lake.CommitOptions) error {
	defer x.Abort(ctx)
	if _, err := x.Savepoint(ctx); err != nil {
		return err
	}
	adds, removes := without(x.added, x.dropped), without(x.dropped, x.added)
	if len(adds)+len(removes) == 0 && x.redefines == nil && len(options.Counters) == 0 {
		return nil
	}
	// Until it is certain that they are not committed, the files must outlive the Abort.
	written := x.added
	x.added = without(x.added, adds)
	ledVersion, err := x.table.publish(ctx, &proposal{txn: x, CommitOptions: options, adds: adds, removes: removes})
	if err != nil && !deltalog.IsUndecided(err) {
		x.added = written
		return err
	}
	for _, f := range adds {
		x.table.uncommitted.Delete(f.entry.Location)
	}
	gone := make(map[string]bool)
	for _, f := range removes {
		gone[f.file.Location] = true
	}
	x.table.footers.ForgetPages(gone)
	if err == nil && ledVersion > 0 && ledVersion%x.base.checkpointInterval() == 0 {
		if err := x.table.checkpoint(ctx); err != nil {
			slog.Warn("could not write a Delta checkpoint", "table", x.table.root, "error", err)
		}
	}
	return err
}

// publish commits a proposal, and tries again as long as rivals take the version without a conflict. It
// returns the version if the caller wrote it, and 0 if another did.
func (t *Table) publish(ctx context.Context, p *proposal) (int64, error) {
	for attempt := range maxCommitAttempts {
		var ledVersion int64
		hasTurn, err := t.commits.await(ctx, p)
		if hasTurn {
			ledVersion, err = t.lead(ctx, p)
		}
		if !errors.Is(err, deltalog.ErrTaken) {
			return ledVersion, err
		}
		time.Sleep(rand.N(min(time.Duration(attempt+1)*time.Millisecond, maxCommitPause)))
	}
	return 0, conflict("other writers took the next version %d times in a row", maxCommitAttempts)
}

// nextCommit is what a commit needs to know of the log before it.
type nextCommit struct {
	version int64
	layout  *layout
	// rowIDs is the configuration of rowTrackingDomain, and previousTime the last in-commit timestamp.
	rowIDs       string
	previousTime int64
}

// lead uses the caller's turn for one attempt at the next version.
func (t *Table) lead(ctx context.Context, p *proposal) (version int64, err error) {
	defer t.commits.release()
	var next nextCommit
	err = t.follow(ctx, func(now *view, state *deltalog.State) error {
		next = nextCommit{version: state.Version + 1, layout: now.layout, rowIDs: state.Domain(rowTrackingDomain)}
		return cmp.Or(p.checkDefinition(now.layout), p.checkFiles(state), p.checkCounters(state))
	})
	if err == nil && p.Check != nil {
		err = p.Check(ctx)
	}
	if err == nil {
		next.previousTime, err = p.previousCommitTime(ctx, next.version)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return 0, err
	}
	fits := func(other *proposal) bool { return other.checkDefinition(next.layout) == nil }
	return next.version, t.commits.share(p, fits, func(group []*proposal) error {
		actions, err := next.actions(group)
		if err != nil {
			return err
		}
		return t.log.Commit(context.WithoutCancel(ctx), next.version, actions) // the others have not been cancelled
	})
}

func (p *proposal) checkDefinition(now *layout) error {
	switch then := p.base.layout; {
	case now.metadata.ID != then.metadata.ID:
		return conflict("the table was replaced")
	case !sameMetadata(now.metadata, then.metadata),
		// A new definition would undo any change, and a chore may no longer be wanted.
		(p.redefines != nil || p.chore != nil) && !reflect.DeepEqual(now.metadata.Complete(), then.metadata.Complete()):
		return conflict("the table's schema or properties changed")
	case !sameProtocol(now.protocol, then.protocol):
		return conflict("the table's protocol changed")
	}
	return nil
}

func (p *proposal) checkFiles(state *deltalog.State) error {
	if p.redefines != nil && p.redefines.needsNoRows && len(state.Files()) > 0 {
		return conflict("rows were added")
	}
	for _, f := range p.removes {
		if !state.IsLive(f.entry) {
			return conflict("another writer removed or changed %s", f.entry.Location)
		}
	}
	return nil
}

// sameMetadata compares what bears on writing. One action may have been read from a checkpoint.
func sameMetadata(a, b *deltalog.Metadata) bool {
	return a == b || a.SchemaString == b.SchemaString &&
		slices.Equal(a.PartitionColumns, b.PartitionColumns) && maps.Equal(bindingProperties(a), bindingProperties(b))
}

func bindingProperties(m *deltalog.Metadata) map[string]string {
	properties := maps.Clone(m.Configuration)
	maps.DeleteFunc(properties, func(key, _ string) bool { return strings.HasPrefix(key, ownPrefix) })
	return properties
}

func sameProtocol(a, b *deltalog.Protocol) bool {
	return a.MinReaderVersion == b.MinReaderVersion && a.MinWriterVersion == b.MinWriterVersion &&
		slices.Equal(a.ReaderFeatures, b.ReaderFeatures) && slices.Equal(a.WriterFeatures, b.WriterFeatures)
}

func conflict(format string, args ...any) error {
	return pgerr.New(pgerrcode.SerializationFailure, "could not commit because of a concurrent change: "+format, args...).
		WithHint("Nothing was changed. Run the statement or transaction again.")
}

// actions returns the commit of one proposal, or of several appends.
func (n nextCommit) actions(group []*proposal) ([]deltalog.Action, error) {
	x, l, removes := group[0], n.layout, group[0].removes
	var adds []liveFile
	readVersion := x.base.snapshot.Version
	for _, p := range group {
		adds, readVersion = append(adds, p.adds...), min(readVersion, p.base.snapshot.Version)
	}
	info := commitInfo{ReadVersion: &readVersion, IsBlindAppend: x.isBlindAppend()}
	switch {
	case x.redefines != nil:
		info.Operation, info.OperationParameters = x.redefines.operation, x.redefines.parameters
		return []deltalog.Action{l.describe(info, n.previousTime), {Metadata: x.redefines.metadata}}, nil
	case x.rearranges:
		info.Operation = "OPTIMIZE"
	case len(removes) > 0:
		info.Operation = "DELETE"
	case len(adds) == 0:
		info.Operation = "SET TRANSACTION"
	default:
		info.Operation, info.OperationParameters = "WRITE", map[string]string{"mode": "Append"}
	}
	if x.chore != nil {
		info.OperationParameters = map[string]string{"auto": "true"}
	}
	now := time.Now().UnixMilli()
	actions := append([]deltalog.Action{l.describe(info, n.previousTime)}, x.counterActions()...)
	for _, f := range removes {
		actions = append(actions, deltalog.Action{Remove: f.entry.Removal(now, !x.rearranges)})
	}

	tracksRows := len(adds) > 0 && l.supports(rowTracking) && !l.isSet("delta.rowTrackingSuspended", "true")
	mark := struct {
		HighestID int64 `json:"rowIdHighWaterMark"`
	}{-1}
	// Starting again from 0 would give out row ids that are in use.
	if tracksRows && n.rowIDs != "" && (json.Unmarshal([]byte(n.rowIDs), &mark) != nil || mark.HighestID < -1) {
		return nil, deltalog.Damaged("the highest row id in the Delta log is damaged: %.100q", n.rowIDs)
	}
	for _, f := range adds {
		add := *f.entry.Add
		if add.PartitionValues == nil {
			add.PartitionValues = map[string]*string{}
		}
		if info.Operation == "DELETE" && !x.copies[f] {
			add.Tags = map[string]*string{appendedTag: new("true")}
		}
		if tracksRows {
			add.BaseRowID, add.DefaultRowCommitVersion = new(mark.HighestID+1), &n.version
			mark.HighestID += f.file.Rows
		}
		actions = append(actions, deltalog.Action{Add: &add})
	}
	if tracksRows {
		text, _ := json.Marshal(mark) // it has nothing that can fail
		actions = append(actions, deltalog.Action{Domain: &deltalog.Domain{Domain: rowTrackingDomain, Configuration: string(text)}})
	}
	return actions, nil
}

func (x *txn) previousCommitTime(ctx context.Context, version int64) (int64, error) {
	if !x.base.layout.enabled(inCommitTimestamp, commitTimestampsProperty) {
		return 0, nil
	}
	previous, err := x.table.log.ReadCommit(ctx, version-1)
	if err != nil || len(previous) == 0 {
		return 0, err
	}
	var info commitInfo
	_ = json.Unmarshal(previous[0].CommitInfo, &info) // its form is free, and fields of other types are passed over
	return info.InCommitTimestamp, nil
}
