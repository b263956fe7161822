package match

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// SearchMode says what a Search looks for.
type SearchMode uint8

// The modes.
const (
	AsSubstring SearchMode = iota
	EveryWord
	AnyWord
)

// MaxEdits is the most that a Search allows.
const MaxEdits = 3

// Search has the options of search and isearch.
type Search struct {
	Mode    SearchMode
	AnyCase bool
	// Edits is for a substring, and the language in Stem for words.
	Edits int
	Stem  string
}

// Check refuses options that do not go together.
func (s Search) Check() error {
	switch {
	case s.Edits > 0 && s.Mode != AsSubstring:
		return pgerr.New(pgerrcode.InvalidParameterValue, "with edits, mode must be 'substring'")
	case s.Stem != "" && s.Mode == AsSubstring:
		return pgerr.New(pgerrcode.InvalidParameterValue, "with stem, mode must be 'word' or 'any'").WithHint("Add mode => 'word'.")
	}
	_, err := findLanguage(s.Stem)
	return err
}

// Compile takes options that have passed Check.
func (s Search) Compile(text string) (*Pattern, error) {
	switch err := checkPattern(text); {
	case err != nil:
		return nil, err
	case s.Edits > 0:
		return withinEdits(text, s.AnyCase, s.Edits)
	case s.Mode == AsSubstring:
		return Substring(text, s.AnyCase)
	case !hasWord(text):
		return nil, errNoWord(text)
	}
	verb := map[SearchMode]string{EveryWord: "has the words", AnyWord: "has one of the words"}[s.Mode]
	if s.Stem == "" {
		return literals(verb, splitWords(text), s.AnyCase, true, s.Mode == EveryWord), nil
	}
	p := byStems(languages[s.Stem], splitWords(text), s.Mode == EveryWord)
	p.verb = verb + ", by " + s.Stem + " stems,"
	return p, nil
}

// Substring matches values that contain the text. With fold, case is ignored: each code point is
// lower-cased by itself, and ς equals σ.
func Substring(text string, fold bool) (*Pattern, error) { return AllSubstrings([]string{text}, fold) }

// AllSubstrings matches values that contain every one of the texts.
func AllSubstrings(texts []string, fold bool) (*Pattern, error) {
	if err := checkPattern(texts...); err != nil {
		return nil, err
	}
	return literals("contains", texts, fold, false, true), nil
}

// Words matches values that have every word of the text, in any order, between word boundaries.
func Words(text string, fold bool) (*Pattern, error) {
	return Search{Mode: EveryWord, AnyCase: fold}.Compile(text)
}

// AllPhrases matches values that contain every one of the texts between word boundaries.
func AllPhrases(texts []string, fold bool) (*Pattern, error) {
	if err := checkPhrases(texts...); err != nil {
		return nil, err
	}
	return literals("has the phrases", texts, fold, true, true), nil
}

func checkPhrases(texts ...string) error {
	if err := checkPattern(texts...); err != nil {
		return err
	}
	for _, text := range texts {
		if !hasWord(text) {
			return errNoWord(text)
		}
	}
	return nil
}

func errNoWord(text string) error {
	return pgerr.New(pgerrcode.InvalidParameterValue, "search pattern %q has no word", text).
		WithHint("A word has a letter, digit or underscore. Search for other text as a substring.")
}

func inCase(verb string, fold bool) string {
	if fold {
		return strings.TrimSuffix(verb, ",") + ", in any case,"
	}
	return verb
}

func joinOf(needsAll bool) func([]Need) Need {
	if needsAll {
		return needAll
	}
	return needAny
}

func literals(verb string, texts []string, fold, whole, needsAll bool) *Pattern {
	rule := ruleIf(fold, searchCase)
	var all []*literal
	var needs []Need
	seen := make(map[string]bool)
	for _, text := range texts {
		if !seen[text] {
			seen[text] = true
			l := newLiteral(text, rule, whole)
			all, needs = append(all, l), append(needs, needText(l.folded, whole, whole))
		}
	}
	need := joinOf(needsAll)(needs)
	test := func(_ context.Context, value []byte) bool {
		for _, l := range all {
			if l.find(value) >= 0 != needsAll {
				return !needsAll
			}
		}
		return needsAll
	}
	locate := func(ctx context.Context, value []byte) (spans []Extent) {
		for i := 0; i < len(all) && ctx.Err() == nil; i++ {
			spans = all[i].appendSpans(spans, value)
		}
		return spans
	}
	return &Pattern{test: test, locate: locate, filter: newFilter(need, rule), need: need.forIndex(), verb: inCase(verb, fold), texts: slices.Clone(texts)}
}

// Equal matches values that are one of the texts. It has no limit on size, as IN has none.
func Equal(texts ...string) (*Pattern, error) {
	wanted := make(map[string]bool, len(texts))
	needs := make([]Need, len(texts))
	var lengths uint64 // a bit for each length modulo 64, which spares most values the hash
	for i, text := range texts {
		wanted[text] = true
		needs[i] = needText(indexCase.foldString(text), true, true)
		lengths |= 1 << (len(text) % 64)
	}
	test := func(_ context.Context, value []byte) bool {
		return lengths>>(len(value)%64)&1 != 0 && wanted[string(value)]
	}
	p := &Pattern{test: test, need: needAny(needs), verb: "equals", texts: slices.Clone(texts)}
	if len(texts) > 0 {
		p.span = []string{slices.Min(texts), slices.Max(texts)}
	}
	return p, nil
}
