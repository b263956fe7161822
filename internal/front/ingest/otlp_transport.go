package ingest

import (
	"encoding/binary"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protowire"
)

// grpcHeaderBytes come before a message: whether it is compressed, and its length.
const grpcHeaderBytes = 5

var grpcCodes = map[int]codes.Code{
	http.StatusOK: codes.OK, http.StatusBadRequest: codes.InvalidArgument, http.StatusForbidden: codes.PermissionDenied,
	http.StatusRequestEntityTooLarge: codes.ResourceExhausted, http.StatusServiceUnavailable: codes.Unavailable,
}

// serveOTLP answers in the form of the request: with an empty response, or a google.rpc.Status.
func (x *exchange) serveOTLP() {
	isJSON := x.mediaType() == "application/json"
	receipt, err := x.store("otlp", func(in *Intake) error {
		body, err := x.body(in, x.encoding())
		request := node{bytes: body}
		if err == nil && isJSON {
			request, err = jsonRoot(in, body)
		}
		if err != nil {
			return err
		}
		return decodeOTLP(in, request, x.client())
	})
	switch code := grpcCodes[receipt.Status]; {
	case isJSON && err == nil:
		x.reply(http.StatusOK, "application/json", []byte("{}"))
	case isJSON:
		x.replyJSON(receipt.Status, map[string]any{"code": uint32(code), "message": describe(err)})
	case err == nil:
		x.reply(http.StatusOK, "application/x-protobuf", nil)
	default:
		status := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), uint64(code))
		status = protowire.AppendString(protowire.AppendTag(status, 2, protowire.BytesType), describe(err))
		x.reply(receipt.Status, "application/x-protobuf", status)
	}
}

// serveGRPC is one unary call. A grpc.Server would read the message before it could be told to wait for memory.
func (x *exchange) serveGRPC() {
	receipt, err := x.store("otlp", func(in *Intake) error {
		body, err := x.grpcMessage(in)
		if err != nil {
			return err
		}
		return decodeOTLP(in, node{bytes: body}, x.client())
	})
	header := x.writer.Header()
	header.Set("Grpc-Accept-Encoding", "gzip,zstd")
	status := strconv.Itoa(int(grpcCodes[receipt.Status]))
	if err != nil {
		header.Set("Grpc-Status", status)
		header.Set("Grpc-Message", url.PathEscape(describe(err)))
		x.reply(http.StatusOK, "application/grpc", nil)
		return
	}
	header.Set("Trailer", "Grpc-Status")
	x.reply(http.StatusOK, "application/grpc", make([]byte, grpcHeaderBytes))
	header.Set("Grpc-Status", status)
}

func (x *exchange) grpcMessage(in *Intake) ([]byte, error) {
	content, err := x.open(in, false)
	if err != nil {
		return nil, err
	}
	var header [grpcHeaderBytes]byte
	if _, err := io.ReadFull(content, header[:]); err != nil {
		return nil, asMalformed(err)
	}
	length, encoding := int64(binary.BigEndian.Uint32(header[1:])), ""
	if length > maxBodyBytes {
		return nil, errTooLarge
	} else if header[0] != 0 {
		encoding = x.request.Header.Get("Grpc-Encoding")
	}
	message := &io.LimitedReader{R: content, N: length}
	if content, err = decoded(in, message, encoding); err != nil {
		return nil, err
	}
	body, err := readAll(in, content, length)
	if err == nil && message.N > 0 {
		err = malformed("the message is shorter than its header says")
	}
	return body, err
}
