// Package unpack finds the texts in a file that may be compressed, an archive, or in UTF-16.
package unpack

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxDepth allows for compressed logs in a compressed archive in another.
	maxDepth = 5
	// maxWindowBytes is what zstd's own program takes unless it is told otherwise.
	maxWindowBytes = 128 << 20
)

// Member is a text in an input: all of it, or a file in an archive.
type Member struct {
	// Name and Written are set in an archive.
	Name    string
	Written time.Time
	// IsBinary says that its start does not look like text.
	IsBinary bool
	Content  io.Reader
}

// compressions are known by their first bytes, in which ? is any. bzip2's magic alone could start a line of text.
var compressions = map[string]func(io.Reader) (io.Reader, error){
	"\x1f\x8b":         func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	"\x28\xb5\x2f\xfd": newZstdReader,
	"\x50\x2a\x4d\x18": newZstdReader, // pzstd starts with a frame to skip
	"\xfd7zXZ\x00":     func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) },
	"BZh?1AY&SY":       infallible(bzip2.NewReader),
	"BZh?\x17rE8P\x90": infallible(bzip2.NewReader), // empty
	"\x04\x22\x4d\x18": infallible(lz4.NewReader),
}

// A decoder without goroutines needs no closing.
func newZstdReader(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
}

func infallible[R io.Reader](open func(io.Reader) R) func(io.Reader) (io.Reader, error) {
	return func(r io.Reader) (io.Reader, error) { return open(r), nil }
}

// otherFormats says what to do with files that would otherwise be loaded as gibberish.
var otherFormats = map[string]string{
	"PK\x03\x04":         "it is a zip file or a spreadsheet: pipe it through unzip -p, or save it as CSV",
	"7z\xbc\xaf\x27\x1c": "it is a 7z archive: pipe it through 7z x -so",
	"LPKSHHRH":           "it is one of the journal's own files: pipe in journalctl -o json --file FILE",
	"PAR1\x15":           "it is a Parquet file: use CREATE TABLE … USING PARQUET LOCATION",
}

// refusal is content that cannot be read.
type refusal string

func (r refusal) Read([]byte) (int, error) { return 0, errors.New(string(r)) }

// startsWith reads only as far as it must, since a pipe may have nothing more for a long time.
func startsWith(r *bufio.Reader, magic string) bool {
	for i := range len(magic) {
		if head, _ := r.Peek(i + 1); len(head) <= i || head[i] != magic[i] && magic[i] != '?' {
			return false
		}
	}
	return true
}

func isTar(r *bufio.Reader) bool {
	const magicAt, magic = 257, "ustar"
	if head, _ := r.Peek(r.Buffered()); bytes.IndexByte(head[:min(len(head), magicAt)], 0) < 0 { // no name that is padded
		return false
	}
	head, _ := r.Peek(magicAt + len(magic))
	return len(head) > magicAt && string(head[magicAt:]) == magic
}

// IsPacked reports whether what follows is compressed or an archive.
func IsPacked(r *bufio.Reader) bool {
	for magic := range compressions {
		if startsWith(r, magic) {
			return true
		}
	}
	return isTar(r)
}

// Each visits the texts of an input, as UTF-8. With a limit above 0, it fails with ErrTooLarge once
// decompression has given more bytes than that, whether they are of a text or not.
func Each(raw io.Reader, limit int64, visit func(Member) error) error {
	u := &unpacker{visit: visit, limit: limit}
	return u.unpack(raw, Member{}, 0)
}

// ErrTooLarge is the error of Each past its limit.
var ErrTooLarge = errors.New("it unpacks to too much")

type unpacker struct {
	visit           func(Member) error
	limit, inflated int64
}

// inflating counts what a decompressor gives.
type inflating struct {
	io.Reader
	*unpacker
}

func (i inflating) Read(p []byte) (int, error) {
	if i.limit > 0 && i.inflated > i.limit {
		return 0, ErrTooLarge
	}
	n, err := i.Reader.Read(p)
	i.inflated += int64(n)
	return n, err
}

// sticky repeats an error, which a look ahead may have been the first to meet.
type sticky struct {
	io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
	}
	return n, s.err
}

// Buffered returns a reader in which one can look ahead without losing an error.
func Buffered(raw io.Reader) *bufio.Reader { return bufio.NewReader(&sticky{Reader: raw}) }

func (u *unpacker) unpack(raw io.Reader, outer Member, depth int) error {
	r := Buffered(raw)
	first, err := r.Peek(1)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	case depth > maxDepth:
		return fmt.Errorf("it is packed more than %d times over", maxDepth)
	}
	mayHaveMark := first[0] >= utf8.RuneSelf
	for magic, open := range compressions {
		if startsWith(r, magic) {
			inner, err := open(r)
			if err != nil {
				return err
			}
			return u.unpack(inflating{inner, u}, outer, depth+1)
		}
	}
	if isTar(r) {
		return u.unpackTar(r, outer, depth)
	}
	for magic, advice := range otherFormats {
		if startsWith(r, magic) {
			outer.Content, outer.IsBinary = refusal(advice), true
			return u.visit(outer)
		}
	}
	// The decoder would hold back a first line that is shorter than a byte order mark.
	if mayHaveMark {
		r = Buffered(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		if _, err := r.Peek(1); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	// A log that was truncated under its writer starts with NULs.
	head, _ := r.Peek(r.Buffered())
	text := bytes.TrimLeft(head, "\x00")
	outer.Content, outer.IsBinary = r, len(text) == 0 && len(head) > 0 || bytes.Count(text, []byte{0}) > len(text)/8
	return u.visit(outer)
}

func (u *unpacker) unpackTar(raw io.Reader, outer Member, depth int) error {
	for archive := tar.NewReader(raw); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, raw) // the checksum of a compressed one comes after its end
			return err
		} else if err != nil {
			return err
		}
		if !header.FileInfo().Mode().IsRegular() || strings.HasPrefix(path.Base(header.Name), ".") {
			continue
		}
		if err := u.unpack(archive, Member{Name: path.Join(outer.Name, header.Name), Written: header.ModTime}, depth+1); err != nil {
			return err
		}
	}
}

// Blocks passes on a text as soon as it comes, until visit returns false.
func Blocks(content io.Reader, size int, visit func(string) bool) error {
	for buffer := make([]byte, size); ; {
		n, err := content.Read(buffer)
		if n > 0 && !visit(string(buffer[:n])) || errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
