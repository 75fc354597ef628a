package console

import (
	"context"
	"net/http"
	"slices"

	"github.com/muster-search/muster/distributor/internal/web"
	"github.com/muster-search/muster/internal/crawlreport"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// drawnMarks bounds the size of a timeline.
const drawnMarks = 20_000

// timeline draws the latest fetches of one domain, or of those that the list of crawls shows.
func (v *visit) timeline(w http.ResponseWriter) error {
	domains := []string{v.Parameter("domain")}
	if domains[0] == "" {
		l, err := v.listCrawls()
		if err != nil {
			return err
		}
		domains = nil
		for _, row := range l.Rows {
			domains = append(domains, row.GetDomain())
		}
	}
	ctx, cancel := context.WithTimeout(v.Context(), reportTime)
	defer cancel()
	var reports []*musterv1.GetCrawlReportResponse
	for _, domain := range domains {
		// The page beside the picture says which crawlers do not answer.
		if report, err := v.admin.Crawls.GetCrawlReport(ctx, &musterv1.GetCrawlReportRequest{Domain: domain}); err == nil {
			reports = append(reports, report)
			keepLatest(reports)
		}
	}
	web.FileHeaders(w, "image/svg+xml", web.Never)
	return crawlreport.Timeline(w, reports)
}

// keepLatest cuts every row at the same moment, so that none seems to have been idle.
func keepLatest(reports []*musterv1.GetCrawlReportResponse) {
	var starts []int64
	for _, report := range reports {
		for _, mark := range report.GetMarks() {
			starts = append(starts, mark.GetStart().AsTime().UnixMicro())
		}
	}
	slices.Sort(starts)
	for _, report := range reports {
		report.Marks = slices.DeleteFunc(report.Marks, func(mark *musterv1.FetchMark) bool {
			return mark.GetStart().AsTime().UnixMicro() < starts[max(len(starts)-drawnMarks, 0)]
		})
	}
}
