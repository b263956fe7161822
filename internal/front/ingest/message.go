package ingest

import (
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/rawjson"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

// node is a value in a protobuf message, or in its JSON form. Messages are walked where they lie: decoded whole,
// a body could take fifty times its size, and one bad field would fail all its records.
type node struct {
	isJSON bool
	json   gjson.Result
	bytes  []byte
	number uint64
}

// fieldNames has a message's JSON names, by field number.
type fieldNames []string

// walker remembers the first damage that it meets.
type walker struct{ err error }

// each visits the known fields of a message, and each element of one that is repeated.
func (w *walker) each(message node, names fieldNames, visit func(name string, value node)) {
	if message.isJSON {
		message.json.ForEach(func(key, value gjson.Result) bool {
			for _, name := range names {
				if name == key.Str && name != "" && value.Type != gjson.Null {
					w.eachElement(value, func(element gjson.Result) { visit(name, node{isJSON: true, json: element}) })
				}
			}
			return w.err == nil
		})
		return
	}
	for rest := message.bytes; len(rest) > 0 && w.err == nil; {
		var value node
		number, kind, n := protowire.ConsumeTag(rest)
		if n >= 0 {
			switch rest = rest[n:]; kind {
			case protowire.BytesType:
				value.bytes, n = protowire.ConsumeBytes(rest)
			case protowire.VarintType:
				value.number, n = protowire.ConsumeVarint(rest)
			case protowire.Fixed64Type:
				value.number, n = protowire.ConsumeFixed64(rest)
			default:
				n = protowire.ConsumeFieldValue(number, kind, rest)
			}
		}
		if n < 0 {
			w.err = malformed("the body is not the protobuf message of this route: %v", protowire.ParseError(n))
			return
		}
		if rest = rest[n:]; int(number) < len(names) && names[number] != "" {
			visit(names[number], value)
		}
	}
}

func (w *walker) eachElement(value gjson.Result, visit func(gjson.Result)) {
	if !value.IsArray() {
		visit(value)
		return
	}
	value.ForEach(func(_, element gjson.Result) bool {
		visit(element)
		return w.err == nil
	})
}

func (n node) text() string {
	switch {
	case !n.isJSON:
		return logline.AsText(string(n.bytes))
	case n.json.Type == gjson.String:
		return logline.AsText(n.json.Str)
	}
	return logline.AsText(n.json.Raw)
}

// unsigned takes a JSON number or its digits in a string. JavaScript writes large ones as floats.
func (n node) unsigned() (uint64, bool) {
	if !n.isJSON {
		return n.number, true
	}
	if number, err := strconv.ParseUint(n.text(), 10, 64); err == nil {
		return number, true
	}
	return uint64(n.json.Num), n.json.Type == gjson.Number && 0 <= n.json.Num && n.json.Num < 1<<64
}

// jsonRoot takes a body that must be a JSON object.
func jsonRoot(in *Intake, body []byte) (node, error) {
	if err := in.use(len(body)); err != nil {
		return node{}, err
	}
	text := strings.TrimPrefix(string(body), "\ufeff")
	if root := gjson.Parse(text); len(body) == 0 || rawjson.Valid(text) && root.IsObject() {
		return node{isJSON: true, json: root}, nil
	}
	return node{}, malformed("the body is not a JSON object")
}

// add appends a field, within the limit.
func (w *walker) add(fields []logline.Pair, field logline.Pair) []logline.Pair {
	if len(fields) >= maxAttributes {
		w.err = pgerr.New(pgerrcode.ProgramLimitExceeded, "a record may have %d attributes", maxAttributes)
	}
	return append(fields, field)
}

// keepFlawed keeps a value that is not what its field should hold.
func (w *walker) keepFlawed(e *logline.Entry, name, text string) {
	e.Fields, e.IsFlawed = w.add(e.Fields, logline.Pair{Name: name, Value: text}), true
}
