package ingest

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/rawjson"
)

// greetings answer what shippers ask before they send, by the first part of the path. Filebeat refuses a version
// below its own up to 8.10, and Logstash one without an active licence.
var greetings = map[string]string{
	"": `{"name":"pgsearch","cluster_name":"pgsearch","cluster_uuid":"pgsearch","version":{"number":"8.19.0","build_flavor":"default",` +
		`"minimum_wire_compatibility_version":"7.17.0"},"tagline":"You Know, for Search"}`,
	"_license": `{"license":{"uid":"pgsearch","type":"basic","status":"active"}}`,
	"_xpack":   `{"license":{"uid":"pgsearch","type":"basic","mode":"basic","status":"active"},"features":{"ilm":{"available":false,"enabled":false}}}`,
	"_cluster": `{"cluster_name":"pgsearch","status":"green","timed_out":false}`,
	"_cat":     `[]`,
	"_nodes":   `{"nodes":{}}`,
}

// setUpPaths are where shippers put templates, policies and pipelines. Those have no meaning here.
var setUpPaths = []string{"_ilm", "_index_template", "_template", "_component_template", "_ingest", "_data_stream", "_alias", "_logstash"}

func (x *exchange) serveElastic(parts []string, sends bool) {
	first, index := "", ""
	if len(parts) > 0 {
		first = parts[0]
	}
	if !strings.HasPrefix(first, "_") {
		index = logline.AsText(first)
	}
	greeting, isGreeting := greetings[first]
	switch {
	case sends && len(parts) <= 3 && parts[len(parts)-1] == bulkPath:
		x.serveBulk(index)
	case sends && index != "" && len(parts) > 1 && (parts[1] == "_doc" || parts[1] == "_create"):
		x.serveDocument(index)
	case isGreeting && !sends:
		x.reply(http.StatusOK, "application/json", []byte(greeting))
	case slices.Contains(setUpPaths, first):
		x.reply(http.StatusOK, "application/json", []byte(`{"acknowledged":true}`))
	default:
		x.refuseElastic(http.StatusNotFound, "under /ingest/TABLE/ pgsearch takes _bulk, v1/logs and loki/api/v1/push; some senders need that last slash in their base URL")
	}
}

func (x *exchange) refuseElastic(status int, reason string) {
	kind := strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_")
	x.replyJSON(status, map[string]any{"error": map[string]string{"type": kind, "reason": reason}, "status": status})
}

func (x *exchange) text(in *Intake) (string, error) {
	body, err := x.body(in, x.encoding())
	if err == nil {
		err = in.use(len(body))
	}
	return strings.TrimPrefix(logline.AsText(string(body)), "\ufeff"), err
}

func (x *exchange) serveDocument(index string) {
	receipt, err := x.store("elasticsearch", func(in *Intake) error {
		document, err := x.text(in)
		if err == nil {
			(&bulkDecoder{in: in, parser: logline.NewParser(in.Options()), client: x.client()}).add(strings.TrimSpace(document), index, "")
		}
		return err
	})
	if err != nil {
		x.refuseElastic(receipt.Status, describe(err))
		return
	}
	x.replyJSON(http.StatusCreated, map[string]string{"_index": index, "result": "created"})
}

// bulkActions are in the order of action's values. The first two add a document.
var bulkActions = []string{"index", "create", "update", "delete"}

type action uint8

const updateAction, deleteAction action = 2, 3

// serveBulk answers compactly and in this order, since Vector and Fluent Bit look for exact bytes.
func (x *exchange) serveBulk(index string) {
	started := time.Now()
	var actions []action
	receipt, err := x.store("elasticsearch", func(in *Intake) error {
		body, err := x.text(in)
		if err == nil {
			actions, err = decodeBulk(in, body, index, x.client())
		}
		return err
	})
	if err != nil {
		x.refuseElastic(receipt.Status, describe(err))
		return
	}
	x.writer.Header().Set("Content-Type", "application/json")
	out := bufio.NewWriter(x.writer)
	fmt.Fprintf(out, `{"took":%d,"errors":%t,"items":[`, time.Since(started).Milliseconds(), receipt.Rows < int64(len(actions)))
	for i, a := range actions {
		outcome := `":{"status":201,"result":"created"}}`
		if a >= updateAction {
			outcome = `":{"status":400,"error":{"type":"illegal_argument_exception","reason":"pgsearch only appends: use index or create"}}}`
		}
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.WriteString(`{"` + bulkActions[a] + outcome)
	}
	_, _ = out.WriteString("]}")
	_ = out.Flush() // a sender that has left will send again
}

type bulkDecoder struct {
	in     *Intake
	parser *logline.Parser
	client string
	entry  logline.Entry
}

// decodeBulk reads lines that name an action, each but delete followed by a document.
func decodeBulk(in *Intake, body, defaultIndex, client string) (actions []action, _ error) {
	d := &bulkDecoder{in: in, parser: logline.NewParser(in.Options()), client: client}
	number := 0
	next := func() (line string) {
		for line == "" && body != "" {
			line, body, _ = strings.Cut(body, "\n")
			line, number = strings.TrimSpace(line), number+1
		}
		return line
	}
	for line := next(); line != "" && in.err == nil; line = next() {
		which, target := -1, gjson.Result{}
		if rawjson.Valid(line) {
			gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
				which, target = slices.Index(bulkActions, key.Str), value
				return false
			})
		}
		if which < 0 {
			return nil, malformed("line %d names no action: expected index or create", number)
		}
		if actions = append(actions, action(which)); action(which) == deleteAction {
			continue
		}
		if document := next(); document == "" {
			return nil, malformed("the last action has no document")
		} else if action(which) != updateAction {
			d.add(document, cmp.Or(logline.AsText(target.Get("_index").Str), defaultIndex), logline.AsText(target.Get("_id").String()))
		}
	}
	return actions, nil
}

func (d *bulkDecoder) add(document, index, id string) {
	e := &d.entry
	e.Reset()
	e.Add("_index", index)
	e.Add("_id", id)
	d.parser.Parse(document, e)
	e.IsFlawed = e.IsFlawed || !strings.HasPrefix(document, "{")
	d.in.Add(e, SourceOf(e, cmp.Or(index, d.client)))
}
