package parquet

import (
	"context"

	"github.com/parquet-go/parquet-go/format"

	"github.com/pgsearch/pgsearch/internal/schema"
)

// typedChunkKey names what is cached of a column chunk in the type that it is read as.
type typedChunkKey struct {
	chunkKey
	kind  schema.Kind
	scale int
}

func (c *cursor) dictionaryKey() typedChunkKey {
	return typedChunkKey{c.file.chunkKey(c.leaf, c.group), c.as.Kind, c.as.Scale}
}

// dictionaryExtent returns what lies before the current chunk's first data page. Writers
// disagree on how the footer marks a dictionary, but not on where it is.
func (c *cursor) dictionaryExtent() extent {
	start := c.leaf.chunks[c.group].offset
	return extent{start, c.pages[0].offset - start}
}

func usesDictionary(encoding format.Encoding) bool {
	return encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // writers still use it
}

// mayNeedDictionary guesses before the page is read. Writers that give up on a dictionary do so
// for the rest of the chunk.
func (c *cursor) mayNeedDictionary(spot pageSpot) bool {
	coded := c.leaf.chunks[c.group].codedPages
	return coded >= len(c.pages) || spot.offset < c.pages[max(0, coded)].offset
}

func (c *cursor) decodeThroughDictionary(ctx context.Context, b *block, encoded []byte, count int) (err error) {
	if err := b.decodeCodes(encoded, count); err != nil {
		return err
	}
	if c.dictionary == nil {
		c.dictionary, err = cached(&c.file.cache.dictionaries, c.dictionaryKey(), func() (*schema.Vector, int64, error) {
			v := &schema.Vector{Type: c.as}
			err := c.withBytes(ctx, c.dictionaryExtent(), func(data []byte) error { return c.decodeDictionary(v, data) })
			return v, int64(cap(v.Data) + 8*(cap(v.Ints)+cap(v.Floats)+cap(v.Spans)+2*cap(v.Decimals))), err
		})
		if err != nil {
			c.dictionary = nil
			return err
		}
	}
	return b.lookUp(c.dictionary)
}

func (c *cursor) decodeDictionary(v *schema.Vector, data []byte) error {
	stored, _, err := cutPage(data)
	if err != nil {
		return err
	}
	count := int(stored.DictionaryPageHeader.V.NumValues)
	if stored.Type != format.DictionaryPage || count < 0 || count > maxPageValues {
		return damaged("column %q lacks its dictionary", c.leaf.Name)
	}
	buffer := new([]byte)
	if !isBytes(c.as.Kind) { // only strings keep pointing into the page
		buffer = storedBuffers.Get().(*[]byte)
		defer storedBuffers.Put(buffer)
		defer func() { v.Data = nil }()
	}
	if *buffer, err = stored.inflate(*buffer, &c.leaf.chunks[c.group]); err != nil {
		return err
	}
	return c.leaf.decodeValues(v, format.Plain, *buffer, count)
}
