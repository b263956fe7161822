package ingest

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pgsearch/pgsearch/internal/data/logline"
)

// The messages of opentelemetry/proto/logs/v1/logs.proto and common/v1/common.proto.
var (
	requestFields      = fieldNames{1: "resourceLogs"}
	resourceLogsFields = fieldNames{1: "resource", 2: "scopeLogs"}
	resourceFields     = fieldNames{1: "attributes"}
	scopeLogsFields    = fieldNames{1: "scope", 2: "logRecords"}
	scopeFields        = fieldNames{1: "name", 2: "version", 3: "attributes"}
	recordFields       = fieldNames{
		1: "timeUnixNano", 2: "severityNumber", 3: "severityText", 5: "body", 6: "attributes", 9: "traceId", 10: "spanId",
		11: "observedTimeUnixNano", 12: "eventName",
	}
	keyValueFields = fieldNames{1: "key", 2: "value"}
	anyValueFields = fieldNames{1: "stringValue", 2: "boolValue", 3: "intValue", 4: "doubleValue", 5: "arrayValue", 6: "kvlistValue", 7: "bytesValue"}
	listFields     = fieldNames{1: "values"}
)

type otlpDecoder struct {
	walker
	in     *Intake
	parser *logline.Parser
	client string
	entry  logline.Entry
}

func decodeOTLP(in *Intake, request node, client string) error {
	d := &otlpDecoder{in: in, parser: logline.NewParser(in.Options()), client: client}
	d.each(request, requestFields, func(_ string, logs node) { d.resourceLogs(logs) })
	return d.err
}

// resourceLogs walks twice, since the resource may come after its records.
func (d *otlpDecoder) resourceLogs(logs node) {
	var resource logline.Entry
	d.each(logs, resourceLogsFields[:2], func(_ string, value node) {
		d.each(value, resourceFields, func(_ string, pair node) { resource.Fields = d.add(resource.Fields, d.attribute(pair, 0)) })
	})
	source := resource.Field("service.name")
	if source == "" || strings.HasPrefix(source, "unknown_service") { // which SDKs say unless they are told
		source = cmp.Or(resource.Field("k8s.container.name", "container.name", "host.name"), source)
	}
	d.each(logs, resourceLogsFields, func(name string, value node) {
		if name == "scopeLogs" {
			d.scopeLogs(value, resource.Fields, source)
		}
	})
}

func (d *otlpDecoder) scopeLogs(logs node, resource []logline.Pair, source string) {
	var scope []logline.Pair
	d.each(logs, scopeLogsFields[:2], func(_ string, value node) {
		d.each(value, scopeFields, func(name string, value node) {
			if name == "attributes" {
				scope = d.add(scope, d.attribute(value, 0))
			} else if text := value.text(); text != "" {
				scope = d.add(scope, logline.Pair{Name: "otel.scope." + name, Value: text})
			}
		})
	})
	d.each(logs, scopeLogsFields, func(name string, record node) {
		if name != "logRecords" {
			return
		}
		e := &d.entry
		e.Reset()
		body, observed := d.record(record, e)
		e.Fields = append(append(e.Fields, scope...), resource...)
		if d.parser.Parse(body, e); e.Time.IsZero() {
			e.Time = observed
		}
		if source != "" {
			d.in.Add(e, source)
		} else {
			d.in.Add(e, SourceOf(e, d.client))
		}
		d.err = cmp.Or(d.err, d.in.err)
	})
}

func (d *otlpDecoder) record(record node, e *logline.Entry) (body string, observed time.Time) {
	var severity string
	d.each(record, recordFields, func(name string, value node) {
		switch name {
		case "timeUnixNano":
			e.Time = d.time(name, value)
		case "observedTimeUnixNano":
			observed = d.time(name, value)
		case "severityNumber":
			if number, ok := value.unsigned(); ok {
				severity = logline.LevelOfSeverity(int(min(number, math.MaxInt8)))
			} else if named, ok := strings.CutPrefix(value.text(), "SEVERITY_NUMBER_"); ok { // protobuf's usual JSON
				severity = strings.TrimSuffix(strings.ToLower(strings.TrimRight(named, "234")), "unspecified")
			} else {
				d.keepFlawed(e, name, value.text())
			}
		case "severityText":
			e.Level = logline.SpellLevel(value.text())
		case "body":
			if content := d.value(value, 0); content != null {
				body = content.Value
			}
		case "attributes":
			e.Fields = d.add(e.Fields, d.attribute(value, 0))
		case "traceId":
			d.id("trace_id", value, 16)
		case "spanId":
			d.id("span_id", value, 8)
		case "eventName":
			if text := value.text(); text != "" {
				e.Fields = d.add(e.Fields, logline.Pair{Name: "otel.event.name", Value: text})
			}
		}
	})
	e.Level = cmp.Or(e.Level, severity)
	return body, observed
}

// time is zero if it is unknown.
func (d *otlpDecoder) time(name string, value node) time.Time {
	nanos, ok := value.unsigned()
	if !ok {
		d.keepFlawed(&d.entry, name, value.text())
	}
	if !ok || nanos == 0 {
		return time.Time{}
	}
	return time.Unix(int64(nanos/1e9), int64(nanos%1e9))
}

// id leaves out one of only zeros, which means none. In JSON, ids are hex and not base64.
func (d *otlpDecoder) id(name string, value node, size int) {
	text := hex.EncodeToString(value.bytes)
	if value.isJSON {
		text = value.text()
	}
	if strings.Trim(text, "0") == "" {
		return
	} else if _, err := hex.DecodeString(text); err != nil || len(text) != 2*size {
		d.keepFlawed(&d.entry, name, text)
		return
	}
	d.entry.Fields = d.add(d.entry.Fields, logline.Pair{Name: name, Value: strings.ToLower(text)})
}

var null = logline.Pair{Value: "null", IsJSON: true}

func (d *otlpDecoder) attribute(pair node, depth int) logline.Pair {
	attribute, key := null, ""
	d.each(pair, keyValueFields, func(name string, value node) {
		if name == "key" {
			key = value.text()
		} else {
			attribute = d.value(value, depth)
		}
	})
	attribute.Name = key
	return attribute
}

func (d *otlpDecoder) value(anyValue node, depth int) logline.Pair {
	result := null
	if depth > maxValueDepth || anyValue.isJSON && !anyValue.json.IsObject() {
		d.entry.IsFlawed = true
		return logline.Pair{Value: anyValue.text()}
	}
	d.each(anyValue, anyValueFields, func(kind string, value node) {
		switch {
		case kind == "arrayValue":
			list := []byte("[")
			d.each(value, listFields, func(_ string, element node) { list = append(d.value(element, depth+1).AppendValue(list), ',') })
			result = logline.Pair{Value: strings.TrimSuffix(string(list), ",") + "]", IsJSON: true}
		case kind == "kvlistValue":
			var object logline.Entry
			d.each(value, listFields, func(_ string, pair node) { object.Fields = d.add(object.Fields, d.attribute(pair, depth+1)) })
			object.SeparateFields()
			result = logline.Pair{Value: string(logline.AppendObject(nil, object.Fields)), IsJSON: true}
		case value.isJSON:
			result = d.scalarOfJSON(kind, value.text())
		default:
			result = scalarOfProtobuf(kind, value)
		}
	})
	return result
}

func (d *otlpDecoder) scalarOfJSON(kind, text string) logline.Pair {
	switch kind {
	case "boolValue":
		if text == "true" || text == "false" {
			return logline.Pair{Value: text, IsJSON: true}
		}
	case "intValue":
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return logline.Pair{Value: strconv.FormatInt(n, 10), IsJSON: true}
		}
	case "doubleValue":
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return floatAttribute(f)
		}
	default:
		return logline.Pair{Value: text}
	}
	d.entry.IsFlawed = true
	return logline.Pair{Value: text}
}

func scalarOfProtobuf(kind string, value node) logline.Pair {
	switch kind {
	case "boolValue":
		return logline.Pair{Value: strconv.FormatBool(value.number != 0), IsJSON: true}
	case "intValue":
		return logline.Pair{Value: strconv.FormatInt(int64(value.number), 10), IsJSON: true}
	case "doubleValue":
		return floatAttribute(math.Float64frombits(value.number))
	case "bytesValue":
		return logline.Pair{Value: base64.StdEncoding.EncodeToString(value.bytes)}
	}
	return logline.Pair{Value: value.text()}
}

// floatAttribute is text if JSON has no such number.
func floatAttribute(f float64) logline.Pair {
	return logline.Pair{Value: strconv.FormatFloat(f, 'g', -1, 64), IsJSON: !math.IsNaN(f) && !math.IsInf(f, 0)}
}
