// Package crawlreport writes what a crawl did in the formats that people pass on: CSV and an SVG timeline.
package crawlreport

import (
	"encoding/csv"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/muster-search/muster/internal/sheet"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Outcome names what came of a URL, as in "not found".
func Outcome(r *musterv1.UrlRecord) string {
	switch {
	case r.GetOutcome() != musterv1.Outcome_OUTCOME_UNSPECIFIED:
		return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(r.GetOutcome().String(), "OUTCOME_"), "_", " "))
	case r.GetQueued():
		return "queued"
	}
	return "unknown"
}

// Records pages through the domains' guestbooks with list, which is CrawlService.ListUrls.
func Records(domains []string, errorsOnly bool, list func(*musterv1.ListUrlsRequest) (*musterv1.ListUrlsResponse, error)) iter.Seq2[*musterv1.UrlRecord, error] {
	return func(yield func(*musterv1.UrlRecord, error) bool) {
		for _, domain := range domains {
			request := &musterv1.ListUrlsRequest{Domain: domain, ErrorsOnly: errorsOnly}
			for more := true; more; more = request.GetPageToken() != "" {
				page, err := list(request)
				if err != nil {
					yield(nil, err)
					return
				}
				for _, record := range page.GetRecords() {
					if !yield(record, nil) {
						return
					}
				}
				request.PageToken = page.GetNextPageToken()
			}
		}
	}
}

// CSV writes a header and a row for each record.
func CSV(w io.Writer, records iter.Seq2[*musterv1.UrlRecord, error]) error {
	out := csv.NewWriter(w)
	if err := out.Write([]string{"url", "outcome", "detail", "indexed", "status", "fetched", "found_on", "leads_to", "depth"}); err != nil {
		return err
	}
	for r, err := range records {
		if err != nil {
			return err
		}
		var status, fetched string
		if r.GetStatus() != 0 {
			status = strconv.Itoa(int(r.GetStatus()))
		}
		if r.GetFetched() != nil {
			fetched = r.GetFetched().AsTime().Format(time.RFC3339)
		}
		if err := out.Write([]string{
			sheet.Cell(r.GetUrl()), Outcome(r), sheet.Cell(r.GetDetail()), strconv.FormatBool(r.GetIndexed()), status, fetched,
			sheet.Cell(r.GetReferrer()), sheet.Cell(r.GetTarget()), strconv.Itoa(int(r.GetDepth())),
		}); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
