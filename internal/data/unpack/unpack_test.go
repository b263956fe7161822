package unpack

import (
	"archive/tar"
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
)

func packed(t testing.TB, format, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zstd":
		w, err = zstd.NewWriter(&out)
	case "xz":
		w, err = xz.NewWriter(&out)
	default:
		w = lz4.NewWriter(&out)
	}
	require.NoError(t, err)
	_, err = io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func archived(t testing.TB, namesAndTexts ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i := 0; i < len(namesAndTexts); i += 2 {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: namesAndTexts[i], Size: int64(len(namesAndTexts[i+1]))}))
		_, err := io.WriteString(w, namesAndTexts[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func texts(raw io.Reader, limit int64) (found []string, _ error) {
	err := Each(raw, limit, func(m Member) error {
		text, err := io.ReadAll(m.Content)
		found = append(found, m.Name+":"+string(text))
		return err
	})
	return found, err
}

// bzipped is "hi\n". Go has no writer of the format.
const bzipped = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x1d\x5e\x59\xd5\x00\x00\x00\xc1\x00\x00\x10\x00\x60\x20\x00\x21\x98\x19\x84\x61\x77\x24\x53\x85\x09\x01\xd5\xe5\x9d\x50"

func TestEveryCompressionGivesItsTextOrAnError(t *testing.T) {
	files := []string{bzipped}
	for _, format := range []string{"gzip", "zstd", "xz", "lz4"} {
		files = append(files, packed(t, format, "hi\n"))
	}
	for _, file := range files {
		found, err := texts(iotest.OneByteReader(strings.NewReader(file)), 0)
		require.NoError(t, err)
		require.Equal(t, []string{":hi\n"}, found)

		found, err = texts(strings.NewReader(file+file), 0)
		require.NoError(t, err)
		require.Equal(t, []string{":hi\nhi\n"}, found, "files that were put together")

		for end := len(file) / 2; end < len(file); end++ {
			if found, err = texts(strings.NewReader(file[:end]), 0); err == nil {
				require.Equal(t, []string{":hi\n"}, found, "%q cut at %d", file, end)
			}
		}
	}
}

func TestArchivesGiveEachFile(t *testing.T) {
	inner := archived(t, "c.log", "\xff\xfec\x00")
	found, err := texts(strings.NewReader(packed(t, "zstd", archived(t,
		"a.log", "\ufeffa", "._a.log", "macOS's", "empty", "", "old/b.gz", packed(t, "gzip", "b"), "more.tar", inner))), 0)
	require.NoError(t, err)
	require.Equal(t, []string{"a.log:a", "old/b.gz:b", "more.tar/c.log:c"}, found)
}

func TestWhatCannotBeReadIsRefusedByName(t *testing.T) {
	_, err := texts(strings.NewReader("PK\x03\x04rest"), 0)
	require.ErrorContains(t, err, "zip file")

	_, err = texts(strings.NewReader(packed(t, "gzip", strings.Repeat("x", 1<<20))), 1<<10)
	require.ErrorIs(t, err, ErrTooLarge)

	file := "x"
	for range maxDepth + 1 {
		file = packed(t, "gzip", file)
	}
	_, err = texts(strings.NewReader(file), 0)
	require.ErrorContains(t, err, "times over")
}
