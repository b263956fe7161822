package pgfunc

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/data/schema"
)

// appendCanonical drops the zeros that end a fraction. Equal values of jsonb differ in nothing else.
func appendCanonical(dst, text []byte) []byte {
	if bytes.IndexByte(text, '.') < 0 {
		return append(dst, text...)
	}
	copied := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case '.':
			needed := at
			for ; at+1 < len(text) && '0' <= text[at+1] && text[at+1] <= '9'; at++ {
				if text[at+1] != '0' {
					needed = at + 2
				}
			}
			dst, copied = append(dst, text[copied:needed]...), at+1
		}
	}
	return append(dst, text[copied:]...)
}

// The first byte of a value's key. PostgreSQL puts an empty array first of all, unless it is within another value.
const (
	keyOfEmptyArray byte = iota
	keyOfNull
	keyOfString
	keyOfNegative
	keyOfZero
	keyOfPositive
	keyOfFalse
	keyOfTrue
	keyOfArray
	keyOfObject
)

var keysOfWords = [...]byte{'n': keyOfNull, 'f': keyOfFalse, 't': keyOfTrue, '[': keyOfArray, '{': keyOfObject}

func appendSortKey(dst, text []byte) []byte {
	if string(text) == "[]" {
		return append(dst, keyOfEmptyArray)
	}
	return appendNextKey(dst, &rawjson.Reader{Rest: string(text)})
}

// appendNextKey writes a value's kind and then its content. A container has its size before its keys and values.
func appendNextKey(dst []byte, in *rawjson.Reader) []byte {
	token, text := in.Next()
	switch token[0] {
	case 'n', 'f', 't':
		return append(dst, keysOfWords[token[0]])
	case '"':
		return append(append(append(dst, keyOfString), strings.ReplaceAll(text, "\x00", "\x00\x01")...), 0, 0)
	case '[', '{':
		dst = append(dst, keysOfWords[token[0]], 0, 0, 0, 0)
		start, size := len(dst), uint32(0)
		for ; in.Peek() != ']' && in.Peek() != '}'; size++ {
			dst = appendNextKey(dst, in)
		}
		in.Next()
		binary.BigEndian.PutUint32(dst[start-4:], size)
		return dst
	}
	return appendNumberKey(dst, token)
}

// appendNumberKey writes how many digits stand before the point, and then all of them. For a negative number it inverts both.
func appendNumberKey(dst []byte, number string) []byte {
	digits, negative := strings.CutPrefix(trimFraction(number), "-")
	if digits == "0" {
		return append(dst, keyOfZero)
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(append(dst, keyOfPositive), uint32(len(whole)))
	dst = append(append(append(dst, whole...), fraction...), 0)
	if negative {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
		dst[start] = keyOfNegative
	}
	return dst
}

// trimFraction drops the zeros that jsonb keeps at the end of a number.
func trimFraction(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

func sortKeyOf(value any) string { return string(appendSortKey(nil, []byte(value.(string)))) }

// ExtremeJSON returns Greatest or Least for jsonb.
func ExtremeJSON(f *Function) *Function {
	return &Function{Name: f.Name, SeesNulls: true, Call: func(_ *Env, _ []schema.Type, args []any) (best any, _ error) {
		for _, arg := range args {
			if arg != nil && (best == nil || f == Greatest && sortKeyOf(arg) > sortKeyOf(best) || f == Least && sortKeyOf(arg) < sortKeyOf(best)) {
				best = arg
			}
		}
		return best, nil
	}}
}
