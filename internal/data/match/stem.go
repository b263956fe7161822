package match

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	snowball "github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// language is a Snowball stemmer, and what its rules let one tell of a word from its stem.
type language struct {
	run func(*snowball.Env) bool
	// unsure matches the end of a stem that the rules may have written. The word begins with the rest.
	unsure *regexp.Regexp
	// respelled has pairs: what a stem may have anywhere, and what the word had there.
	respelled []string
}

func newLanguage(run func(*snowball.Env) bool, unsure, respelled string) *language {
	return &language{run, regexp.MustCompile("(?:" + unsure + ")$"), strings.Fields(respelled)}
}

// languages has PostgreSQL's names. Three of them change how a word begins.
var languages = map[string]*language{
	"arabic":     newLanguage(arabic.Stem, ".*", ""),
	"danish":     newLanguage(danish.Stem, "", ""),
	"dutch":      newLanguage(dutch.Stem, "..?", "a á a ä e é e ë i í i ï o ó o ö u ú u ü"),
	"english":    newLanguage(english.Stem, "l?[eiy]*", ""),
	"finnish":    newLanguage(finnish.Stem, "[aeiouyäö]*", ""),
	"french":     newLanguage(french.Stem, "..?", "e é e è"),
	"german":     newLanguage(german.Stem, "s?", "a ä o ö u ü ss ß"),
	"hungarian":  newLanguage(hungarian.Stem, "..?", ""),
	"irish":      newLanguage(irish.Stem, ".*", ""),
	"italian":    newLanguage(italian.Stem, "..?", "à á è é ì í ò ó ù ú"),
	"norwegian":  newLanguage(norwegian.Stem, "", ""),
	"portuguese": newLanguage(portuguese.Stem, "c?|ente?|en?", ""),
	"romanian":   newLanguage(romanian.Stem, "..?", ""),
	"russian":    newLanguage(stemRussian, "", "е ё"),
	"spanish":    newLanguage(spanish.Stem, "..?", "a á e é i í o ó u ú"),
	"swedish":    newLanguage(swedish.Stem, "", ""),
	"tamil":      newLanguage(tamil.Stem, ".*", ""),
	"turkish":    newLanguage(turkish.Stem, ".", ""),
}

// stemRussian has the one rule that Snowball has added since the library's version.
func stemRussian(env *snowball.Env) bool {
	env.SetCurrent(strings.ReplaceAll(env.Current(), "ё", "е"))
	return russian.Stem(env)
}

// findLanguage returns nil for the empty name.
func findLanguage(name string) (*language, error) {
	if l := languages[name]; l != nil || name == "" {
		return l, nil
	}
	return nil, UnknownLanguage(name)
}

// UnknownLanguage is the error for a name that has no stemmer.
func UnknownLanguage(name string) error {
	return pgerr.New(pgerrcode.InvalidParameterValue, "stem must be one of %s, and not %q", strings.Join(slices.Sorted(maps.Keys(languages)), ", "), name)
}

// stem takes a word in lower case. As in PostgreSQL, a very long one is its own stem.
func (l *language) stem(word string) string {
	if len(word) > maxStemmedBytes {
		return word
	}
	env := snowball.NewEnv(word)
	if l.run(env); env.Current() == "" {
		return word
	}
	return env.Current()
}

// beginnings returns at most so many texts, one of which begins each word that has the stem.
func (l *language) beginnings(stem string, most int) []string {
	sure := stem[:l.unsure.FindStringIndex(stem)[0]]
	// spelled[i] has the spellings of sure[:i], and of those before it that end with a pair which reaches past i.
	spelled := map[int][]string{0: {""}}
	for at, r := range sure {
		next := maps.Clone(spelled)
		delete(next, at)
		add := func(length int, spelling string) {
			for _, before := range spelled[at] {
				next[at+length] = append(slices.Clip(next[at+length]), before+spelling)
			}
		}
		add(utf8.RuneLen(r), string(r))
		for pair := range slices.Chunk(l.respelled, 2) {
			if strings.HasPrefix(stem[at:], pair[0]) {
				add(len(pair[0]), pair[1])
			}
		}
		if len(slices.Concat(slices.Collect(maps.Values(next))...)) > most {
			break
		}
		spelled = next
	}
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(spelled))...)))
}

// stemmer stems those words of a text that can have one of some stems. The others stay as they are, which is no such stem.
type stemmer struct {
	*language
	starts []string
}

// want adds a stem, and returns the few beginnings by which its words are known.
func (s *stemmer) want(stem string) []string {
	starts := s.beginnings(stem, maxFilterLiterals/2)
	s.starts = append(s.starts, starts...)
	return starts
}

// replaceLast stems the word in lower case that ends a text, from an offset on.
func (s *stemmer) replaceLast(ctx context.Context, text []byte, start int) []byte {
	word := text[start:]
	if !slices.ContainsFunc(s.starts, func(prefix string) bool { return len(word) >= len(prefix) && string(word[:len(prefix)]) == prefix }) || ctx.Err() != nil {
		return text
	}
	return append(text[:start], s.stem(string(word))...)
}
