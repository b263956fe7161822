package jsonpath

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
)

// Package e2e compares the language with PostgreSQL's.

// A value of the type jsonpath is held as its String, so that must read back as the same path.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`strict $.a[1 to last, 0].**{2 to last} ? (@.b like_regex "^x" flag "i" || !exists(@.*))`,
		`($.a[0] * 2).abs() + -(1).floor() / $"v"`, `(($[*] starts with "\u00e9") is unknown).type()`, `$.keyvalue().value.double() % .5e1`,
	} {
		f.Add(seed)
	}
	in := Target{
		Document: `{"a": [1, -2.50, {"b": "x"}, null], "c": "3"}`,
		ReadTime: func(string, string) (Time, error) { return Time{HasDate: true}, nil },
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(strings.ToValidUTF8(text, ""))
		if err != nil || len(text) > 1000 || strings.Contains(text, "\x00") {
			return
		}
		again, err := Parse(path.String())
		require.NoError(t, err)
		require.Equal(t, path.String(), again.String())
		want, wantErr := path.Query(t.Context(), in)
		got, err := again.Query(t.Context(), in)
		require.Equal(t, []any{want, wantErr}, []any{got, err})
		for _, item := range got {
			require.True(t, rawjson.Valid(item), item)
		}
	})
}

func TestALongRunEnds(t *testing.T) {
	path, err := Parse(`$ ? ($.**.**.**.** == 1)`)
	require.NoError(t, err)
	in := Target{Document: strings.Repeat("[", 1000) + strings.Repeat("]", 1000)}
	for _, nearLimit := range []func(*run){func(r *run) { r.work = maxWork - 1e6 }, func(r *run) { r.depth = maxDepth - 500 }} {
		r := path.start(t.Context(), in)
		nearLimit(r)
		_, err = r.exists(path.root, item{text: in.Document})
		require.ErrorIs(t, err, errTooComplex)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = path.Exists(ctx, in)
	require.ErrorIs(t, err, context.Canceled)
}
