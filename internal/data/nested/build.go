package nested

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go/variant"
	"github.com/shopspring/decimal"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

var builders = sync.Pool{New: func() any { return new(variant.Builder) }}

func variantFromJSON(text string) (any, error) {
	if err := CheckJSON(text); err != nil {
		return nil, err
	}
	value, err := buildFromJSON(text)
	if err == nil || errors.Is(err, errTooDeep) {
		return value, err
	}
	parsed, _ := parseJSON(text) // the builder refuses a repeated key, and parsing keeps only the last
	return buildFromJSON(jsonOf(parsed))
}

// buildFromJSON needs valid JSON.
func buildFromJSON(text string) (any, error) {
	b := builders.Get().(*variant.Builder)
	defer builders.Put(b)
	b.Reset()
	if err := buildValue(b, &rawjson.Reader{Rest: text}, 1); err != nil {
		return nil, err
	}
	metadata, data, err := b.Finish()
	return schema.VariantValue{Metadata: string(metadata), Value: string(data)}, err
}

func buildValue(b *variant.Builder, in *rawjson.Reader, depth int) (err error) {
	switch token, text := in.Next(); {
	case depth >= maxDepth && (token == "{" || token == "["):
		return errTooDeep
	case token == "{":
		b.BeginObject()
		for err == nil && in.Peek() != '}' {
			_, key := in.Next()
			b.Field(key)
			err = buildValue(b, in, depth+1)
		}
		in.Next()
		b.EndObject()
	case token == "[":
		b.BeginArray()
		for err == nil && in.Peek() != ']' {
			err = buildValue(b, in, depth+1)
		}
		in.Next()
		b.EndArray()
	case token[0] == '"':
		b.String(text)
	case token == "true", token == "false":
		b.Bool(token == "true")
	case token == "null":
		b.Null()
	default:
		buildNumber(b, token)
	}
	return err
}

// buildNumber keeps a number exact if 38 digits hold it. Others become floats or, past their range, strings.
func buildNumber(b *variant.Builder, text string) {
	if whole, fraction, _ := strings.Cut(text, "."); len(fraction) <= 18 && !strings.ContainsAny(text, "eE") {
		if n, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil && fraction == "" {
			buildInteger(b, n)
			return
		} else if err == nil {
			buildDecimal(b, schema.Int128Of(n), len(fraction))
			return
		}
	}
	if len(text) <= maxDecimalShift {
		if d, err := decimal.NewFromString(text); err == nil {
			exponent := int(d.Exponent())
			if scale := max(0, -exponent); max(scale, d.NumDigits()+max(0, exponent)) <= schema.MaxPrecision {
				buildDecimal(b, schema.Unscaled(d, scale), scale)
				return
			}
		}
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		b.Double(f)
	} else {
		b.String(text)
	}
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

// CheckDepth refuses valid JSON that nests too deep for a variant, if so many levels are put around it.
func CheckDepth(text string, depth int) error {
	for in := (&rawjson.Reader{Rest: text}); in.Peek() != 0; {
		switch token, _ := in.Next(); token {
		case "{", "[":
			if depth++; depth >= maxDepth {
				return errTooDeep
			}
		case "}", "]":
			depth--
		}
	}
	return nil
}
