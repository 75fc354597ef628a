package crawlreport

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"net/http"
	"time"

	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// The timeline's layout, in pixels.
const (
	labelWidth, plotWidth, rateWidth = 210, 720, 110
	top, rowHeight, bottom           = 40, 20, 30
)

// A class is a kind of answer. The colours stay apart for colour-blind readers.
type class struct{ name, colour string }

var classes = [...]class{{"fetched", "#0072b2"}, {"unchanged or redirect", "#999999"}, {"4xx", "#e69f00"}, {"5xx, 429 or no answer", "#d7191c"}}

func classOf(status uint32) int {
	switch {
	case status == 0 || status == http.StatusTooManyRequests || status >= 500:
		return 3
	case status >= 400:
		return 2
	case status >= 300:
		return 1
	}
	return 0
}

// Timeline draws an SVG with a row for each domain and a mark for each fetch, as wide as the fetch was long.
func Timeline(w io.Writer, reports []*musterv1.GetCrawlReportResponse) error {
	start, length := span(reports)
	x := func(d time.Duration) float64 { return plotWidth * d.Seconds() / length.Seconds() }
	width, axis := labelWidth+plotWidth+rateWidth, top+rowHeight*len(reports)

	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">
<title>Fetches by host</title>
<rect width="100%%" height="100%%" fill="white"/>
<text x="10" y="20">From %s</text>
`, width, axis+bottom, start.UTC().Format("2006-01-02 15:04:05 UTC"))
	for i, c := range classes {
		left := labelWidth + 180*i
		fmt.Fprintf(out, `<rect x="%d" y="10" width="12" height="12" fill="%s"/><text x="%d" y="20">%s</text>`+"\n", left, c.colour, left+18, c.name)
	}
	for at, step := time.Duration(0), tickStep(length); at <= length; at += step {
		fmt.Fprintf(out, `<path d="M%.1f %dV%d" stroke="#ddd"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%s</text>`+"\n", labelWidth+x(at), top, axis+4, axis+18, at)
	}
	for i, report := range reports {
		y := top + rowHeight*i
		fmt.Fprintf(out, `<g class="host"><text x="%d" y="%d" text-anchor="end">%s</text><text x="%d" y="%[2]d">%.1[5]f a minute</text>`+"\n",
			labelWidth-8, y+14, html.EscapeString(terminal.Line(report.GetDomain())), labelWidth+plotWidth+10, report.GetPerMinute())
		for _, mark := range report.GetMarks() {
			fmt.Fprintf(out, `<rect x="%.2f" y="%d" width="%.2f" height="14" fill="%s"/>`+"\n",
				labelWidth+x(mark.GetStart().AsTime().Sub(start)), y+3, max(x(took(mark)), 1.5), classes[classOf(mark.GetStatus())].colour)
		}
		fmt.Fprintln(out, "</g>")
	}
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}

func took(mark *musterv1.FetchMark) time.Duration {
	return time.Duration(mark.GetMilliseconds()) * time.Millisecond
}

func span(reports []*musterv1.GetCrawlReportResponse) (start time.Time, length time.Duration) {
	start, end := time.Now(), time.Time{}
	for _, report := range reports {
		for _, mark := range report.GetMarks() {
			at := mark.GetStart().AsTime()
			if at.Before(start) {
				start = at
			}
			if at = at.Add(took(mark)); at.After(end) {
				end = at
			}
		}
	}
	return start, max(end.Sub(start), 10*time.Millisecond)
}

// tickStep returns a round time that cuts the axis into at most ten parts.
func tickStep(length time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second, time.Minute, time.Hour} {
		for _, n := range []time.Duration{1, 2, 5, 10, 30} {
			if length <= 10*n*unit {
				return n * unit
			}
		}
	}
	return (length / 10).Round(24 * time.Hour)
}
