package ingest

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/data/logline"
	"github.com/pgsearch/pgsearch/internal/data/unpack"
	"github.com/pgsearch/pgsearch/internal/pgerr"
)

type linesReply struct {
	Rows    int64    `json:"rows"`
	Untimed int64    `json:"untimed"`
	Notes   []string `json:"notes,omitempty"`
}

func (x *exchange) serveLines() {
	var reply linesReply
	receipt, err := x.store("lines", func(in *Intake) error { return x.decodeLines(in, &reply) })
	if err != nil {
		x.replyJSON(receipt.Status, map[string]any{"error": map[string]string{"sqlstate": pgerr.Code(err), "message": describe(err)}})
		return
	}
	reply.Rows = receipt.Rows
	x.replyJSON(http.StatusOK, reply)
}

func (x *exchange) decodeLines(in *Intake, reply *linesReply) error {
	options, err := x.lineOptions(in.Options())
	if err != nil {
		return pgerr.New(pgerrcode.InvalidParameterValue, "in the URL: %v", err)
	}
	texts, err := x.readTexts(in)
	if err != nil {
		return err
	}
	source, client := logline.AsText(x.request.URL.Query().Get("source")), x.client()
	for _, blocks := range texts {
		options.Reread = slices.Values(blocks)
		stream := logline.NewStream(options, func(e *logline.Entry) {
			if source != "" {
				in.Add(e, source)
			} else {
				in.Add(e, SourceOf(e, client))
			}
		})
		for i := 0; i < len(blocks) && in.err == nil; i++ {
			stream.Write(blocks[i])
		}
		stream.End()
		if reply.Untimed += stream.Untimed(); len(reply.Notes) == 0 {
			reply.Notes = stream.Doubts()
		}
	}
	return nil
}

func (x *exchange) lineOptions(o logline.Options) (_ logline.Options, err error) {
	query := x.request.URL.Query()
	o.IsTable = x.mediaType() == "text/csv" || x.mediaType() == "text/tab-separated-values"
	if query.Has("join") {
		if o.Join, err = strconv.ParseBool(cmp.Or(query.Get("join"), "true")); err != nil {
			return o, err
		}
	}
	if zone := query.Get("timezone"); zone != "" {
		if o.Zone, err = time.LoadLocation(zone); err != nil {
			return o, err
		}
	}
	o.Order, err = logline.ParseDateOrder(query.Get("date_order"))
	return o, err
}

// readTexts returns the blocks of each file in the body. All are read before any is parsed, so that too much is refused at once.
func (x *exchange) readTexts(in *Intake) (texts [][]string, _ error) {
	content, err := x.open(in, x.encoding() != "")
	if err == nil {
		content, err = decoded(in, content, x.encoding())
	}
	if err != nil {
		return nil, err
	}
	buffered := unpack.Buffered(content)
	if unpack.IsPacked(buffered) {
		if err := in.use(unpackingBytes); err != nil {
			return nil, err
		}
	}
	size := blockBytes
	if length := x.request.ContentLength; length >= 0 && length < blockBytes/8 {
		size /= 8
	}
	var total int64
	err = unpack.Each(buffered, maxBodyBytes*2, func(m unpack.Member) (err error) {
		var blocks []string
		readErr := unpack.Blocks(bounded{m.Content, &total}, size, func(block string) bool {
			blocks, err = append(blocks, block), in.use(len(block))
			return err == nil
		})
		if !m.IsBinary || m.Name == "" {
			texts = append(texts, blocks)
		}
		return cmp.Or(readErr, err)
	})
	if errors.Is(err, unpack.ErrTooLarge) {
		err = errTooLarge
	}
	return texts, asMalformed(err)
}
