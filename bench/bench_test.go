package main

import (
	"encoding/xml"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnswersIgnoreOnlyOrderAndTimeZone(t *testing.T) {
	now := time.Now()
	want := answerOf([][]any{{now, "a"}, {now, "b"}})
	require.Equal(t, want, answerOf([][]any{{now.UTC(), "b"}, {now.In(time.FixedZone("", 3600)), "a"}}))
	require.NotEqual(t, want, answerOf([][]any{{now, "a"}, {now.Add(time.Microsecond), "b"}}))
	require.NotEqual(t, want, answerOf([][]any{{now, "a"}, {now, "b"}, {now, "b"}}))
}

func TestTheChartHasEveryTime(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal(chart("a < b", []timing{{"x & y", 2500 * time.Microsecond, 600 * time.Millisecond, time.Second}}), &svg))
	require.Subset(t, svg.Texts, []string{"a < b", "x & y", "2.5 ms", "600 ms", "1000 ms"})
}
