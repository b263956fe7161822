package nested

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/jackc/pgerrcode"
	"github.com/parquet-go/parquet-go/variant"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/schema"
)

var builders = sync.Pool{New: func() any { return new(variant.Builder) }}

func variantFromJSON(text string) (any, error) {
	parsed, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	b := builders.Get().(*variant.Builder)
	defer builders.Put(b)
	b.Reset()
	if err := buildFromJSON(b, parsed, 0); err != nil {
		return nil, err
	}
	metadata, data, err := b.Finish()
	return schema.VariantValue{Metadata: string(metadata), Value: string(data)}, err
}

func buildFromJSON(b *variant.Builder, parsed any, depth int) error {
	if depth >= maxDepth {
		return errTooDeep
	}
	switch parsed := parsed.(type) {
	case bool:
		b.Bool(parsed)
	case string:
		b.String(parsed)
	case json.Number:
		return buildNumber(b, string(parsed))
	case []any:
		b.BeginArray()
		for _, element := range parsed {
			if err := buildFromJSON(b, element, depth+1); err != nil {
				return err
			}
		}
		b.EndArray()
	case map[string]any:
		b.BeginObject()
		for _, name := range slices.Sorted(maps.Keys(parsed)) {
			b.Field(name)
			if err := buildFromJSON(b, parsed[name], depth+1); err != nil {
				return err
			}
		}
		b.EndObject()
	default:
		b.Null()
	}
	return nil
}

// buildNumber keeps a number exact if 38 digits hold it.
func buildNumber(b *variant.Builder, text string) error {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		buildInteger(b, n)
		return nil
	}
	if d, err := decimal.NewFromString(text); err == nil {
		exponent := int(d.Exponent())
		if scale := max(0, -exponent); max(scale, d.NumDigits()+max(0, exponent)) <= schema.MaxPrecision {
			buildDecimal(b, schema.Unscaled(d, scale), scale)
			return nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return pgerr.New(pgerrcode.NumericValueOutOfRange, "number %s is out of range for a variant", text)
	}
	b.Double(f)
	return nil
}

func buildInteger(b *variant.Builder, n int64) {
	switch {
	case n >= math.MinInt8 && n <= math.MaxInt8:
		b.Int8(int8(n))
	case n >= math.MinInt16 && n <= math.MaxInt16:
		b.Int16(int16(n))
	case n >= math.MinInt32 && n <= math.MaxInt32:
		b.Int32(int32(n))
	default:
		b.Int64(n)
	}
}

// buildDecimal picks the narrowest form, whose digits must cover the scale too.
func buildDecimal(b *variant.Builder, n schema.Int128, scale int) {
	small := int64(n.Low)
	isSmall := n == schema.Int128Of(small)
	switch {
	case isSmall && -1e9 < small && small < 1e9 && scale <= 9:
		b.Decimal4(int32(small), byte(scale))
	case isSmall && -1e18 < small && small < 1e18 && scale <= 18:
		b.Decimal8(small, byte(scale))
	default:
		var raw [16]byte
		binary.LittleEndian.PutUint64(raw[:], n.Low)
		binary.LittleEndian.PutUint64(raw[8:], uint64(n.High))
		b.Decimal16(raw, byte(scale))
	}
}
