package deltalog

import (
	"maps"
	"reflect"
	"slices"
	"time"
)

// State is the outcome of a table's actions up to a version. It is not safe for concurrent use,
// but the actions and Files that it hands out never change.
type State struct {
	Version  int64
	Protocol *Protocol
	Metadata *Metadata

	root string
	live map[string]*Entry
	// order has the live files, oldest first, among some that are no longer.
	order      []*Entry
	tombstones map[logicalFile]*Remove
	txns       map[string]*AppVersion
	domains    map[string]*Domain
}

// Entry is a live data file.
type Entry struct {
	*Add
	Location string

	dead bool
}

// logicalFile is what an Add and a Remove must share to cancel each other.
type logicalFile struct{ location, vector string }

// NewState returns that of a table in a folder before its first version.
func NewState(root string) *State {
	return &State{
		Version: -1, root: root,
		live: map[string]*Entry{}, tombstones: map[logicalFile]*Remove{},
		txns: map[string]*AppVersion{}, domains: map[string]*Domain{},
	}
}

// apply plays actions of one version, whose order means nothing. After an error the state is
// of no use.
func (s *State) apply(actions []Action) (err error) {
	for _, action := range actions {
		switch {
		case action.Add != nil:
			err = s.add(action.Add)
		case action.Remove != nil:
			err = s.remove(action.Remove)
		case action.Protocol != nil:
			s.Protocol = action.Protocol
		case action.Metadata != nil:
			s.Metadata = action.Metadata
		case action.Txn != nil:
			s.txns[action.Txn.AppID] = action.Txn
		case action.Domain != nil && action.Domain.Removed:
			delete(s.domains, action.Domain.Domain)
		case action.Domain != nil:
			s.domains[action.Domain.Domain] = action.Domain
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Become takes all actions of a version in place of those that it has, but keeps each that is the same.
func (s *State) Become(version int64, actions []Action) (changed bool, _ error) {
	next := NewState(s.root)
	if err := next.apply(actions); err != nil {
		return false, err
	} else if next.Protocol == nil || next.Metadata == nil {
		return false, Damaged("the table lacks a protocol or metaData action")
	}
	changed, s.Version = s.Version != version, version
	if !reflect.DeepEqual(s.Protocol, next.Protocol) || !reflect.DeepEqual(s.Metadata, next.Metadata) {
		s.Protocol, s.Metadata, changed = next.Protocol, next.Metadata, true
	}
	for location, file := range s.live {
		if now := next.live[location]; now == nil || !reflect.DeepEqual(now.Add, file.Add) {
			file.dead, changed = true, true
			delete(s.live, location)
		}
	}
	for _, file := range next.Files() {
		if s.live[file.Location] == nil {
			s.live[file.Location], s.order, changed = file, append(s.order, file), true
		}
	}
	return changed, nil
}

// NewEntry takes an Add of the table in a folder.
func NewEntry(root string, add *Add) (*Entry, error) {
	location, err := Resolve(root, add.Path)
	add.DeletionVector = add.DeletionVector.orNil()
	if len(add.PartitionValues) == 0 {
		add.PartitionValues = nil // an empty map for each file adds up
	}
	return &Entry{Add: add, Location: location}, err
}

func (s *State) add(add *Add) error {
	file, err := NewEntry(s.root, add)
	if err != nil {
		return err
	}
	location := file.Location
	if replaced := s.live[location]; replaced != nil {
		replaced.dead = true
	}
	s.live[location] = file
	s.order = append(s.order, file)
	delete(s.tombstones, logicalFile{location, add.DeletionVector.ID()})
	return nil
}

func (s *State) remove(remove *Remove) error {
	location, err := Resolve(s.root, remove.Path)
	if err != nil {
		return err
	}
	remove.DeletionVector = remove.DeletionVector.orNil()
	vector := remove.DeletionVector.ID()
	if file := s.live[location]; file != nil && file.DeletionVector.ID() == vector {
		file.dead = true
		delete(s.live, location)
	}
	s.tombstones[logicalFile{location, vector}] = remove
	return nil
}

// Files returns the live files in the order in which they were added.
func (s *State) Files() []*Entry {
	s.order = slices.DeleteFunc(s.order, func(f *Entry) bool { return f.dead })
	return slices.Clone(s.order)
}

// IsLive reports whether the table still has the file, with the same rows deleted.
func (s *State) IsLive(f *Entry) bool {
	now := s.live[f.Location]
	return now != nil && now.DeletionVector.ID() == f.DeletionVector.ID()
}

// Tombstones returns the removals that have not expired, in no order.
func (s *State) Tombstones() []*Remove { return slices.Collect(maps.Values(s.tombstones)) }

// ExpireTombstones forgets the files that were removed before cutoff, or at an unknown time.
func (s *State) ExpireTombstones(cutoff time.Time) {
	maps.DeleteFunc(s.tombstones, func(_ logicalFile, r *Remove) bool { return r.DeletionTimestamp <= cutoff.UnixMilli() })
}

// Domain returns the configuration of a metadata domain, or "".
func (s *State) Domain(name string) string {
	if domain := s.domains[name]; domain != nil {
		return domain.Configuration
	}
	return ""
}

// AppVersions yields the progress that each application has recorded.
func (s *State) AppVersions(yield func(appID string, version int64) bool) {
	for id, txn := range s.txns {
		if !yield(id, txn.Version) {
			return
		}
	}
}

// AppVersion returns an application's progress, or 0.
func (s *State) AppVersion(appID string) int64 {
	if txn := s.txns[appID]; txn != nil {
		return txn.Version
	}
	return 0
}

// FileActions counts the live files and the tombstones.
func (s *State) FileActions() int { return len(s.live) + len(s.tombstones) }

// ForgetFiles leaves a state that is good only for following the table's definition.
func (s *State) ForgetFiles() {
	s.live, s.order, s.tombstones = map[string]*Entry{}, nil, map[logicalFile]*Remove{}
}

// Actions returns what a checkpoint of the state must hold.
func (s *State) Actions() []Action {
	actions := []Action{{Protocol: s.Protocol}, {Metadata: s.Metadata}}
	for _, txn := range s.txns {
		actions = append(actions, Action{Txn: txn})
	}
	for _, domain := range s.domains {
		actions = append(actions, Action{Domain: domain})
	}
	for _, file := range s.Files() {
		actions = append(actions, Action{Add: file.Add})
	}
	for _, remove := range s.tombstones {
		actions = append(actions, Action{Remove: remove})
	}
	return actions
}
