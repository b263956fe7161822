package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

func open(t *testing.T, folder string) *Catalog {
	t.Helper()
	c, err := Open(folder)
	require.NoError(t, err)
	return c
}

func TestRecordsSurviveARestart(t *testing.T) {
	folder := t.TempDir()
	c := open(t, folder)
	index := Index{Schema: "public", Name: "i", Table: "logs", Columns: []IndexColumn{{Name: "message", ID: 3, Physical: []string{}}},
		Options: map[string]string{"tokenizer": "split"}}
	require.NoError(t, c.Update(func(txn *Txn) error {
		c.Indexes.Put(txn, index)
		for i := range MaxChanges - 1 {
			c.Segments.Put(txn, Segment{Key: fmt.Sprintf("%032x", i), Size: int64(i)})
		}
		return nil
	}))
	oid := c.OID("table", "public", "logs")
	require.NoError(t, c.Close())

	// What a kill leaves between creating a log and sizing it.
	require.NoError(t, os.WriteFile(filepath.Join(folder, "catalog", "00009.mem"), nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "catalog", "000009.vlog"), nil, 0o600))

	c = open(t, folder)
	defer c.Close()
	require.Equal(t, []Index{index}, c.IndexesOn("public", "logs"))
	require.Len(t, c.Segments.All(), MaxChanges-1)
	require.Equal(t, oid, c.OID("table", "public", "logs"))
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	c := open(t, t.TempDir())
	defer c.Close()
	refusal := errors.New("no")
	require.ErrorIs(t, c.Update(func(txn *Txn) error {
		c.Roles.Put(txn, Role{Name: "ana"})
		return refusal
	}), refusal)
	require.Empty(t, c.Roles.All())
}

func TestGrants(t *testing.T) {
	c := open(t, t.TempDir())
	defer c.Close()
	require.NoError(t, c.Update(func(txn *Txn) error {
		c.Roles.Put(txn, Role{Name: "root", Superuser: true}, Role{Name: "reader"})
		c.Grants.Put(txn, Grant{"reader", "public", "logs", Select}, Grant{Public, "open", "", Select})
		return nil
	}))
	require.True(t, c.Allows("root", Modify, "any", "thing"))
	require.True(t, c.Allows("reader", Select, "public", "logs"))
	require.True(t, c.Allows("reader", Select, "open", "later"))
	require.False(t, c.Allows("reader", Modify, "public", "logs"))
	require.False(t, c.Allows("reader", Select, "public", "other"))
	require.False(t, c.Allows("dropped", Select, "open", "later"))

	require.NoError(t, c.Update(func(txn *Txn) error { c.ForgetTable(txn, "public", "logs"); return nil }))
	require.False(t, c.Allows("reader", Select, "public", "logs"))
}

func TestAFolderInUseIsRefused(t *testing.T) {
	folder := t.TempDir()
	defer open(t, folder).Close()
	_, err := Open(folder)
	require.Equal(t, pgerrcode.ObjectInUse, pgerr.Code(err))
	require.Contains(t, pgerr.From(err).Hint, "--state")
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "FORMAT"), []byte("3\n"), 0o600))
	_, err := Open(folder)
	require.ErrorContains(t, err, "has format 3")
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, entries, 1)
}
