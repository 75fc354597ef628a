package console

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/crawlreport"
	"github.com/muster-search/muster/internal/searchreport"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// formats spell the API's values in templates.
var formats = template.FuncMap{
	"count":        func(n uint32) string { return humanize.Comma(int64(n)) },
	"sum":          func(n uint64) string { return humanize.Comma(int64(n)) },
	"bytes":        humanize.Bytes,
	"percent":      searchreport.Percent,
	"clickThrough": searchreport.ClickThrough,
	"outcome":      crawlreport.Outcome,
	"join":         func(items []string) string { return strings.Join(items, ", ") },
	"segment":      url.PathEscape,
	"duration":     func(d *durationpb.Duration) string { return d.AsDuration().Round(time.Millisecond).String() },
	"live":         func(bet *musterv1.BestBet) bool { return controls.Live(bet, time.Now().UTC().Format(time.DateOnly)) },
	"ago": func(t *timestamppb.Timestamp) string {
		if t == nil {
			return ""
		}
		return humanize.Time(t.AsTime())
	},
	// CRAWL_STATE_DONE is "done".
	"state": func(value fmt.Stringer) string {
		return strings.ToLower(value.String()[strings.LastIndexByte(value.String(), '_')+1:])
	},
}
