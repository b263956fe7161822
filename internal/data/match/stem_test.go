package match

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/pgsearch/pgsearch/internal/test/env"
)

var madeUpWords = flag.Int("words", 10_000, "words to make up for each language")

// wordsOf makes up words from the endings and letters in the source of a language's rules, so that each rule is met.
func wordsOf(t *testing.T, name string) []string {
	folder := env.Run(t, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/blevesearch/snowballstem")
	source := must(os.ReadFile(filepath.Join(strings.TrimSpace(folder), name, name+"_stemmer.go")))
	var endings []string
	for _, quoted := range regexp.MustCompile(`(?:Str: |EqSB?\()("[^"]+")`).FindAllSubmatch(source, -1) {
		if ending := strings.ToLower(must(strconv.Unquote(string(quoted[1])))); !strings.ContainsFunc(ending, func(r rune) bool { return !IsWordRune(r) }) {
			endings = append(endings, ending)
		}
	}
	rng, letters, words := rand.New(rand.NewPCG(5, 5)), []rune(strings.Join(endings, "")+map[string]string{"russian": "ёёёёёёёё"}[name]), make([]string, *madeUpWords)
	for i := range words {
		words[i] = randomText(rng, letters, 8)
		for range 1 + rng.IntN(3) {
			words[i] += endings[rng.IntN(len(endings))]
		}
	}
	return append(words, endings...)
}

func TestAWordBeginsAsItsStemPromises(t *testing.T) {
	for name, l := range languages {
		var wrong []string
		for _, word := range wordsOf(t, name) {
			stem := l.stem(word)
			for _, most := range []int{2, maxStemSpellings} {
				for _, text := range []string{word, stem} {
					if !slices.ContainsFunc(l.beginnings(stem, most), func(start string) bool { return strings.HasPrefix(text, start) }) {
						wrong = append(wrong, word+">"+stem)
					}
				}
			}
		}
		if len(wrong) > 0 {
			t.Error(name, len(wrong), wrong[:min(len(wrong), 12)])
		}
	}
}

func TestSearchByStems(t *testing.T) {
	for _, c := range []struct{ language, pattern, found, missed string }{
		{"english", "die", "the worker is DYING", "diet"},
		{"english", "failed connections", "Connection to db failing", "reconnection failed"},
		{"english", "possible", "a possibility", "possum"},
		{"english", "10.0.0.1 users.list", "user.listing at 10.0.0.1", "user listing at 10.0.0.1"},
		{"german", "grosse Haus", "GRÖẞERE Häuser", "Grosshaus"},
		{"russian", "ошибки", "ОШИБКА диска", "ошиблись"},
		{"russian", "елка", "ёлками", "белка"},
		{"english", "server's", "the servers failed", "observers"},
		{"irish", "bád", "an mbád", "bádóir"},
	} {
		requireMatches(t, must(Search{Mode: EveryWord, Stem: c.language}.Compile(c.pattern)), []string{c.found, c.missed}, []bool{true, false})
	}
	requireMatches(t, must(Search{Mode: AnyWord, Stem: "english"}.Compile("dies timeouts")), []string{"timeout", "died", "time"}, []bool{true, true, false})
}

// changedRules matches the words on which Snowball 2.2, which PostgreSQL 15 has, may differ from the library's version.
var changedRules = map[string]string{"french": "[ëï]"}

func TestStemsAreThoseOfPostgres(t *testing.T) {
	conn := must(pgx.Connect(t.Context(), env.Postgres(t)))
	defer conn.Close(t.Context())
	for name, l := range languages {
		must(conn.Exec(t.Context(), "CREATE TEXT SEARCH DICTIONARY "+name+" (TEMPLATE = snowball, LANGUAGE = "+name+")"))
		words := wordsOf(t, name)
		if changed := changedRules[name]; changed != "" {
			words = slices.DeleteFunc(words, regexp.MustCompile(changed).MatchString)
		}
		require.Greater(t, len(words), *madeUpWords/4, name)
		var stems, wrong []string
		require.NoError(t, conn.QueryRow(t.Context(), "SELECT array_agg(coalesce(nullif((ts_lexize($1::text::regdictionary, w))[1], ''), w) ORDER BY n) "+
			"FROM unnest($2::text[]) WITH ORDINALITY u (w, n)", name, words).Scan(&stems))
		for i, word := range words {
			if l.stem(word) != stems[i] {
				wrong = append(wrong, word+">"+l.stem(word)+"≠"+stems[i])
			}
		}
		if len(wrong) > 0 {
			t.Error(name, len(wrong), wrong[:min(len(wrong), 14)])
		}
	}
}
