package syslog

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func framesOf(stream io.Reader) (frames []string) {
	eachFrame(stream, func(frame []byte, isSequel bool) {
		if isSequel {
			frames[len(frames)-1] += string(frame)
		} else {
			frames = append(frames, string(frame))
		}
	})
	return frames
}

func TestBothFramingsInOneStream(t *testing.T) {
	long := "<1>" + strings.Repeat("é", maxMessageBytes)
	require.Equal(t, []string{"<1>a\nb", "<1>c", "12 apples", "<1>python", long, long, "<1>cut"},
		framesOf(strings.NewReader(fmt.Sprintf("6 <1>a\nb<1>c\n12 apples\n<1>python\x00%s\n%d %s99 <1>cut", long, len(long), long))))
}

func FuzzFrames(f *testing.F) {
	f.Add("6 <1>a\nb<1>c\n12 apples\n99 <1>cut")
	f.Fuzz(func(t *testing.T, stream string) {
		frames := framesOf(strings.NewReader(stream))
		require.Equal(t, frames, framesOf(iotest.OneByteReader(strings.NewReader(stream))))
		require.Equal(t, strings.Count(stream, "x"), strings.Count(strings.Join(frames, ""), "x"), "only the framing is dropped")
	})
}
