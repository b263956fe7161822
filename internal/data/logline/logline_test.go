package logline

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

var (
	written = time.Date(2025, 1, 10, 0, 0, 0, 0, time.UTC)
	plusTwo = time.FixedZone("", 2*3600)
)

func newTestEncoder(join bool, wanted ...column) *encoder {
	var d destination
	for _, c := range wanted {
		d.names[c] = columns[c].name
	}
	return newEncoder(&Options{Join: join, Zone: plusTwo}, &d, input{written: written})
}

// encode returns the rows of text, which arrives a few bytes at a time, with "|" between columns.
func encode(text string, join bool, wanted ...column) []string {
	e := newTestEncoder(join, wanted...)
	for step := 7 + len(text)/100; text != ""; text = text[min(step, len(text)):] {
		e.write([]byte(text[:min(step, len(text))]))
	}
	e.end()
	return strings.Split(strings.ReplaceAll(strings.TrimSuffix(string(e.take()), "\n"), "\t", "|"), "\n")
}

func TestOwnTimes(t *testing.T) {
	clock := timeFinder{zone: plusTwo, written: written}
	for line, want := range map[string]string{
		"2024-03-05T10:11:12.123456789Z GET /":                  "2024-03-05T10:11:12.123456789Z",
		"2024-03-05t10:11:12-07:00":                             "2024-03-05T17:11:12Z",
		"2024-03-05 10:11:12,5 - app - INFO":                    "2024-03-05T08:11:12.5Z",
		"2024-03-05 10:11:12 -100 degrees":                      "2024-03-05T08:11:12Z",
		"2024-03-05 10:11:12.001 UTC [7] LOG:":                  "2024-03-05T10:11:12.001Z",
		"2024-03-05 10:11:12+05 x":                              "2024-03-05T05:11:12Z",
		"2024-03-05 9:11:12 x":                                  "2024-03-05T07:11:12Z",
		"Start-Date: 2024-03-05  10:11:12":                      "2024-03-05T08:11:12Z",
		"2024/03/05 10:11:12 [error] 7#7":                       "2024-03-05T08:11:12Z",
		`time="2024-03-05T10:11:12Z" level=info`:                "2024-03-05T10:11:12Z",
		"<34>1 2024-03-05T10:11:12.003Z host su":                "2024-03-05T10:11:12.003Z",
		"Jan  9 10:11:12 host sshd[1]: x":                       "2025-01-09T08:11:12Z",
		"<13>Dec 31 23:59:59 host x":                            "2024-12-31T21:59:59Z",
		"Jan 02 10:11:12 host x":                                "2025-01-02T08:11:12Z",
		"[Sun Dec 04 04:47:44.1 2005] [notice] x":               "2005-12-04T02:47:44.1Z",
		"Mar 5, 2024 12:11:12 AM org.example.Main":              "2024-03-04T22:11:12Z",
		"Mar 15, 2024 1:11:12 PM org.example.Main":              "2024-03-15T11:11:12Z",
		"Tue, 15 Oct 2024 10:11:12 GMT":                         "2024-10-15T10:11:12Z",
		"E0105 10:11:12.000001 1 main.go:7] x":                  "2025-01-05T08:11:12.000001Z",
		`fe80::10:11:12 - - [05/Mar/2024:10:11:12 -0130] "GET"`: "2024-03-05T11:41:12Z",
		"1709633472.250 12 10.0.0.1 TCP_MISS":                   "2024-03-05T10:11:12.25Z",
		"[1709633472] SERVICE ALERT":                            "2024-03-05T10:11:12Z",
		"Fri Mar  5 10:11:12 CET 2021 backup done":              "2021-03-05T08:11:12Z",
		"[Mon Feb 29 01:11:12 PM EST 2016] x":                   "2016-02-29T11:11:12Z",
		"Tue Mar  5 10:11:12 INFO 2000 rows":                    "2024-03-05T08:11:12Z",
		"Mar  5 10:11:12 POST 2021 x":                           "2024-03-05T08:11:12Z",
		"2024-03-05 1:11:12 pm x":                               "2024-03-05T11:11:12Z",
		"2024-03-05 10:11:12 GMT+3 x":                           "2024-03-05T07:11:12Z",
		"2024-03-05 10:11:12 GMT-3:30 x":                        "2024-03-05T13:41:12Z",
		"2024-03-05 10:11:12 UTC -3 left":                       "2024-03-05T10:11:12Z",
		"03/05/2024 10:11:12 either month":                      "",
		"2024-02-30 10:11:12 no such day":                       "",
		"took 00:00:05":                                         "",
		"3999999999 is an id":                                   "",
	} {
		at, ok := clock.find([]byte(line))
		require.Equal(t, want != "", ok, line)
		if ok {
			require.Equal(t, want, at.UTC().Format(time.RFC3339Nano), line)
		}
	}
}

func TestLevels(t *testing.T) {
	for line, want := range map[string]string{
		"2024-03-05 10:11:12 [main] WARN x": "WARN",
		"[core:error] [pid 7] x":            "error",
		`ts=1 level="info" msg=ERROR`:       "info",
		"an error occurred in ERROR_CODE":   "",
	} {
		require.Equal(t, want, string(findLevel([]byte(line))), line)
	}
}

func TestEveryLineIsKept(t *testing.T) {
	require.Equal(t,
		[]string{"crlf|1", "|2", `tab\t \\N \\.|3`, `\\.|4`, "nul␀ bad� cr\\rinside|5", `{"broken": |6`, "no end|7"},
		encode("crlf\r\n\ntab\t \\N \\.\n\\.\nnul\x00 bad\xff cr\rinside\n{\"broken\": \nno end", false, messageColumn, lineColumn))
}

func TestAnOverlongLineGoesOnInMoreRows(t *testing.T) {
	line := "x" + strings.Repeat("é", maxMessageBytes/2+10)
	rows := encode(line+"\nnext", false, messageColumn, lineColumn)
	require.Len(t, rows, 3)
	require.True(t, line+"|1" == strings.TrimSuffix(rows[0], "|1")+rows[1])
	require.Equal(t, "next|2", rows[2])
}

func TestJSONLines(t *testing.T) {
	const at = "2024-03-05T10:11:12Z"
	deep := `{"ts":1709633472,"a":` + strings.Repeat("[", 1500) + strings.Repeat("]", 1500) + "}"
	for line, want := range map[string]string{
		`{"time":"` + at + `","level":"warn","msg":"a\tb","user":{"id": [1, "}"]}}`: at + `|warn|a\tb|{"user":{"id":[1,"}"]}}`,
		`{"ts":1709633472000,"Level":30,"log":"docker\n"}`:                          at + `|30|docker|\N`,
		`{"ts":1.709633472e9,"message":""}`:                                         at + `|\N||\N`,
		`{"__REALTIME_TIMESTAMP":"1709633472000000","MESSAGE":"a\u0000\\u0000"}`:    at + `|\N|a␀\\u0000|\N`,
		`{"time":0.25,"ts":1709633472,"msg":{"a":1}}`:                               at + `|\N|{"time":0.25,"ts":1709633472,"msg":{"a":1}}|{"time":0.25,"msg":{"a":1}}`,
		`{"ts":1709633472,"msg":"x","k":1,"k":2}`:                                   at + `|\N|{"ts":1709633472,"msg":"x","k":1,"k":2}|{"msg":"x","k":1,"k":2}`,
		`{"time":"2024-03-05 12:11:12 EET","msg":"x"}`:                              at + `|\N|x|{"time":"2024-03-05 12:11:12 EET"}`,
		`{"time":"ann at ` + at + `","msg":"x"}`:                                    at + `|\N|x|{"time":"ann at ` + at + `"}`,
		`{}`:                                                                        `2020-01-01T00:00:00Z|\N|{}|\N`,
		deep:                                                                        `2020-01-01T00:00:00Z|\N|` + deep + `|\N`,
	} {
		require.Equal(t, want, encode("2020-01-01T00:00:00Z\n"+line, false, timeColumn, levelColumn, messageColumn, fieldsColumn)[1])
	}
	require.Equal(t, []string{`{"msg":"a","k":1}`, "b"}, encode(`{"msg":"a","k":1}`+"\n"+`{"msg":"b"}`, false, messageColumn),
		"a table without a column for the other fields gets the whole line")
}

func TestJoiningStackTraces(t *testing.T) {
	require.Equal(t, []string{
		`failed\nTraceback (most recent call last):\n  File "a.py"\nValueError: bad|1`,
		`plain|5`,
		`2024-03-05 10:11:12 ERROR x\njava.io.IOException: y\n\tat A.b(A.java:1)\nanything without a time|6`,
		`2024-03-05 10:11:13 next|10`,
		`json|11`,
	}, encode("failed\nTraceback (most recent call last):\n  File \"a.py\"\nValueError: bad\nplain\n"+
		"2024-03-05 10:11:12 ERROR x\njava.io.IOException: y\n\tat A.b(A.java:1)\nanything without a time\n"+
		"2024-03-05 10:11:13 next\n{\"msg\":\"json\"}\n", true, messageColumn, lineColumn))
}

// FuzzEncoder checks that any input gives a row for each line, and one that the server accepts.
func FuzzEncoder(f *testing.F) {
	f.Add("Jan  9 10:11:12 host ERROR x\r\n{\"ts\":1709633472.5,\"msg\":\"a\",\"k\":[{\"x\":\"\\u0000\"}]}\n\xff")
	unescape := strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\r`, "\r")
	f.Fuzz(func(t *testing.T, text string) {
		e := newTestEncoder(false, timeColumn, levelColumn, messageColumn, fieldsColumn)
		e.write([]byte(text + "\n"))
		rows := string(e.take())
		require.True(t, utf8.ValidString(rows) && !strings.Contains(rows, "\x00"))
		require.Equal(t, strings.Count(text, "\n")+1, strings.Count(rows, "\n"))
		for row := range strings.Lines(rows) {
			cells := strings.Split(strings.TrimSuffix(row, "\n"), "\t")
			_, timeErr := time.Parse(time.RFC3339, cells[timeColumn])
			require.NoError(t, timeErr, row)
			if fields := cells[fieldsColumn]; fields != `\N` {
				_, err := nested.FromJSON(schema.Of(schema.Variant), unescape.Replace(fields))
				require.NoError(t, err, row)
			}
		}
	})
}

func BenchmarkEncoder(b *testing.B) {
	for name, line := range map[string]string{
		"plain": "2024-03-05T10:11:12.123Z INFO api-7 GET /orders/81723 200 in 12 ms trace_id=4bf92f3577b34da6a3ce929d0e0e4736\n",
		"json":  `{"time":"2024-03-05T10:11:12.123Z","level":"info","msg":"GET /orders/81723","status":200,"trace_id":"4bf92f3577b34da6"}` + "\n",
	} {
		b.Run(name, func(b *testing.B) {
			e, block := newTestEncoder(false, timeColumn, levelColumn, messageColumn, fieldsColumn, lineColumn), []byte(strings.Repeat(line, 1000))
			b.SetBytes(int64(len(block)))
			for b.Loop() {
				e.write(block)
				e.take()
			}
		})
	}
}
