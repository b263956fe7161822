package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pgsearch/pgsearch/internal/cli/load"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

func loadOptions(t *testing.T, s *servertest.Server, table string, paths ...string) load.Options {
	config, err := load.ServerConfig(s.URL())
	require.NoError(t, err)
	return load.Options{
		Server: config, Table: table, Paths: paths, Zone: time.UTC, CommitInterval: 20 * time.Millisecond,
		Progress: func(int64) io.Writer { return io.Discard }, Notify: func(string) {},
	}
}

// appendToLog adds to a file in folder, and returns its path.
func appendToLog(t *testing.T, folder, name, text string) string {
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(t, err)
	_, err = file.WriteString(text)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	return file.Name()
}

func gzippedLog(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func mustLoad(t *testing.T, o load.Options) int64 {
	rows, err := load.Run(t.Context(), o)
	require.NoError(t, err)
	return rows
}

// loadInBackground returns what stops the load and gives its number of rows.
func loadInBackground(t *testing.T, o load.Options) (stop func() int64) {
	ctx, cancel := context.WithCancel(t.Context())
	var rows int64
	done := make(chan error, 1)
	go func() {
		var err error
		rows, err = load.Run(ctx, o)
		done <- err
	}()
	return func() int64 {
		cancel()
		require.NoError(t, <-done)
		return rows
	}
}

func awaitLoaded(t *testing.T, conn *servertest.Conn, want ...string) {
	t.Helper()
	var got []string
	awaitTrue(t, fmt.Sprintf("the rows %q", want), func() bool {
		got = conn.Lines("SELECT message || ':' || line FROM logs ORDER BY 1")
		return len(got) >= len(want)
	})
	require.Equal(t, want, got)
}

// isOpen reports whether this process has the file open.
func isOpen(t *testing.T, path string) bool {
	file, err := os.Stat(path)
	require.NoError(t, err)
	descriptors, err := filepath.Glob("/dev/fd/*")
	require.NoError(t, err)
	return slices.ContainsFunc(descriptors, func(name string) bool {
		open, err := os.Stat(name)
		return err == nil && os.SameFile(open, file)
	})
}

func TestLoadCreatesASearchableTable(t *testing.T) {
	s, folder := servertest.Start(t), t.TempDir()
	plain := appendToLog(t, folder, "app.log", "2024-03-05 10:11:12 ERROR Connection refused\n\tat db.dial\x00\xff\\N")
	json := appendToLog(t, folder, "api.jsonl.gz", gzippedLog(t, `{"ts":1709633473,"level":"info","msg":"hi","user":{"name":"ann"}}`+"\n"))
	const table = `"ops"."x""; DROP TABLE y"`
	require.EqualValues(t, 3, mustLoad(t, loadOptions(t, s, `ops.x"; DROP TABLE y`, plain, json)))

	conn := s.Connect()
	conn.Run("SET TimeZone = 'UTC'")
	require.Equal(t, []string{
		`2024-03-05 10:11:13+00|info|hi|{"user": {"name": "ann"}}|` + json + "|1",
		"2024-03-05 10:11:12+00|ERROR|2024-03-05 10:11:12 ERROR Connection refused|NULL|" + plain + "|1",
		"2024-03-05 10:11:12+00|NULL|\tat db.dial␀�\\N|NULL|" + plain + "|2",
	}, conn.Lines("SELECT * FROM "+table+" ORDER BY source, line"))
	require.Equal(t, "hi", conn.Line("SELECT message FROM "+table+" WHERE search(fields, 'ann')"))

	mustLoad(t, loadOptions(t, s, `ops.x"; DROP TABLE y`, plain))
	require.Equal(t, "1", conn.Line("SELECT count(*) FROM pgsearch.indexes"))
	require.Equal(t, "2", conn.Line("SELECT count(*) FROM "+table+" WHERE isearch(message, 'connection refused')"))
}

func TestLoadReadsFilesAsTheyAreSaved(t *testing.T) {
	s, folder := servertest.Start(t), t.TempDir()
	const clean = "{\"msg\":\"é\"}\nsecond\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	paths := []string{appendToLog(t, folder, "empty", "")}
	for i, content := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, gzippedLog(t, clean[:5]) + gzippedLog(t, clean[5:]),
	} {
		paths = append(paths, appendToLog(t, folder, fmt.Sprint(i), content))
	}
	mustLoad(t, loadOptions(t, s, "logs", paths...))
	require.Equal(t, []string{"é|1|5", "second|2|5"}, s.Connect().Lines("SELECT message, line, count(*) FROM logs GROUP BY 1, 2 ORDER BY 2"))
}

func TestLoadOfADamagedFileCommitsNothing(t *testing.T) {
	s, folder := servertest.Start(t), t.TempDir()
	whole := gzippedLog(t, strings.Repeat("a line\n", 1000))
	_, err := load.Run(t.Context(), loadOptions(t, s, "logs",
		appendToLog(t, folder, "good.log", "fine\n"), appendToLog(t, folder, "cut.gz", whole[:len(whole)-9])))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.ErrorContains(t, err, "cut.gz")
	require.Equal(t, "0", s.Connect().Line("SELECT count(*) FROM logs"))
}

func TestAnInterruptedLoadOfFilesCommitsNothing(t *testing.T) {
	s := servertest.Start(t)
	ctx, cancel := context.WithCancel(t.Context())
	o := loadOptions(t, s, "logs", appendToLog(t, t.TempDir(), "app.log", strings.Repeat("a line\n", 200_000)))
	reads, stalled := io.Pipe()
	defer reads.Close()
	o.Progress = func(int64) io.Writer { return stalled }
	go func() {
		_, _ = io.CopyN(io.Discard, reads, 1<<20)
		cancel()
	}()
	_, err := load.Run(ctx, o)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, "0", s.Connect().Line("SELECT count(*) FROM logs"))
}

func TestLoadFollowsRotationAndTruncation(t *testing.T) {
	s, folder := servertest.Start(t), t.TempDir()
	conn, path := s.Connect(), appendToLog(t, folder, "app.log", "a\nb, be")
	conn.Run("CREATE TABLE logs (message STRING, line BIGINT)")
	o := loadOptions(t, s, "logs", path)
	o.Follow = true
	stop := loadInBackground(t, o)
	awaitLoaded(t, conn, "a:1")

	require.NoError(t, os.Rename(path, path+".1"))
	appendToLog(t, folder, "app.log", "")
	appendToLog(t, folder, "app.log.1", "lated\n")
	appendToLog(t, folder, "app.log", "c\n")
	awaitLoaded(t, conn, "a:1", "b, belated:2", "c:1")

	require.NoError(t, os.WriteFile(path, []byte("d is longer\ne has no end"), 0o600))
	awaitLoaded(t, conn, "a:1", "b, belated:2", "c:1", "d is longer:1")
	require.EqualValues(t, 4, stop())

	appendToLog(t, folder, "app.log", " yet\n")
	stop = loadInBackground(t, o)
	awaitLoaded(t, conn, "a:1", "b, belated:2", "c:1", "d is longer:1", "e has no end yet:2")
	require.EqualValues(t, 1, stop())
}

func TestLoadResumesAfterRotationsThatItDidNotSee(t *testing.T) {
	s, folder := servertest.Start(t), t.TempDir()
	conn, path := s.Connect(), appendToLog(t, folder, "app.log", "a\n")
	conn.Run("CREATE TABLE logs (message STRING, line BIGINT)")
	o := loadOptions(t, s, "logs", path)
	o.Follow = true
	stop := loadInBackground(t, o)
	awaitLoaded(t, conn, "a:1")
	stop()

	require.NoError(t, os.Remove(path))
	older := appendToLog(t, folder, "app.log.2.gz", gzippedLog(t, "a\nb\n"))
	require.NoError(t, os.Chtimes(older, time.Time{}, time.Now().Add(-time.Hour)))
	appendToLog(t, folder, "app.log.1", "c\n")
	appendToLog(t, folder, "app.log", "d\n")
	stop = loadInBackground(t, o)
	awaitLoaded(t, conn, "a:1", "b:2", "c:1", "d:1")
	require.EqualValues(t, 3, stop())

	o.FromStart = true
	stop = loadInBackground(t, o)
	awaitLoaded(t, conn, "a:1", "b:2", "c:1", "d:1", "d:1")
	require.EqualValues(t, 1, stop())
}

func TestLoadFindsNewFilesInAFolder(t *testing.T) {
	s, folder := servertest.Start(t), t.TempDir()
	conn := s.Connect()
	conn.Run("CREATE TABLE logs (message STRING, line BIGINT)")
	o := loadOptions(t, s, "logs", folder)
	o.Follow = true
	appendToLog(t, folder, "one.log", "same\n")
	appendToLog(t, folder, "wtmp", "\x07\x00\x00\x00\x00\x00\x00\x00")
	stop := loadInBackground(t, o)
	awaitLoaded(t, conn, "same:1")
	require.NoError(t, os.Mkdir(filepath.Join(folder, "pod"), 0o700))
	appendToLog(t, folder, "pod/two.log", "same\nnew\n")
	awaitLoaded(t, conn, "new:2", "same:1", "same:1")
	require.EqualValues(t, 3, stop())
	require.EqualValues(t, 2, mustLoad(t, loadOptions(t, s, "other", filepath.Join(folder, "**", "tw?.log"))))
}

func TestLoadFillsADatePartitionAndCountsLinesWithoutATime(t *testing.T) {
	s := servertest.Start(t)
	conn := s.Connect()
	conn.Run("CREATE TABLE logs (event_time TIMESTAMP, day DATE, message STRING) PARTITIONED BY (day)")
	o := loadOptions(t, s, "logs", appendToLog(t, t.TempDir(), "app.log", "2024-03-05T23:30:00-02:00 late\nno time\n"))
	var said []string
	o.Notify = func(message string) { said = append(said, message) }
	mustLoad(t, o)
	require.Equal(t, "2024-03-06|2", conn.Line("SELECT day, count(*) FROM logs GROUP BY 1"))
	require.Contains(t, strings.Join(said, "\n"), "1 line had no time")
}

func TestLoadFollowsAGlobWithoutLoadingRotatedLinesTwice(t *testing.T) {
	s, folder := servertest.Start(t), t.TempDir()
	conn, path := s.Connect(), appendToLog(t, folder, "app.log", "b\n")
	conn.Run("CREATE TABLE logs (message STRING, line BIGINT)")
	o := loadOptions(t, s, "logs", path, appendToLog(t, folder, "app.log.1", "a\n"))
	o.Follow = true
	stop := loadInBackground(t, o)
	awaitLoaded(t, conn, "a:1", "b:1")

	require.NoError(t, os.Rename(path, path+".1"))
	appendToLog(t, folder, "app.log", "c\n")
	awaitLoaded(t, conn, "a:1", "b:1", "c:1")
	require.EqualValues(t, 3, stop())
}

func TestLoadFollowsRotationsWhileItIsBehind(t *testing.T) {
	s, folder := servertest.Start(t), t.TempDir()
	conn, path := s.Connect(), appendToLog(t, folder, "app.log", "a\n")
	conn.Run("CREATE TABLE logs (message STRING, line BIGINT)")
	o := loadOptions(t, s, "logs", path)
	reads, resume := io.Pipe() // the reader stalls in reporting its progress
	o.Follow, o.Progress = true, func(int64) io.Writer { return resume }
	stop := loadInBackground(t, o)
	_, err := reads.Read(make([]byte, 1))
	require.NoError(t, err)

	for _, text := range []string{"b\n", "", "c\n", "d\n"} {
		require.NoError(t, os.Rename(path, path+".1"))
		appendToLog(t, folder, "app.log", text)
		awaitTrue(t, "the load to open the new file", func() bool { return isOpen(t, path) })
	}
	go func() { _, _ = io.Copy(io.Discard, reads) }()
	defer reads.Close()
	awaitLoaded(t, conn, "a:1", "b:1", "c:1", "d:1")
	require.EqualValues(t, 4, stop())
}

func TestLoadRefusesAFileInPlaceOfTheTable(t *testing.T) {
	s := servertest.Start(t)
	t.Chdir(t.TempDir())
	_, err := load.Run(t.Context(), loadOptions(t, s, appendToLog(t, "", "app.log", "b\n"), appendToLog(t, "", "app.log.1", "a\n")))
	require.ErrorContains(t, err, "app.log is a file: name the table first")
	require.Empty(t, s.Connect().Lines("SHOW TABLES"))
	require.EqualValues(t, 1, mustLoad(t, loadOptions(t, s, "app.log", "app.log")))
}

func TestLoadOfAPipeOutlivesTheServer(t *testing.T) {
	s := servertest.Start(t)
	s.Connect().Run("CREATE TABLE logs (message STRING, line BIGINT)")
	o := loadOptions(t, s, "logs", "-")
	stdin, pipe := io.Pipe()
	o.Stdin, o.Join = stdin, true
	stop := loadInBackground(t, o)
	fmt.Fprint(pipe, "a\n  trace\n")
	awaitLoaded(t, s.Connect(), "a\n  trace:1")

	s.Config.Listen = s.Addr().String()
	s.Restart()
	fmt.Fprint(pipe, "b\n")
	require.NoError(t, pipe.Close())
	awaitLoaded(t, s.Connect(), "a\n  trace:1", "b:3")
	require.EqualValues(t, 2, stop())
}
