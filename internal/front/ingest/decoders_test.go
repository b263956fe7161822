package ingest

import (
	"testing"
	"unicode/utf8"

	"github.com/klauspost/compress/snappy"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// requireRowsOrRefusal checks that a decoder gives rows that a table takes, or an error that no sender retries.
func requireRowsOrRefusal(t *testing.T, decode func(*Intake) error) {
	in := &Intake{ctx: t.Context(), receiver: NewReceiver(1<<30, nil), has: []bool{true, true, true, true, true, true}, add: func(batch *schema.Batch) error {
		for _, column := range []int{logline.LevelColumn, logline.MessageColumn, logline.SourceColumn} {
			require.Equal(t, batch.Len, batch.Columns[column].Len)
			require.True(t, utf8.Valid(batch.Columns[column].Data))
			require.NotContains(t, string(batch.Columns[column].Data), "\x00")
		}
		require.Equal(t, batch.Len, batch.Columns[logline.FieldsColumn].Len)
		return nil
	}}
	if err := decode(in); err != nil {
		require.Contains(t, []int{400, 413}, statusOf(err), err)
	} else {
		require.NoError(t, in.flush())
	}
}

func FuzzOTLP(f *testing.F) {
	f.Add([]byte(`{"resourceLogs":[{"resource":{"attributes":[{"key":"a","value":{"kvlistValue":{"values":[{"key":"b","value":{"doubleValue":"NaN"}}]}}}]},` +
		`"scopeLogs":[{"scope":{"name":"s"},"logRecords":[{"timeUnixNano":"1","severityNumber":9,"traceId":"ab","body":{"arrayValue":{"values":[{"intValue":1}]}}}]}]}]}`))
	f.Add([]byte("\x0a\x17\x12\x15\x12\x13\x10\x09\x2a\x04\x0a\x02hi\x32\x09\x0a\x01k\x12\x04\x2a\x02\x0a\x00"))
	f.Fuzz(func(t *testing.T, body []byte) {
		requireRowsOrRefusal(t, func(in *Intake) error { return decodeOTLP(in, node{bytes: body}, "client") })
		requireRowsOrRefusal(t, func(in *Intake) error {
			request, err := jsonRoot(in, body)
			if err != nil {
				return err
			}
			return decodeOTLP(in, request, "client")
		})
	})
}

func FuzzLoki(f *testing.F) {
	f.Add([]byte(`{"streams":[{"stream":{"a":"b","n":1},"values":[["1709633472000000000","level=info a=c",{"k":"v"}],[1],2]}]}`))
	f.Add([]byte("\x0a\x1b\x0a\x07{a=\"b\"}\x12\x10\x0a\x02\x08\x01\x12\x02hi\x1a\x06\x0a\x01k\x12\x01v"))
	f.Fuzz(func(t *testing.T, body []byte) {
		requireRowsOrRefusal(t, func(in *Intake) error { return decodeLoki(in, body, true, "", "client") })
		requireRowsOrRefusal(t, func(in *Intake) error { return decodeLoki(in, snappy.Encode(nil, body), false, "", "client") })
	})
}

func FuzzBulk(f *testing.F) {
	f.Add(`{"index":{"_index":"a","_id":1}}` + "\n" + `{"message":"hi","a":{"b":1,"b":2}}` + "\r\n\n" + `{"delete":{}}` + "\n" + `{"update":{}}` + "\n{}")
	f.Fuzz(func(t *testing.T, body string) {
		requireRowsOrRefusal(t, func(in *Intake) error {
			_, err := decodeBulk(in, logline.AsText(body), "", "client")
			return err
		})
	})
}
