package warehouse

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/pgsearch/pgsearch/catalog"
	"github.com/pgsearch/pgsearch/internal/lake"
	"github.com/pgsearch/pgsearch/internal/lake/delta"
	"github.com/pgsearch/pgsearch/internal/lake/iceberg"
	"github.com/pgsearch/pgsearch/internal/lake/store"
)

// partialError is the failure of one folder or of a catalog, which hides no other table.
type partialError struct{ error }

func (e partialError) Unwrap() error { return e.error }

func isPartial(err error) bool {
	_, ok := errors.AsType[partialError](err)
	return ok
}

// searcher gathers the tables whose names equal want's but for case. An empty part wants any.
type searcher struct {
	*Warehouse
	want Name

	found  sync.Mutex
	tables map[Name]*Table
	unseen error
}

// search also returns why there may be more such tables, if there may.
func (w *Warehouse) search(ctx context.Context, want Name) (tables []*Table, unseen error) {
	s := &searcher{Warehouse: w, want: want, tables: make(map[Name]*Table)}
	for _, record := range w.catalog.Tables.Where(func(r catalog.Table) bool { return s.wants(Name{r.Schema, r.Name}) }) {
		switch name := (Name{record.Schema, record.Name}); record.Pending {
		case "":
			s.tables[name] = w.tableOf(record)
		case catalog.Dropping, catalog.Publishing:
			s.tables[name] = nil // keeps what is left of it from being discovered
		}
	}
	err := s.searchLake(ctx)
	for _, source := range w.sources {
		if want.Table == "" || s.tables[want] == nil {
			s.searchSource(ctx, source)
		}
	}
	maps.DeleteFunc(s.tables, func(_ Name, t *Table) bool { return t == nil })
	if unseen = cmp.Or(err, s.unseen); unseen == nil && want == (Name{}) {
		w.mutex.Lock()
		maps.DeleteFunc(w.known, func(n Name, t *Table) bool { return s.tables[n] == nil && t.Origin != Managed && t.Origin != External })
		w.mutex.Unlock()
	}
	return slices.SortedFunc(maps.Values(s.tables), func(a, b *Table) int {
		return cmp.Or(strings.Compare(a.Schema, b.Schema), strings.Compare(a.Table, b.Table))
	}), unseen
}

func fits(name, want string) bool { return want == "" || strings.EqualFold(name, want) }

func (s *searcher) wants(n Name) bool {
	return fits(n.Schema, s.want.Schema) && fits(n.Table, s.want.Table)
}

func (s *searcher) add(t Table) {
	s.found.Lock()
	defer s.found.Unlock()
	if _, taken := s.tables[t.Name]; !taken && s.wants(t.Name) {
		s.tables[t.Name] = s.remember(t)
	}
}

func (s *searcher) miss(err error) {
	s.found.Lock()
	defer s.found.Unlock()
	s.unseen = cmp.Or(s.unseen, error(partialError{err}))
}

// searchLake takes a folder of the lake that is not a table for a schema.
func (s *searcher) searchLake(ctx context.Context) error {
	entries, err := s.store.List(ctx, s.lake)
	if err != nil {
		return err
	}
	isWantedSchema := func(name string) bool { return !isReserved(name) && fits(name, s.want.Schema) }
	folders := foldersAmong(entries, func(name string) bool { return s.wants(Name{DefaultSchema, name}) || isWantedSchema(name) })
	var schemas, unknown []string
	for _, name := range folders {
		if _, wasSchema := s.schemaFolders.Load(name); wasSchema && isWantedSchema(name) {
			schemas = append(schemas, name)
		} else {
			unknown = append(unknown, name)
		}
	}
	others, err := s.addTables(ctx, s.lake, DefaultSchema, unknown)
	if err != nil {
		return err
	}
	wereSchemas := len(schemas)
	schemas = append(schemas, slices.DeleteFunc(others, func(name string) bool { return !isWantedSchema(name) })...)
	return store.Parallel(ctx, parallelSchemas, len(schemas), func(ctx context.Context, i int) error {
		if err := s.searchSchema(ctx, schemas[i], i < wereSchemas); err != nil {
			s.miss(err)
		}
		return nil
	})
}

// searchSchema adds the tables in a schema's folder. With mayBeTable, it was found to be none only in an
// earlier search. Its listing, which is needed anyway, shows whether to look again.
func (s *searcher) searchSchema(ctx context.Context, schema string, mayBeTable bool) error {
	folder := store.Join(s.lake, schema)
	entries, err := s.store.List(ctx, folder)
	if err != nil {
		return err
	}
	if mayBeTable && delta.HoldsTable(entries) {
		s.schemaFolders.Delete(schema)
		if others, err := s.addTables(ctx, s.lake, DefaultSchema, []string{schema}); len(others) == 0 {
			return err
		}
	}
	s.schemaFolders.Store(schema, true)
	_, err = s.addTables(ctx, folder, schema, foldersAmong(entries, func(name string) bool { return fits(name, s.want.Table) }))
	return err
}

// foldersAmong returns the names of the wanted folders. Only names from listings become locations, so
// no name that a client sends can lead elsewhere.
func foldersAmong(entries []store.Info, isWanted func(string) bool) (names []string) {
	for _, e := range entries {
		if e.IsFolder && checkName(e.Name) == nil && isWanted(e.Name) {
			names = append(names, e.Name)
		}
	}
	return names
}

// addTables adds the tables among some folders of a folder, and returns the names of the rest.
func (s *searcher) addTables(ctx context.Context, folder, schema string, names []string) ([]string, error) {
	others := make([]string, len(names))
	err := store.Parallel(ctx, store.Overlap, len(names), func(_ context.Context, i int) (err error) {
		t := Table{Name: Name{schema, names[i]}, Location: store.Join(folder, names[i])}
		t.Format, err = s.formatOf(ctx, t)
		switch {
		case err != nil:
			s.miss(err)
		case t.Format == "":
			others[i] = t.Table
		default:
			s.add(s.yieldingToCatalog(t))
		}
		return nil
	})
	return slices.DeleteFunc(others, func(name string) bool { return name == "" }), err
}

// yieldingToCatalog keeps the folder of a table that the REST catalog has dropped from hiding the
// one that took its name.
func (s *searcher) yieldingToCatalog(t Table) Table {
	if s.rest != nil && t.Format == Iceberg {
		id := iceberg.TableName{Namespace: strings.Split(t.Schema, "."), Name: t.Table}
		t.open = s.rest.OpenFolder(id, t.Location, s.lake, s.footers, s.confined)
	}
	return t
}

// formatOf spares object storage the requests for a table that is known.
func (s *searcher) formatOf(ctx context.Context, t Table) (string, error) {
	if known := s.remembered(t.Name); known != nil && known.Location == t.Location && known.Format != Parquet && store.IsRemote(t.Location) {
		return known.Format, nil
	}
	return s.detect(ctx, t.Location)
}

// detect returns the format of the table in a folder, or "". Bare Parquet files are not taken for
// a table: they may be a Delta table's before its first commit, or after the loss of its log.
func (w *Warehouse) detect(ctx context.Context, folder string) (string, error) {
	log := store.Join(folder, "_delta_log")
	for _, name := range [...]string{"00000000000000000000.json", "_last_checkpoint"} { // cheaper than listing a long log
		if _, err := w.store.Stat(ctx, store.Join(log, name)); err == nil {
			return Delta, nil
		}
	}
	if ok, err := w.holds(ctx, log, func(name string) bool { return name[0] >= '0' && name[0] <= '9' }); ok || err != nil {
		return Delta, err
	}
	if ok, err := w.holds(ctx, store.Join(folder, "metadata"), iceberg.IsMetadata); ok || err != nil {
		return Iceberg, err
	}
	return "", nil
}

func (w *Warehouse) holds(ctx context.Context, folder string, isSought func(name string) bool) (bool, error) {
	entries, err := w.store.List(ctx, folder)
	if errors.Is(err, syscall.ENOTDIR) {
		return false, nil
	}
	return slices.ContainsFunc(entries, func(e store.Info) bool { return isSought(e.Name) }), err
}

func (s *searcher) searchSource(ctx context.Context, source lake.TableSource) {
	offers, err := source.Offers(ctx, func(schema string) bool { return !isReserved(schema) && fits(schema, s.want.Schema) })
	for _, offer := range offers {
		s.add(Table{Name: Name{offer.Schema, offer.Name}, Format: offer.Format, Location: offer.Location, Origin: RESTCatalog, open: offer.Table})
	}
	if err != nil {
		s.miss(err)
		s.keepUnreachable()
	}
}

// keepUnreachable keeps the tables that were known while their source is down.
func (s *searcher) keepUnreachable() {
	s.mutex.RLock()
	known := slices.Collect(maps.Values(s.known))
	s.mutex.RUnlock()
	for _, t := range known {
		if t.Origin == RESTCatalog {
			s.add(*t)
		}
	}
}

// icebergSource is the Iceberg REST catalog, whose tables may refer to the lake's files.
type icebergSource struct{ *Warehouse }

func (s icebergSource) Offers(ctx context.Context, isWanted func(schema string) bool) (offers []lake.Offer, _ error) {
	listed, err := s.rest.Tables(ctx, isWanted)
	for _, id := range listed {
		offers = append(offers, lake.Offer{Schema: id.Schema(), Name: id.Name, Format: Iceberg, Location: s.rest.Location(id), Table: s.rest.Open(id, s.footers, s.confined)})
	}
	return offers, err
}
