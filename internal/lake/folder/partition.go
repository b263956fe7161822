package folder

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pgsearch/pgsearch/internal/pgvalue"
	"github.com/pgsearch/pgsearch/internal/schema"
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
			if partitions[i][place] = nil; texts[key][i] != "" {
				partitions[i][place], err = pgvalue.ParseText(fields[place].Type, texts[key][i], time.UTC)
			}
			if err != nil {
				return nil, nil, fmt.Errorf("the folder of %s: %w", e.file.Location, err)
			}
		}
	}
	return fields, partitions, nil
}

// partitionTexts returns the keys in order of appearance, and each one's text for every entry.
// NULL is empty.
func partitionTexts(entries []*entry) (keys []string, texts map[string][]string) {
	texts = make(map[string][]string)
	for i, e := range entries {
		for folder := range strings.SplitSeq(path.Dir(e.path), "/") {
			key, text, found := strings.Cut(folder, "=")
			if key = unescape(key); !found || key == "" {
				continue
			}
			if texts[key] == nil {
				keys, texts[key] = append(keys, key), make([]string, len(entries))
			}
			if text != nullPartition {
				texts[key][i] = unescape(text)
			}
		}
	}
	return keys, texts
}

// unescape leaves alone a name that a person made with a bare % in it.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func inferType(texts []string) schema.Type {
	notInteger := func(text string) bool {
		_, err := strconv.ParseInt(text, 10, 64)
		return text != "" && err != nil
	}
	notDate := func(text string) bool {
		date, err := time.Parse(time.DateOnly, text)
		return text != "" && (err != nil || date.Year() == 0)
	}
	switch {
	case slices.Max(texts) == "":
	case !slices.ContainsFunc(texts, notInteger):
		return schema.Of(schema.Int64)
	case !slices.ContainsFunc(texts, notDate):
		return schema.Of(schema.Date)
	}
	return schema.Of(schema.String)
}
