package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/server"
	"github.com/pgsearch/pgsearch/internal/server/servertest"
)

var rankedWords = strings.Fields("timeout Timeouts GATEWAY gateway_2 connection connected failing dying died Größe größere ОШИБКА ошибки 门票 42 10.0.0.1 it's")

// fillWithWords returns the text of each row of an indexed table, in files that each lack most words.
func fillWithWords(c *servertest.Conn, random *rand.Rand) (texts []string) {
	c.Run("CREATE TABLE logs (n INT, m STRING)")
	for range 12 {
		var rows []string
		for first := random.IntN(len(rankedWords) - 3); len(rows) < 20; {
			var text string
			for range 1 + random.IntN(9) {
				text += rankedWords[first+random.IntN(4)] + []string{" ", ", ", "—"}[random.IntN(3)]
			}
			rows, texts = append(rows, fmt.Sprintf("(%d, $$%s$$)", len(texts), text)), append(texts, text)
		}
		c.Run("INSERT INTO logs VALUES " + strings.Join(rows, ", "))
	}
	c.Run("CREATE SEARCH INDEX idx ON logs (m)")
	return texts
}

func TestRanksAreThoseOfTheFormula(t *testing.T) {
	c, random := servertest.Start(t).Connect(), rand.New(rand.NewPCG(17, 1))
	texts := fillWithWords(c, random)
	wordsIn := func(text string) []string {
		return regexp.MustCompile(`[\pL\p{Nd}_]+`).FindAllString(strings.ToLower(text), -1)
	}
	for round := range 30 {
		query, step := rankedWords[random.IntN(len(rankedWords))]+" "+rankedWords[random.IntN(len(rankedWords))], 1+random.IntN(5)
		var rows [][]string
		for n := 0; n < len(texts); n += step {
			rows = append(rows, wordsIn(texts[n]))
		}
		all, mean := float64(len(rows)), float64(len(slices.Concat(rows...)))/float64(len(rows))
		got := c.Lines("SELECT search_rank(m, $1) FROM logs WHERE n % $2 = 0"+[]string{"", " AND random() < 2"}[round%2]+" ORDER BY n", query, step)
		require.Len(t, got, len(rows))
		for i, row := range rows {
			var want float64
			for _, word := range slices.Compact(slices.Sorted(slices.Values(wordsIn(query)))) {
				n := float64(len(slices.DeleteFunc(slices.Clone(rows), func(other []string) bool { return !slices.Contains(other, word) })))
				tf := float64(len(slices.DeleteFunc(slices.Clone(row), func(other string) bool { return other != word })))
				want += math.Log(1+(all-n+0.5)/(n+0.5)) * tf * 2.2 / (tf + 1.2*(0.25+0.75*float64(len(row))/mean))
			}
			rank, err := strconv.ParseFloat(got[i], 64)
			require.NoError(t, err)
			require.InDelta(t, want, rank, 1e-12, query)
		}
	}
}

func TestEditsAndStemsFindTheSameWithAnIndex(t *testing.T) {
	c, random, skipped := servertest.Start(t).Connect(), rand.New(rand.NewPCG(17, 2)), 0
	texts := fillWithWords(c, random)
	for range 150 {
		text := []rune(texts[random.IntN(len(texts))])
		if at := random.IntN(len(text) - 1); random.IntN(2) == 0 {
			text[at], text[at+1] = text[at+1], text[at]
		}
		options := []string{"edits => 1", "edits => 2", "mode => 'any'", "mode => 'word', stem => 'english'", "mode => 'any', stem => 'german'", "mode => 'word', stem => 'russian'"}
		query := "SELECT n FROM logs WHERE isearch(m, $1, " + options[random.IntN(len(options))] + ") ORDER BY n"
		c.Run("SET pgsearch.use_index = off")
		want := c.Lines(query, string(text))
		c.Run("RESET pgsearch.use_index")
		require.Equal(t, want, c.Lines(query, string(text)), "%s: %s", query, string(text))
		if c.Line("SELECT files_skipped_by_index FROM pgsearch.last_scan") != "0" {
			skipped++
		}
	}
	require.Greater(t, skipped, 75)
}

func TestTheBestOfAHugeResultAreFoundWithoutHoldingIt(t *testing.T) {
	s := servertest.Start(t, func(c *server.Config) { c.MemoryLimit = 128 << 20 })
	c := s.Connect()
	c.Run("CREATE TABLE logs AS SELECT n, repeat('-', 2000) || repeat('word ', n / 100000) || n AS m FROM generate_series(1, 200000) n")
	// Its 400 MB would have to spill, which a file in the folder's place prevents.
	spill := filepath.Join(s.Config.State, "spill")
	require.NoError(t, os.RemoveAll(spill))
	require.NoError(t, os.WriteFile(spill, nil, 0o600))
	require.Equal(t, "200000", c.Line("SELECT n FROM (SELECT n, m FROM logs ORDER BY search_rank(m, 'word') DESC LIMIT 1) best WHERE m <> ''"))
	require.NoError(t, os.Remove(spill))
}
