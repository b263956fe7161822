package logline

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

var patterns = map[string]string{
	"":                                       "",
	"  connection   refused\r\n":             "connection refused",
	"took 12.5 ms, retry 3 of 5.":            "took <*>, retry <*> of <*>.",
	"job a81f-77c2 on db-1:5432: failed":     "job <*> on <*>: failed",
	"peer fe80::1 and [dead:beef::2]":        "peer <*> and [<*>]",
	"flags ffffffff were added":              "flags <*> were added",
	`open /var/log/app.log or C:\Temp\x`:     "open <*> or <*>",
	"see https://example.com/help and/or us": "see <*> and/or us",
	"ann@example.com via mail.example.com":   "<*> via <*>",
	"java.lang.NullPointerException: null":   "java.lang.NullPointerException: null",
	"since Mon Mar  3 10:00:00 2025":         "since <*>",
	`user "Ann \"A\" Lee" can't open 'x y'`:  "user <*> can't open <*>",
	`it's 5" wide`:                           `it's <*>" wide`,
	"user=ann state=open retries:3 pool#7":   "user=<*> state=open retries:<*> pool#<*>",
	`{"msg":"paid in 3s","by":"ann","n":2}`:  `{"msg":"paid in <*>","by":<*>,"n":<*>}`,
	`level=warn msg="slow disk sda1"`:        `level=warn msg="slow disk <*>"`,
	`"GET /a?b=1 HTTP/1.1" 200 "curl/8"`:     `"GET <*>=<*>" <*>`,
	"a ()b":                                  "a ()b",
	"pod api-fbefaf is re-added":             "pod <*> is re-added",
	"\x1b[1;31mERROR\x1b[0m is locked":       "ERROR is locked",
	"dropped 1, 2, 3 and 4":                  "dropped <*> and <*>",
	"sent 2048 bytes (2 KB) in <1 sec (ok)":  "sent <*> bytes in <*> (ok)",
	"订单 123 已发送, größe 5":                    "订单 <*> 已发送, größe <*>",
}

func TestPattern(t *testing.T) {
	for line, want := range patterns {
		require.Equal(t, "kept "+want, string(AppendPattern([]byte("kept "), []byte(line))), line)
	}
}

func FuzzPattern(f *testing.F) {
	for line := range patterns {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		pattern := string(AppendPattern(nil, []byte(line)))
		require.True(t, utf8.ValidString(pattern) || !utf8.ValidString(line))
		for _, word := range strings.FieldsFunc(strings.ReplaceAll(pattern, hole, " "), func(c rune) bool { return c < 0x80 && !isLetterByte(byte(c)) }) {
			require.Contains(t, line, word)
		}
	})
}
