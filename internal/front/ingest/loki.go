package ingest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/logline"
)

// The messages of Loki's push.proto.
var (
	pushFields      = fieldNames{1: "streams"}
	streamFields    = fieldNames{1: "labels", 2: "entries"}
	entryFields     = fieldNames{1: "timestamp", 2: "line", 3: "structuredMetadata"}
	pairFields      = fieldNames{1: "name", 2: "value"}
	timestampFields = fieldNames{1: "seconds", 2: "nanos"}
)

func (x *exchange) serveLoki() {
	receipt, err := x.store("loki", func(in *Intake) error {
		isJSON, encoding := x.mediaType() == "application/json", x.encoding()
		if encoding == "snappy" && !isJSON { // the protobuf form is always so, whether it says it or not
			encoding = ""
		}
		body, err := x.body(in, encoding)
		if err != nil {
			return err
		}
		return decodeLoki(in, body, isJSON, x.request.Header.Get("X-Scope-OrgID"), x.client())
	})
	if err != nil {
		http.Error(x.writer, describe(err), receipt.Status)
		return
	}
	x.writer.WriteHeader(http.StatusNoContent)
}

type lokiDecoder struct {
	walker
	in             *Intake
	parser         *logline.Parser
	tenant, client string
	// labels has those of the stream as its fields.
	labels, entry logline.Entry
}

func decodeLoki(in *Intake, body []byte, isJSON bool, tenant, client string) (err error) {
	d := &lokiDecoder{in: in, parser: logline.NewParser(in.Options()), tenant: logline.AsText(tenant), client: client}
	request, stream := node{}, d.protobufStream
	if isJSON {
		request, err = jsonRoot(in, body)
		if stream = d.jsonStream; err == nil && len(body) > 0 && !request.json.Get("streams").IsArray() {
			err = malformed(`the body has no list of "streams"`)
		}
	} else if len(body) > 0 {
		request.bytes, err = unsnappy(in, body)
	}
	if err != nil {
		return err
	}
	d.each(request, pushFields, func(_ string, value node) {
		d.labels.Reset()
		stream(value)
	})
	return d.err
}

func (d *lokiDecoder) protobufStream(stream node) {
	d.each(stream, streamFields[:2], func(_ string, labels node) { d.parseLabels(labels.text()) })
	d.each(stream, streamFields, func(name string, entry node) {
		if name != "entries" {
			return
		}
		var line string
		d.entry.Reset()
		d.each(entry, entryFields, func(name string, value node) {
			switch name {
			case "timestamp":
				parts := map[string]int64{}
				d.each(value, timestampFields, func(name string, part node) { parts[name] = int64(part.number) })
				d.setTime(parts["seconds"], parts["nanos"])
			case "line":
				line = value.text()
			default:
				pair := map[string]string{}
				d.each(value, pairFields, func(name string, part node) { pair[name] = part.text() })
				d.entry.Fields = d.add(d.entry.Fields, logline.Pair{Name: pair["name"], Value: pair["value"]})
			}
		})
		d.finish(line)
	})
}

func (d *lokiDecoder) setTime(seconds, nanos int64) {
	const year9999 = 253_370_764_800
	if at := time.Unix(seconds, nanos); seconds < 0 || seconds >= year9999 || at.Unix() < 0 || at.Unix() >= year9999 {
		d.keepFlawed(&d.entry, "timestamp", strconv.FormatInt(seconds, 10))
	} else if seconds != 0 || nanos != 0 {
		d.entry.Time = at
	}
}

// parseLabels reads {a="b", c="d"}.
func (d *lokiDecoder) parseLabels(text string) {
	rest := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "{"), "}")
	for rest = strings.TrimSpace(rest); rest != "" && d.err == nil; rest = strings.TrimLeft(rest, ", ") {
		name, quoted, _ := strings.Cut(rest, "=")
		quoted = strings.TrimSpace(quoted)
		literal, err := strconv.QuotedPrefix(quoted)
		if err != nil {
			d.keepFlawed(&d.labels, "labels", text)
			return
		}
		value, _ := strconv.Unquote(literal) // it has just been checked
		d.labels.Fields = d.add(d.labels.Fields, logline.Pair{Name: strings.Trim(name, ` "`), Value: logline.AsText(value)})
		rest = quoted[len(literal):]
	}
}

// jsonStream reads {"stream": {labels}, "values": [["nanoseconds", "line", {metadata}], …]}.
func (d *lokiDecoder) jsonStream(stream node) {
	values := stream.json.Get("values")
	if !values.IsArray() && (values.Type != gjson.Null || stream.json.Get("entries").Exists() || !stream.json.IsObject()) {
		d.err = malformed(`a stream has no list of "values"`)
		return
	}
	d.addMembers(&d.labels, stream.json.Get("stream"))
	values.ForEach(func(_, value gjson.Result) bool {
		d.entry.Reset()
		line := value.Get("1")
		if !value.IsArray() || !line.Exists() {
			d.entry.IsFlawed, line = true, value
		} else if stamp := (node{isJSON: true, json: value.Get("0")}); !d.readStamp(stamp) {
			d.keepFlawed(&d.entry, "timestamp", stamp.text())
		}
		if metadata := value.Get("2"); value.IsArray() {
			d.addMembers(&d.entry, metadata)
		}
		d.finish(node{isJSON: true, json: line}.text())
		return d.err == nil
	})
}

// readStamp also takes the seconds and milliseconds that hand-written clients send.
func (d *lokiDecoder) readStamp(stamp node) bool {
	if at, ok := logline.ParseEpoch(stamp.text()); ok {
		d.entry.Time = at
		return true
	}
	nanos, ok := stamp.unsigned()
	if ok {
		d.setTime(int64(nanos/1e9), int64(nanos%1e9))
	}
	return ok
}

func (d *lokiDecoder) addMembers(e *logline.Entry, object gjson.Result) {
	if object.Type == gjson.Null {
		return
	}
	text, ok := logline.CleanJSON(logline.AsText(object.Raw))
	if !ok || !object.IsObject() {
		d.keepFlawed(e, "labels", logline.AsText(object.Raw))
		return
	}
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		e.Fields = d.add(e.Fields, logline.PairOf(key.Str, value))
		return d.err == nil
	})
}

func (d *lokiDecoder) finish(line string) {
	e := &d.entry
	e.Fields, e.IsFlawed = append(e.Fields, d.labels.Fields...), e.IsFlawed || d.labels.IsFlawed
	e.Add("tenant", d.tenant)
	if level := e.Field("level", "severity", "detected_level"); level != "unknown" {
		e.Level = logline.SpellLevel(level)
	}
	d.parser.Parse(line, e)
	source := d.labels.Field(sourceNames...)
	if source == "" {
		source = SourceOf(e, d.client)
	}
	d.in.Add(e, source)
	d.err = cmp.Or(d.err, d.in.err)
}
