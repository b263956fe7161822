package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"time"
)

// The chart's measures, in pixels.
const (
	chartWidth  = 860
	labelWidth  = 230
	plotWidth   = 540
	headHeight  = 70
	barHeight   = 12
	groupHeight = 3*barHeight + 14
	footHeight  = 28
)

// The axis starts below the fastest possible round trip.
const axisStart = 100 * time.Microsecond

var series = [3]struct{ name, color string }{
	{"pgsearch", "#0b6bcb"}, {"without its index", "#9cc3ea"}, {"DuckDB", "#8a8f98"},
}

// chart draws the timings as an SVG image of bars on a logarithmic axis.
func chart(title string, timings []timing) []byte {
	slowest := 10 * axisStart
	for _, t := range timings {
		slowest = max(slowest, t.indexed, t.scanned, t.duckDB)
	}
	length := func(d time.Duration) float64 {
		return max(1, plotWidth*math.Log(float64(d)/float64(axisStart))/math.Log(float64(slowest)/float64(axisStart)))
	}
	bottom := headHeight + groupHeight*len(timings)

	var svg bytes.Buffer
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">`, chartWidth, bottom+footHeight)
	add(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	add(`<text x="16" y="26" font-size="16" font-weight="bold">%s</text>`, html.EscapeString(title))
	for i, s := range series {
		x := labelWidth + 160*i
		add(`<rect x="%d" y="42" width="12" height="12" fill="%s"/><text x="%d" y="53">%s</text>`, x, s.color, x+18, s.name)
	}
	for tick := axisStart; tick <= slowest; tick *= 10 {
		x := labelWidth + length(tick)
		add(`<path d="M%.1f %dV%d" stroke="#e1e4e8"/>`, x, headHeight-4, bottom)
		add(`<text x="%.1f" y="%d" text-anchor="middle" font-size="11">%g ms</text>`, x, bottom+16, tick.Seconds()*1000)
	}
	for row, t := range timings {
		top := headHeight + groupHeight*row
		add(`<text x="%d" y="%d" text-anchor="end">%s</text>`, labelWidth-10, top+2*barHeight-2, html.EscapeString(t.name))
		for i, d := range [3]time.Duration{t.indexed, t.scanned, t.duckDB} {
			y := top + barHeight*i
			add(`<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`, labelWidth, y, length(d), barHeight-1, series[i].color)
			add(`<text x="%.1f" y="%d" font-size="10">%s</text>`, labelWidth+length(d)+5, y+barHeight-3, formatTime(d))
		}
	}
	add(`</svg>`)
	return svg.Bytes()
}
