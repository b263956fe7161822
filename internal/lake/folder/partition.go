package folder

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pgsearch/pgsearch/internal/data/schema"
	"github.com/pgsearch/pgsearch/internal/sql/pgvalue"
)

// nullPartition is how Hive and Spark spell NULL in a folder's name.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// addPartitions adds a column for each key of the files' folders, and returns each file's values.
// A file that holds such a column itself is read instead.
func addPartitions(fields []schema.Field, entries []*entry) ([]schema.Field, []map[int]any, error) {
	keys, texts := partitionTexts(entries)
	partitions := make([]map[int]any, len(entries))
	for _, key := range keys {
		place := placeOf(fields, key)
		if place < 0 {
			place, fields = len(fields), append(fields, schema.Field{Name: key, Type: inferType(texts[key])})
		}
		for i, e := range entries {
			if placeOf(e.fields, key) >= 0 || fields[place].Type.Nested() {
				continue
			}
			if partitions[i] == nil {
				partitions[i] = make(map[int]any, len(keys))
			}
			var err error
			if partitions[i][place], err = valueOf(fields[place].Type, texts[key][i]); err != nil {
				return nil, nil, fmt.Errorf("the folder of %s: %w", e.file.Location, err)
			}
		}
	}
	return fields, partitions, nil
}

func valueOf(t schema.Type, text *string) (any, error) {
	if text == nil || *text == nullPartition || *text == "" && t.Kind != schema.String {
		return nil, nil
	}
	return pgvalue.ParseText(t, *text, nil)
}

// partitionTexts returns the keys in order of appearance, and each one's text for every entry
// that has it.
func partitionTexts(entries []*entry) (keys []string, texts map[string][]*string) {
	texts = make(map[string][]*string)
	for i, e := range entries {
		for folder := range strings.SplitSeq(path.Dir(e.path), "/") {
			key, text := splitFolder(folder)
			if key == "" {
				continue
			}
			if texts[key] == nil {
				keys, texts[key] = append(keys, key), make([]*string, len(entries))
			}
			texts[key][i] = new(unescape(text))
		}
	}
	for _, values := range texts {
		keepApart(values)
	}
	return keys, texts
}

// splitFolder parts the name of a partition's folder. For any other the key is empty.
func splitFolder(name string) (key, escapedValue string) {
	key, escapedValue, found := strings.Cut(name, "=")
	if !found {
		return "", ""
	}
	return escapeBytes(unescape(key)), escapedValue
}

// unescape leaves alone a name that a person made with a bare % in it.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// escapeBytes escapes a name that is not text, since a replacement character would make different names equal.
func escapeBytes(name string) string {
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return url.PathEscape(name)
	}
	return name
}

// keepApart makes text of a key's values. If one has to be escaped, so has the % of the others.
func keepApart(values []*string) {
	if !slices.ContainsFunc(values, func(v *string) bool { return v != nil && escapeBytes(*v) != *v }) {
		return
	}
	for _, v := range values {
		if v != nil && strings.Contains(*v, "%") {
			*v = url.PathEscape(*v)
		} else if v != nil {
			*v = escapeBytes(*v)
		}
	}
}

// inferType picks a type other than text only if that keeps every name apart from the others, and
// drops nothing from it but padding.
func inferType(texts []*string) schema.Type {
	distinct := make(map[string]bool)
	for _, text := range texts {
		if text != nil {
			distinct[*text] = true
		}
	}
	hasTwoNulls := distinct[""] && distinct[nullPartition]
	delete(distinct, "")
	delete(distinct, nullPartition)
	values := slices.Collect(maps.Keys(distinct))
	all := func(fits func(string) bool) bool {
		return !slices.ContainsFunc(values, func(text string) bool { return !fits(text) })
	}
	isPadded := func(text string) bool {
		return len(text) == len(values[0]) && len(text) <= maxPaddedDigits && strings.Trim(text, "0123456789") == ""
	}
	switch {
	case len(values) == 0 || hasTwoNulls:
	case all(isPlainInteger), all(isPadded):
		return schema.Of(schema.Int64)
	case all(isDate):
		return schema.Of(schema.Date)
	}
	return schema.Of(schema.String)
}

func isPlainInteger(text string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == text
}

func isDate(text string) bool {
	date, err := time.Parse(time.DateOnly, text)
	return err == nil && date.Year() > 0
}
