package e2e

import (
	"fmt"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"
)

// Vector's postgres sink sends this statement, and binds a batch of events as jsonb in binary.
const vectorInsert = "INSERT INTO %[1]s SELECT * FROM jsonb_populate_recordset(NULL::%[1]s, $1)"

func TestVectorsInsertNeedsOnlyInsert(t *testing.T) {
	admin, guest := startWithGuest(t)
	admin.Run(`CREATE TABLE events (timestamp timestamptz, host text NOT NULL, message text, id int8, tags text[], payload jsonb,
		peer STRUCT<name: STRING, port: INT>)`)
	send := func(table, events string) error {
		binary := []int16{pgtype.BinaryFormatCode}
		return guest.PgConn().ExecParams(t.Context(), fmt.Sprintf(vectorInsert, table),
			[][]byte{[]byte("\x01" + events)}, []uint32{pgtype.JSONBOID}, binary, binary).Read().Err
	}
	const events = `[{"timestamp": "2026-01-02T03:04:05.678901234Z", "host": "a", "message": "it's \"up\"", "id": 9007199254740993,
		"tags": ["x", "y"], "payload": {"n": [1, 2]}, "peer": {"name": "db", "port": 5432}, "source_type": "file"}, {"host": "b", "payload": null}]`
	require.ErrorContains(t, send("events", events), pgerrcode.InsufficientPrivilege)

	admin.Run("GRANT INSERT ON events TO guest")
	require.NoError(t, send("events", events))
	require.ErrorContains(t, send("public.events", `[{"host": "c"}, {"host": "d", "id": "x"}]`), pgerrcode.InvalidTextRepresentation)
	require.ErrorContains(t, send("public.events", `[{"host": "c"}, {}]`), pgerrcode.NotNullViolation)
	_, err := guest.Exec(t.Context(), "INSERT INTO events SELECT * FROM json_populate_record(NULL::events, $1)", map[string]any{"host": "e", "id": 5})
	require.NoError(t, err)
	guest.Fails(pgerrcode.InsufficientPrivilege, "SELECT r.* FROM events e, jsonb_populate_record(e, '{}') r")

	require.Equal(t, []string{
		`{"timestamp":"2026-01-02T03:04:05.678901+00:00","host":"a","message":"it's \"up\"","id":9007199254740993,"tags":["x","y"],` +
			`"payload":{"n": [1, 2]},"peer":{"name": "db", "port": 5432}}`,
		`{"timestamp":null,"host":"b","message":null,"id":null,"tags":null,"payload":null,"peer":null}`,
		`{"timestamp":null,"host":"e","message":null,"id":5,"tags":null,"payload":null,"peer":null}`,
	}, admin.Lines("SELECT to_json(e)::text FROM events e ORDER BY host"))
}

func TestAViewKeepsTheRowTypeThatItNamed(t *testing.T) {
	admin, _ := startWithGuest(t)
	admin.Run(`CREATE VIEW parsed AS SELECT * FROM jsonb_populate_record(NULL::logs, '{"message": "m"}')`,
		"CREATE SCHEMA other", "CREATE TABLE other.logs (n int)", "SET search_path = other")
	require.Equal(t, "m", admin.Line("SELECT * FROM public.parsed"))
	admin.Fails(pgerrcode.DependentObjectsStillExist, "DROP TABLE public.logs")
}
