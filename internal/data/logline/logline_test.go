package logline

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/data/nested"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

var (
	written = time.Date(2025, 1, 10, 0, 0, 0, 0, time.UTC)
	plusTwo = time.FixedZone("", 2*3600)
)

// read returns the entries of a text, which arrives so many bytes at a time.
func read(text string, o Options, step int) (entries []Entry, _ *Stream) {
	o.Written, o.Reread = written, slices.Values([]string{text})
	s := NewStream(o, func(e *Entry) {
		entries = append(entries, *e)
		entries[len(entries)-1].Fields = slices.Clone(e.Fields)
	})
	for rest := text; rest != ""; rest = rest[min(step, len(rest)):] {
		s.Write(rest[:min(step, len(rest))])
	}
	s.End()
	return entries, s
}

func spell(entries []Entry) (text string) {
	for _, e := range entries {
		at := e.Time.UTC().Format(time.RFC3339Nano)
		if time.Since(e.Time).Abs() < time.Hour {
			at = "now"
		}
		text += fmt.Sprintf("%d %s [%s] %q", e.Line, at, e.Level, e.Message)
		if len(e.Fields) > 0 {
			text += " " + string(AppendObject(nil, e.Fields))
		}
		if e.IsFlawed {
			text += " flawed"
		}
		text += "\n"
	}
	return text
}

var controls = strings.NewReplacer("<esc>", "\x1b", "<empty>", "", "<tab>", "\t")

// TestFormats reads the texts in testdata/formats whole, byte by byte, and with CRLF; -rewrite writes their entries anew.
func TestFormats(t *testing.T) {
	datadriven.RunTest(t, "testdata/formats", func(t *testing.T, d *datadriven.TestData) string {
		text, o := controls.Replace(d.Input)+"\n", Options{Zone: time.UTC, Join: d.HasArg("join"), IsTable: d.HasArg("csv"), NoFields: d.HasArg("nofields")}
		if zone, isGiven := d.Arg("zone"); isGiven {
			var err error
			o.Zone, err = time.LoadLocation(zone.Vals[0])
			require.NoError(t, err)
		}
		if d.Cmd == "syslog" {
			var entries []Entry
			o.Written = written
			for line := range strings.Lines(text) {
				entries = append(entries, Entry{})
				NewParser(o).ParseSyslog(line, &entries[len(entries)-1])
			}
			return spell(entries)
		}
		entries, s := read(text, o, len(text))
		for _, saved := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSuffix(text, "\n")} {
			again, _ := read(saved, o, 1)
			require.Equal(t, spell(entries), spell(again))
		}
		return spell(entries) + strings.Join(append([]string{fmt.Sprint("untimed: ", s.Untimed())}, s.Doubts()...), "\n")
	})
}

func TestOwnTimes(t *testing.T) {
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
		"Fri Mar  5 10:11:12 CET 2021 backup done":              "2021-03-05T09:11:12Z",
		"[Mon Feb 29 01:11:12 PM EST 2016] x":                   "2016-02-29T18:11:12Z",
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
		at, ok := NewParser(Options{Zone: plusTwo, Written: written}).clock.find(line)
		require.Equal(t, want != "", ok, line)
		if ok {
			require.Equal(t, want, at.time.UTC().Format(time.RFC3339Nano), line)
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
		require.Equal(t, want, findLevel(line), line)
	}
}

func messagesOf(text string) (messages []string) {
	entries, _ := read(text, Options{Zone: time.UTC}, 7+len(text)/100)
	for _, e := range entries {
		messages = append(messages, fmt.Sprint(e.Message, "|", e.Line))
	}
	return messages
}

func TestEveryLineIsKept(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", 1500) + strings.Repeat("]", 1500) + "}"
	require.Equal(t, []string{"crlf|1", "|2", "nul␀ bad� cr\rinside|3", `{"broken": |4`, deep + "|5", "no end|6"},
		messagesOf("crlf\r\n\nnul\x00 bad\xff cr\rinside\n{\"broken\": \n"+deep+"\nno end"))
}

func TestAnOverlongLineGoesOnInMoreRows(t *testing.T) {
	line := "x" + strings.Repeat("é", MaxMessageBytes/2+10)
	rows := messagesOf(line + "\nnext")
	require.Len(t, rows, 3)
	require.True(t, line+"|1" == strings.TrimSuffix(rows[0], "|1")+rows[1])
	require.Equal(t, "next|2", rows[2])
}

func TestALargeWrapperGivesItsRecords(t *testing.T) {
	record := `{"eventTime":"2024-03-05T10:11:12Z","message":"` + strings.Repeat("x", 1<<20) + `"}`
	entries, s := read(`{"Records":[`+strings.Repeat(record+",", 19)+record+"]}", Options{Zone: time.UTC}, 1<<18)
	require.Len(t, entries, 20)
	require.Empty(t, s.Doubts())
}

func TestTheJournalsBinaryFields(t *testing.T) {
	require.Equal(t, []string{"a\n\nb|1", "next|8"}, messagesOf(
		"__REALTIME_TIMESTAMP=1709633472000000\nMESSAGE\n\x04\x00\x00\x00\x00\x00\x00\x00a\n\nb\nPRIORITY=3\n\n__REALTIME_TIMESTAMP=1709633473000000\nMESSAGE=next\n"))
}

// A load that is killed goes on from a line that the stream has called settled.
func TestAStreamResumesWhereAnotherSettled(t *testing.T) {
	const stamp = "2024-03-05T10:11:12Z"
	for _, text := range []string{
		stamp + " ERROR a\n\tat b\n\tat c\n" + stamp + " INFO d\n" + stamp + " WARN e\n  f\n",
		stamp + " stdout P a\n" + stamp + " stderr F b\n" + stamp + " stdout F c\n" + stamp + " stderr P d\n" + stamp + " stderr F e\n" + stamp + " stdout F f\n",
		"time,message\n" + stamp + ",\"a\nb\"\n" + stamp + ",c\n" + stamp + ",\"d\n\ne\"\n",
		"__REALTIME_TIMESTAMP=1709633472000000\nMESSAGE=a\n\n__REALTIME_TIMESTAMP=1709633473000000\nMESSAGE=b\n\n",
	} {
		o := Options{Zone: time.UTC, Join: true}
		whole, _ := read(text, o, len(text))
		for cut := range len(text) {
			var first []Entry
			s := NewStream(o, func(e *Entry) {
				first = append(first, *e)
				first[len(first)-1].Fields = slices.Clone(e.Fields)
			})
			s.Write(text[:cut])
			if line, isClean := s.Settled(); isClean {
				rest, _ := read(text, Options{Zone: time.UTC, Join: true, FirstLine: line}, len(text))
				require.Equal(t, spell(whole), spell(append(first, rest...)), "cut after %q", text[:cut])
			}
		}
	}
}

func requireStorable(t *testing.T, e Entry) {
	require.Equal(t, AsText(e.Message+e.Level), e.Message+e.Level)
	require.True(t, e.Time.Year() >= 1 && e.Time.Year() <= 9999, e.Time)
	require.False(t, hasRepeats(e.Fields))
	fields := string(AppendObject(nil, e.Fields))
	require.True(t, utf8.ValidString(fields), fields)
	_, err := nested.FromJSON(schema.Of(schema.Variant), fields)
	require.NoError(t, err, fields)
}

// FuzzStream checks that any input gives rows that a table takes, however it is cut into parts.
func FuzzStream(f *testing.F) {
	f.Add("Jan  9 10:11:12 host ERROR x\r\n{\"ts\":1709633472.5,\"msg\":\"a\",\"k\":[{\"x\":\"\\u0000\"}]}\n\xff", false)
	datadriven.RunTestAny(f, "testdata/formats", func(_ testing.TB, d *datadriven.TestData) string {
		f.Add(controls.Replace(d.Input), d.HasArg("join"))
		return d.Expected
	})
	f.Fuzz(func(t *testing.T, text string, join bool) {
		o := Options{Zone: plusTwo, Join: join}
		entries, _ := read(text, o, len(text))
		for _, e := range entries {
			requireStorable(t, e)
		}
		inParts, _ := read(text, o, 3)
		require.Equal(t, spell(entries), spell(inParts))
	})
}

func FuzzSyslog(f *testing.F) {
	f.Add(`<165>1 2024-03-05T10:11:12.003Z host app 7 ID47 [x@1 a="\]" a="b"][y] {"msg":"hi"}`)
	f.Add("<13>Mar  5 10:11:12 host sshd[1]: level=info a=b")
	f.Fuzz(func(t *testing.T, message string) {
		var e Entry
		NewParser(Options{Zone: plusTwo}).ParseSyslog(AsText(message), &e)
		requireStorable(t, e)
	})
}

// FuzzMembers holds the quick scanner equal to the standard library.
func FuzzMembers(f *testing.F) {
	f.Add(` { "a" : "b\"\u00e9" , "c":[1,{"d":"}"}],"e":-1.5e3,"f":null, "":true } `)
	f.Fuzz(func(t *testing.T, text string) {
		var want map[string]json.RawMessage
		if text != AsText(text) || json.Unmarshal([]byte(text), &want) != nil || want == nil || strings.Contains(text, `\u0000`) ||
			strings.Contains(strings.ToLower(text), `\ud`) || len(text) > plainDepth {
			t.Skip()
		}
		fields, ok := appendMembers(nil, text)
		require.True(t, ok)
		got := map[string]string{}
		for _, f := range fields {
			got[f.Name] = f.Value
		}
		require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
		for name, raw := range want {
			value := string(raw)
			_ = json.Unmarshal(raw, &value) // which changes only a string
			require.Equal(t, value, got[name])
		}
	})
}

func BenchmarkStream(b *testing.B) {
	for name, line := range map[string]string{
		"plain": "2024-03-05T10:11:12.123Z INFO api-7 GET /orders/81723 200 in 12 ms trace_id=4bf92f3577b34da6a3ce929d0e0e4736\n",
		"json":  `{"time":"2024-03-05T10:11:12.123Z","level":"info","msg":"GET /orders/81723","status":200,"trace_id":"4bf92f3577b34da6"}` + "\n",
	} {
		b.Run(name, func(b *testing.B) {
			s, block := NewStream(Options{Zone: time.UTC}, func(*Entry) {}), strings.Repeat(line, 1000)
			b.SetBytes(int64(len(block)))
			for b.Loop() {
				s.Write(block)
			}
		})
	}
}
