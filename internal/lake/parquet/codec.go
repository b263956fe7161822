package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/DataDog/zstd"
	"github.com/andybalholm/brotli"
	"github.com/jackc/pgerrcode"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/pgsearch/pgsearch/internal/pgerr"
)

var errWrongSize = errors.New("its size differs from what its header says")

// decompress fills dst exactly.
func decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	n := len(dst)
	switch {
	case len(dst) == 0:
	case codec == format.Uncompressed:
		n = len(src)
		copy(dst, src)
	case codec == format.Zstd:
		n, err = decompressZstd(dst, src)
	case codec == format.Snappy:
		if n, err = snappy.DecodedLen(src); n == len(dst) {
			_, err = snappy.Decode(dst, src)
		}
	case codec == format.Gzip:
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			err = readExactly(dst, r)
		}
	case codec == format.Brotli:
		err = readExactly(dst, brotli.NewReader(bytes.NewReader(src)))
	case codec == format.Lz4 && decompressHadoopLZ4(dst, src):
	case codec == format.Lz4 || codec == format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return pgerr.New(pgerrcode.FeatureNotSupported, "compression codec %d (%s) is not supported", codec, codec)
	}
	if err == nil && n != len(dst) {
		err = errWrongSize
	}
	if err != nil {
		return damaged("a page does not decompress: %v", err)
	}
	return nil
}

func decompressZstd(dst, src []byte) (int, error) {
	if len(src) == 0 {
		return 0, io.ErrUnexpectedEOF
	}
	context := zstdContexts.Get().(zstd.Ctx)
	defer zstdContexts.Put(context)
	return context.DecompressInto(dst, src)
}

// decompressZstdStart fills dst with the beginning of what src holds.
func decompressZstdStart(dst, src []byte) error {
	r := zstd.NewReader(bytes.NewReader(src))
	defer r.Close()
	if _, err := io.ReadFull(r, dst); err != nil {
		return damaged("a page does not decompress: %v", err)
	}
	return nil
}

var zstdContexts = sync.Pool{New: func() any { return zstd.NewCtx() }}

// readExactly also reads the end of the stream, where its checksum is verified.
func readExactly(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	switch _, err := io.ReadFull(r, make([]byte, 1)); {
	case err == nil:
		return errWrongSize
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

// decompressHadoopLZ4 reports whether src had Hadoop's framing, which some writers use under the
// codec LZ4 and others do not. A frame is its decompressed size, then blocks that each follow
// their compressed size; sizes take four bytes, big-endian.
func decompressHadoopLZ4(dst, src []byte) bool {
	nextSize := func() int {
		if len(src) < 4 {
			return maxPageBytes + 1
		}
		size := binary.BigEndian.Uint32(src)
		src = src[4:]
		return int(size)
	}
	for len(src) > 0 {
		size := nextSize()
		if size > len(dst) {
			return false
		}
		for frame := dst[:size]; len(frame) > 0; {
			stored := nextSize()
			if stored > len(src) {
				return false
			}
			n, err := lz4.UncompressBlock(src[:stored], frame)
			if err != nil {
				return false
			}
			frame, src = frame[n:], src[stored:]
		}
		dst = dst[size:]
	}
	return len(dst) == 0
}
